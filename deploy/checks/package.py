"""Runs the Debian package under a real systemd, on an owner's machine and on three hosts.

It needs root, iproute2, systemd-nspawn and mmdebstrap. The argument is the folder of a Debian
system with Java, which it makes from this machine's sources if it is missing.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from machines import SMALL_JVM, attempt, built, namespace, network, run, wait_for

HOSTS = ["zk1", "zk2", "zk3"]
OWNER = "cd /var/lib/securekeeper-owner; runuser -u securekeeper-owner -- securekeeper"
PASSPHRASE = "correct horse battery staple"
SERVERS = ",".join(f"{name}.example.org:2181" for name in HOSTS)


class Machine:
    def __init__(self, name: str, system: Path, work: Path, hosts: str, undo: ExitStack) -> None:
        self.name, self.root, self.log = name, work / name, work / f"{name}.log"
        run("cp", "-a", system, self.root)
        (self.root / "etc/hosts").write_text(hosts)
        (self.root / "etc/securekeeper").mkdir()
        options = f"SECUREKEEPER_JAVA_OPTS={SMALL_JVM}\n"
        (self.root / "etc/securekeeper/environment").write_text(options)
        self.boot()
        undo.callback(self.shut_down)

    def boot(self) -> None:
        own = f"--network-namespace-path=/run/netns/{namespace(self.name)}"
        machine = f"--machine={namespace(self.name)}"
        flags = ["--boot", "--register=no", "--keep-unit", "--resolv-conf=off", "--console=pipe"]
        with self.log.open("a") as log:
            self.container = subprocess.Popen(
                [
                    "systemd-nspawn",
                    *flags,
                    own,
                    machine,
                    f"--hostname={self.name}",
                    "-D",
                    self.root,
                ],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        wait_for(f"{self.name} boots", lambda: self.works("systemctl is-active multi-user.target"))

    def shut_down(self) -> None:
        self.container.terminate()
        self.container.wait(300)

    def shell(self, script: str) -> list[object]:
        pid = self.container.pid
        assert self.container.poll() is None, self.log.read_text()
        first = Path(f"/proc/{pid}/task/{pid}/children").read_text().split() or ["none"]
        path = "PATH=/usr/sbin:/usr/bin"
        return ["nsenter", "--all", "--target", first[-1], "env", "-i", path, "sh", "-ec", script]

    def run(self, script: str, text: str = "") -> str:
        return run(*self.shell(script), text=text)

    def works(self, script: str) -> bool:
        return attempt(*self.shell(script)).returncode == 0

    def install(self, package: Path) -> None:
        shutil.copy(package, self.root / "root/securekeeper.deb")
        self.run("apt-get --yes install /root/securekeeper.deb")

    def await_service(self) -> None:
        wait_for(
            f"{self.name} serves", lambda: self.works("/opt/securekeeper/deploy/bin/probe ready")
        )

    def replica_pid(self) -> str:
        return self.run("systemctl show --value --property MainPID securekeeper")


def set_up(owner: Machine, hosts: list[Machine]) -> None:
    secret = f"export SECUREKEEPER_PASSPHRASE='{PASSPHRASE}'; "
    owner.run(f"{secret}{OWNER} init --owner owner --insecure-allow-software")
    owner.run(f"{secret}{OWNER} apply --owner owner cluster.yaml")
    owner.run("mkdir -p /etc/credstore.encrypted")
    owner.run("systemd-creds encrypt - /etc/credstore.encrypted/securekeeper", PASSPHRASE)
    owner.run("systemctl enable --now securekeeper-attest")
    for host in hosts:
        folder = owner.root / f"var/lib/securekeeper-owner/issued/{host.name}.host"
        shutil.copytree(folder, host.root / "root" / folder.name)
        host.run(f"securekeeper-join /root/{folder.name}")
    for host in hosts:
        host.await_service()


def ask(owner: Machine, command: str) -> str:
    client = f"shell --client issued/app.client --servers {SERVERS}"
    return owner.run(f"{OWNER} {client} {command} 2>&1")


def newer(package: Path, work: Path) -> Path:
    run("dpkg-deb", "--raw-extract", package, work / "newer")
    control = work / "newer/DEBIAN/control"
    control.write_text(re.sub("(?m)^Version: .*", r"\g<0>+1", control.read_text()))
    run("dpkg-deb", "--build", "-Znone", work / "newer", work / "newer.deb")
    return work / "newer.deb"


def check(owner: Machine, hosts: list[Machine], work: Path) -> None:
    package = built("*.deb")
    for machine in [owner, *hosts]:
        machine.install(package)
    completion = ". /usr/share/bash-completion/completions/securekeeper; complete -p securekeeper"
    owner.run(f"bash -c '{completion}'")
    assert "/payments/db-password" in owner.run("runuser -u nobody -- securekeeper demo")
    print("ok: install, completion and demo")

    set_up(owner, hosts)
    ask(owner, "create /app first-value")
    assert not hosts[0].works("securekeeper-join /root")
    print("ok: start and serve")

    upgrade = newer(package, work)
    owner.install(upgrade)
    for host in hosts:
        before = host.replica_pid()
        host.install(upgrade)
        assert host.replica_pid() != before
        host.await_service()
    assert "first-value" in ask(owner, "get /app")
    print("ok: upgrade")

    for machine in [*hosts, owner]:
        machine.shut_down()
    for machine in [*hosts, owner]:
        machine.boot()
    for host in hosts:
        host.await_service()
    assert "first-value" in ask(owner, "get /app")
    print("ok: reboot of every machine, with no step of the owner's")

    for machine in [owner, hosts[0]]:
        machine.run("apt-get --yes purge securekeeper")
        assert not machine.works("systemctl is-active securekeeper securekeeper-attest")
        assert not (machine.root / "opt/securekeeper").exists()
    assert (owner.root / "var/lib/securekeeper-owner/owner/owner.json").is_file()
    assert list((hosts[0].root / "var/lib/securekeeper/data/version-2").glob("log.*"))
    print("ok: purge, which keeps the keys and the data")


def main(system: Path) -> None:
    if not system.exists():
        apt = Path("/etc/apt")
        sources = [*apt.glob("sources.list"), *apt.glob("sources.list.d/debian.sources")]
        packages = "--include=systemd,systemd-sysv,dbus,openjdk-17-jre-headless"
        run("mmdebstrap", "--variant=apt", packages, "", system, *sources)
    names = {name: f"{name}.example.org" for name in ["owner", *HOSTS]}
    with tempfile.TemporaryDirectory() as folder, network(names) as dns, ExitStack() as undo:
        owner, *hosts = [Machine(name, system, Path(folder), dns, undo) for name in names]
        try:
            check(owner, hosts, Path(folder))
        except AssertionError:
            for machine in [owner, *hosts]:
                print(attempt(*machine.shell("journalctl --lines 30 -u 'securekeeper*'")).stdout)
            raise


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
