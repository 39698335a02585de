"""kazoo against each replica of an ensemble. Usage: basics.py exercise|read HOSTS PATH"""

import sys
from queue import Queue

from kazoo.client import KazooClient
from kazoo.exceptions import BadVersionError
from kazoo.protocol.states import WatchedEvent
from tls_client import connect

WAIT_SECONDS = 60


def expect(actual: object, wanted: object) -> None:
    if actual != wanted:
        raise AssertionError(f"expected {wanted!r}, got {actual!r}")


def catch_up(client: KazooClient, path: str) -> None:
    """A write that changes nothing. On a leader, sync does not wait for earlier writes."""
    transaction = client.transaction()
    transaction.check(path, -1)
    expect(transaction.commit(), [True])


def reads_and_writes(clients: list[KazooClient], root: str) -> None:
    path = clients[0].create(f"{root}/größe", b"\x00\xff")
    expect(clients[1].sync(path), path)
    catch_up(clients[1], path)
    value, stat = clients[1].get(path)
    expect((value, stat.dataLength), (b"\x00\xff", 2))
    expect(clients[1].get_children(root), ["größe"])
    expect(clients[1].set(path, b"from kazoo", version=0).version, 1)
    try:
        clients[2].set(path, b"too late", version=0)
    except BadVersionError:
        return
    raise AssertionError("a write to an old version was accepted")


def watches(clients: list[KazooClient], root: str) -> None:
    events: Queue[WatchedEvent] = Queue()
    path = f"{root}/watched"

    def expect_event(kind: str) -> None:
        event = events.get(timeout=WAIT_SECONDS)
        expect((event.type, event.path), (kind, path))

    clients[1].exists(path, watch=events.put)
    clients[0].create(path, ephemeral=True)
    expect_event("CREATED")
    clients[1].get(path, watch=events.put)
    clients[2].set(path, b"changed")
    expect_event("CHANGED")
    clients[1].exists(path, watch=events.put)
    clients[2].delete(path)
    expect_event("DELETED")


def sequential_creates(clients: list[KazooClient], root: str) -> None:
    parent = clients[0].create(f"{root}/queue")
    values = [f"job {i}".encode() for i in range(90)]
    pending = [
        clients[i % len(clients)].create_async(f"{parent}/job-", value, sequence=True)
        for i, value in enumerate(values)
    ]
    paths = [result.get(timeout=WAIT_SECONDS) for result in pending]
    expect(sorted(paths), [f"{parent}/job-{i:010d}" for i in range(len(values))])
    catch_up(clients[0], parent)
    expect([clients[0].get(path)[0] for path in paths], values)


def main(action: str, hosts: str, path: str) -> None:
    clients = [connect(host) for host in hosts.split(",")]
    if action == "exercise":
        reads_and_writes(clients, path)
        watches(clients, path)
        sequential_creates(clients, path)
    else:
        for client in clients:
            print(client.get(path)[0].decode())
    for client in clients:
        client.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
