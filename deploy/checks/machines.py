"""Machines for the checks beside this file: network namespaces on a bridge that leads nowhere."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

DEPLOY = Path(__file__).resolve().parents[1]
SMALL_JVM = "-Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


def attempt(*words: object, text: str = "") -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    return subprocess.run(
        command, check=False, input=text, capture_output=True, text=True, timeout=600
    )


def run(*words: object, text: str = "") -> str:
    done = attempt(*words, text=text)
    assert done.returncode == 0, f"{words} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def wait_for(what: str, condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline, f"Gave up waiting until {what}."
        time.sleep(0.5)


def built(pattern: str) -> Path:
    found = sorted((DEPLOY / "target").glob(pattern))
    assert found, f"There is no deploy/target/{pattern}: run `mvn package`."
    return found[-1]


def namespace(name: str) -> str:
    return f"check-{os.getpid()}-{name}"


@contextmanager
def network(machines: dict[str, str]) -> Iterator[str]:
    """Takes each machine's name and DNS name, and gives the text of their /etc/hosts."""
    with ExitStack() as undo:
        for name in ["switch", *machines]:
            run("ip", "netns", "add", namespace(name))
            undo.callback(run, "ip", "netns", "delete", namespace(name))
        switch = ["ip", "-n", namespace("switch"), "link"]
        run(*switch, "add", "bridge0", "up", "type", "bridge")
        hosts = "127.0.0.1 localhost\n"
        for number, (name, dns) in enumerate(machines.items(), 1):
            peer = ["peer", "eth0", "netns", namespace(name)]
            run(*switch, "add", f"port{number}", "up", "master", "bridge0", "type", "veth", *peer)
            own = ["ip", "-n", namespace(name)]
            run(*own, "address", "add", f"192.0.2.{number}/24", "dev", "eth0")
            run(*own, "link", "set", "eth0", "up")
            run(*own, "link", "set", "lo", "up")
            hosts += f"192.0.2.{number} {dns} {name}\n"
        yield hosts
