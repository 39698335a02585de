"""Has a real kube-apiserver admit the Helm chart, and runs its pods from the image under runc.

This script plays the kubelet: each container gets the user, command, environment, mounts and
probes that the API server has stored. It needs root, iproute2, openssl, umoci, runc, helm,
kubectl, kube-apiserver and etcd.
"""

import base64
import json
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from machines import DEPLOY, SMALL_JVM, attempt, built, namespace, network, run, wait_for

Json = dict[str, Any]
CHART = DEPLOY / "helm/securekeeper"
PODS = [f"securekeeper-{index}" for index in range(3)]
CLUSTER = """\
services: [owner:7181]
replicas:
  securekeeper-0: {id: 1, hosts: [securekeeper-0.securekeeper-peers, securekeeper]}
  securekeeper-1: {id: 2, hosts: [securekeeper-1.securekeeper-peers, securekeeper]}
  securekeeper-2: {id: 3, hosts: [securekeeper-2.securekeeper-peers, securekeeper]}
trust: {builds: [software]}
clients: [app]
policy: {clients: {app: {write: /app}}}
"""


def inside(machine: str, *words: object) -> list[str]:
    return ["ip", "netns", "exec", namespace(machine), *map(str, words)]


def start(words: list[str], log: Path, undo: ExitStack) -> subprocess.Popen[bytes]:
    with log.open("a") as out:
        process = subprocess.Popen(words, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
    undo.callback(process.wait)
    undo.callback(process.terminate)
    return process


class Kubernetes:
    def __init__(self, work: Path, undo: ExitStack) -> None:
        key, tokens = work / "accounts.key", work / "tokens.csv"
        run("openssl", "genrsa", "-out", key)
        tokens.write_text("check,check,1,system:masters\n")
        start(inside("owner", "etcd", "--data-dir", work / "etcd"), work / "etcd.log", undo)
        options = f"""--etcd-servers=http://127.0.0.1:2379 --bind-address=127.0.0.1
            --advertise-address=192.0.2.1 --cert-dir={work} --token-auth-file={tokens}
            --service-account-key-file={key} --service-account-signing-key-file={key}
            --service-account-issuer=check --service-cluster-ip-range=198.51.100.0/24"""
        start(inside("owner", "kube-apiserver", *options.split()), work / "api.log", undo)
        os.environ["KUBECONFIG"] = str(work / "kubeconfig")
        for setting in [
            f"set-cluster c --server=https://127.0.0.1:6443 --certificate-authority={work}/apiserver.crt",
            "set-credentials c --token=check",
            "set-context c --cluster=c --user=c",
            "use-context c",
        ]:
            run("kubectl", "config", *setting.split())
        ready = inside("owner", "kubectl", "get", "namespace", "default")
        wait_for("the API server answers", lambda: attempt(*ready).returncode == 0)
        self.control("create", "serviceaccount", "default")

    def control(self, *words: object, text: str = "") -> str:
        return run(*inside("owner", "kubectl", *words), text=text)

    def get(self, kind: str, name: str) -> Json:
        return dict(json.loads(self.control("get", kind, name, "--output=json")))

    def install(self, release: str, *values: str) -> Json:
        """Installs the chart, and returns a pod's spec that the namespace's policy admits."""
        run(*inside("owner", "helm", "install", release, CHART, *(f"--set={it}" for it in values)))
        stateful = self.get("statefulset", release)["spec"]
        spec = stateful["template"]["spec"]
        for claim in stateful["volumeClaimTemplates"]:
            name = claim["metadata"]["name"]
            spec["volumes"].append({"name": name, "persistentVolumeClaim": {"claimName": name}})
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": release}, "spec": spec}
        self.control("create", "--dry-run=server", "--filename=-", text=json.dumps(pod))
        return dict(spec)

    def files(self, volume: Json) -> dict[str, bytes]:
        if "configMap" in volume:
            data = self.get("configmap", volume["configMap"]["name"])["data"]
            return {name: text.encode() for name, text in data.items()}
        files = {}
        for source in volume.get("projected", {}).get("sources", []):
            data = self.get("secret", source["secret"]["name"])["data"]
            for item in source["secret"]["items"]:
                files[item["path"]] = base64.b64decode(data[item["key"]])
        return files


class Container:
    """The image under runc, with a root that cannot be written and no capability."""

    def __init__(self, machine: str, work: Path, undo: ExitStack) -> None:
        self.id, self.bundle, self.undo = namespace(machine), work / machine, undo
        self.bundle.mkdir()
        self.config = json.loads((work / "image/config.json").read_text())
        self.config["root"] = {"path": str(work / "image/rootfs"), "readonly": True}
        self.config["hostname"] = machine
        self.config["process"] |= {"terminal": False, "capabilities": {}}
        self.config["process"]["env"].append(f"JDK_JAVA_OPTIONS={SMALL_JVM}")
        for each in self.config["linux"]["namespaces"]:
            if each["type"] == "network":
                each["path"] = f"/run/netns/{self.id}"
        assert self.config["process"]["user"]["uid"] != 0
        self.mount(work / "hosts", "/etc/hosts", "ro")

    def mount(self, source: Path, target: str, mode: str) -> None:
        bind = {"type": "bind", "source": str(source), "options": ["bind", mode]}
        self.config["mounts"].append(bind | {"destination": target})

    def volume(self, name: str) -> Path:
        folder = self.bundle / name
        folder.mkdir()
        os.chown(folder, 0, self.config["process"]["user"]["gid"])
        folder.chmod(0o2770)
        return folder

    def start(self, *command: str) -> None:
        self.config["process"]["args"] = command
        (self.bundle / "config.json").write_text(json.dumps(self.config))
        words = ["runc", "run", "--bundle", str(self.bundle), self.id]
        self.process = start(words, self.bundle / "log", self.undo)
        wait_for(f"{self.id} runs", lambda: self.works("sh", "-c", ":"))

    def works(self, *command: str) -> bool:
        assert self.process.poll() is None, (self.bundle / "log").read_text()
        return attempt("runc", "exec", self.id, *command).returncode == 0

    def run(self, script: str) -> str:
        return run("runc", "exec", self.id, "sh", "-ec", f"exec 2>&1; {script}")


class Pod(Container):
    def load(self, name: str, spec: Json, api: Kubernetes) -> None:
        (self.spec,) = spec["containers"]
        self.grace = spec["terminationGracePeriodSeconds"]
        user = spec["securityContext"]
        self.config["process"]["user"] = {"uid": user["runAsUser"], "gid": user["runAsGroup"]}
        for variable in self.spec["env"]:
            self.config["process"]["env"].append(
                f"{variable['name']}={variable.get('value', name)}"
            )
        volumes = {volume["name"]: volume for volume in spec["volumes"]}
        for mount in self.spec["volumeMounts"]:
            folder = self.volume(mount["name"])
            for path, content in api.files(volumes[mount["name"]]).items():
                (folder / path).parent.mkdir(exist_ok=True)
                (folder / path).write_bytes(content)
                (folder / path).chmod(0o440)
            part = mount.get("subPathExpr", "").replace("$(POD_NAME)", name)
            self.mount(folder / part, mount["mountPath"], "ro" if mount.get("readOnly") else "rw")

    def passes(self, probe: str) -> bool:
        return self.works(*self.spec[probe]["exec"]["command"])

    def boot(self) -> None:
        self.start(*self.spec["command"])
        wait_for(f"{self.id} has started", lambda: self.passes("startupProbe"))

    def await_ready(self) -> None:
        wait_for(f"{self.id} is ready", lambda: self.passes("readinessProbe"))

    def end(self) -> None:
        run("runc", "kill", self.id, "TERM")
        assert self.process.wait(self.grace) == 143


def check_sgx(api: Kubernetes) -> None:
    """The pod gives Intel's libraries what their sources ask for."""
    spec = api.install("on-sgx", "sgx.pccsUrl=https://pccs.example.org/", "sgx.groups={108,109}")
    assert spec["securityContext"]["supplementalGroups"] == [108, 109]
    replica = spec["containers"][0]
    devices = {f"sgx.intel.com/{name}" for name in ["enclave", "provision", "epc"]}
    assert devices <= replica["resources"]["limits"].keys()
    environment = {variable["name"]: variable.get("value") for variable in replica["env"]}
    mounts = {mount["mountPath"]: mount for mount in replica["volumeMounts"]}
    # The quote provider makes one folder and no parents, so its cache must be a volume's root.
    assert not mounts[environment["XDG_CACHE_HOME"]].get("readOnly")
    settings = Path(environment["QCNL_CONF_PATH"])
    (volume,) = (it for it in spec["volumes"] if it["name"] == mounts[str(settings.parent)]["name"])
    assert json.loads(api.files(volume)[settings.name])["pccs_url"] == "https://pccs.example.org/"
    rules = api.get("networkpolicy", "on-sgx")["spec"]["ingress"]
    open_ports = {port["port"] for rule in rules if "from" not in rule for port in rule["ports"]}
    assert open_ports == {2181, 7000}


def check(work: Path, undo: ExitStack) -> None:
    archive = built("*-image.tar")
    (work / "layout").mkdir()
    run("tar", "-xf", archive, "-C", work / "layout")
    (tag,) = run("umoci", "list", "--layout", work / "layout").split()
    run("umoci", "unpack", "--image", f"{work}/layout:{tag}", work / "image")
    owner = Container("owner", work, undo)
    home = owner.volume("home")
    owner.mount(home, "/var/lib/securekeeper", "rw")
    owner.mount(owner.volume("tmp"), "/tmp", "rw")
    owner.start("bash", "-c", "trap exit TERM; sleep infinity & wait")
    assert "/payments/db-password" in owner.run("securekeeper demo")
    print("ok: the image runs the demo, as no root and on a read-only file system")

    api = Kubernetes(work, undo)
    api.install("on-nitro", "backend=nitro", "nitro.image=guest:1")
    api.control("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted")
    check_sgx(api)
    spec = api.install("securekeeper", "backend=software")
    assert spec["containers"][0]["image"] == tag
    print("ok: the API server admits the chart for each backend")

    owner.run("securekeeper init --owner owner --insecure-allow-software --insecure-no-passphrase")
    (home / "cluster.yaml").write_text(CLUSTER)
    owner.run("securekeeper apply --owner owner cluster.yaml")
    pods = [Pod(name, work, undo) for name in PODS]
    for name in PODS:
        api.control("create", "secret", "generic", name, f"--from-file={home}/issued/{name}.host")
    for name, pod in zip(PODS, pods, strict=True):
        pod.load(name, spec, api)
        pod.boot()
        assert pod.passes("livenessProbe") and not pod.passes("readinessProbe")
    service = "securekeeper attest --owner owner --listen 0.0.0.0:7181"
    start(["runc", "exec", owner.id, *service.split()], work / "attest.log", undo)
    for pod in pods:
        pod.await_ready()
    servers = ",".join(f"{name}.securekeeper-peers:2181" for name in PODS)
    client = f"securekeeper shell --client issued/app.client --servers {servers}"
    owner.run(f"{client} create /app 0")
    for number, pod in enumerate(reversed(pods), 1):
        pod.end()
        owner.run(f"{client} set /app value-{number}")
        pod.boot()
        pod.await_ready()
    assert "value-3" in owner.run(f"{client} get /app")
    print("ok: the pods serve through a rolling restart")

    scrape = "exec 3<>/dev/tcp/securekeeper-0/7000; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3"
    metrics = run("runc", "exec", owner.id, "bash", "-c", scrape)
    assert re.search(r"(?m)^securekeeper_serving 1\.0$", metrics), metrics
    print("ok: the metrics port answers")


def main() -> None:
    names = {"owner": "owner"} | {name: f"{name}.securekeeper-peers" for name in PODS}
    with tempfile.TemporaryDirectory() as folder, network(names) as dns, ExitStack() as undo:
        Path(folder, "hosts").write_text(dns)
        try:
            check(Path(folder), undo)
        except AssertionError:
            for log in [*Path(folder).glob("*/log"), *Path(folder).glob("*.log")]:
                print(log, *log.read_text().splitlines()[-12:], sep="\n")
            raise


if __name__ == "__main__":
    main()
