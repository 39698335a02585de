"""Each of kazoo's recipes, between two clients. The argument is the connect string."""

import queue
import sys
import threading
import unittest
import uuid
from datetime import timedelta

import tls_client
from kazoo.client import KazooClient
from kazoo.exceptions import BadVersionError, LockTimeout, NoAuthError, RolledBackError
from kazoo.recipe.cache import TreeCache, TreeEvent
from kazoo.security import make_digest_acl

WAIT = 30


def connect() -> KazooClient:
    eager = {"max_tries": -1, "delay": 0.001, "backoff": 1}
    return tls_client.connect(sys.argv[1], command_retry=eager)


class Recipes(unittest.TestCase):
    def setUp(self) -> None:
        self.path = f"/kazoo-{uuid.uuid4()}"
        self.one, self.two = connect(), connect()
        for client in self.one, self.two:
            self.addCleanup(client.close)
            self.addCleanup(client.stop)
        self.seen: queue.Queue[object] = queue.Queue()

    def expect(self, value: object) -> None:
        self.assertEqual(self.seen.get(timeout=WAIT), value)

    def test_lock_passes_on_when_its_holder_leaves(self) -> None:
        waiter = self.two.Lock(self.path, "two")
        self.assertTrue(self.one.Lock(self.path, "one").acquire())
        with self.assertRaises(LockTimeout):
            waiter.acquire(timeout=0.1)
        self.assertEqual(waiter.contenders(), ["one"])
        self.one.stop()
        self.assertTrue(waiter.acquire(timeout=WAIT))

    def test_readers_share_and_keep_a_writer_out(self) -> None:
        with self.one.ReadLock(self.path), self.two.ReadLock(self.path):
            self.assertFalse(self.two.WriteLock(self.path).acquire(blocking=False))
        self.assertTrue(self.two.WriteLock(self.path).acquire(timeout=WAIT))

    def test_semaphore(self) -> None:
        leases = [self.one.Semaphore(self.path, max_leases=2) for _ in range(3)]
        taken = [lease.acquire(blocking=False) for lease in leases]
        self.assertEqual(taken, [True, True, False])
        leases[0].release()
        self.assertTrue(leases[2].acquire(timeout=WAIT))

    def test_election(self) -> None:
        rival = self.two.Election(self.path, "two")

        def lead() -> None:
            threading.Thread(target=rival.run, args=(self.seen.put, "two")).start()
            self.seen.put(rival.contenders()[0])

        self.one.Election(self.path, "one").run(lead)
        self.expect("one")
        self.expect("two")

    def test_barrier(self) -> None:
        self.one.Barrier(self.path).create()
        self.assertFalse(self.two.Barrier(self.path).wait(0.1))
        threading.Timer(0.1, self.one.Barrier(self.path).remove).start()
        self.assertTrue(self.two.Barrier(self.path).wait(WAIT))

    def test_double_barrier(self) -> None:
        def take_part(client: KazooClient) -> None:
            barrier = client.DoubleBarrier(self.path, 2)
            barrier.enter()
            self.seen.put(barrier.participating)

        for client in self.one, self.two:
            threading.Thread(target=take_part, args=(client,)).start()
        self.expect(True)
        self.expect(True)

    def test_counter_under_contention(self) -> None:
        def add(client: KazooClient) -> None:
            counter = client.Counter(self.path)
            for _ in range(20):
                counter += 1

        other = threading.Thread(target=add, args=(self.two,))
        other.start()
        add(self.one)
        other.join()
        self.assertEqual(self.one.Counter(self.path).value, 40)

    def test_queue_keeps_priority_then_order(self) -> None:
        for value, priority in (b"b", 50), (b"c", 50), (b"a", 1):
            self.one.Queue(self.path).put(value, priority)
        taker = self.two.Queue(self.path)
        self.assertEqual([taker.get() for _ in range(4)], [b"a", b"b", b"c", None])

    def test_locking_queue(self) -> None:
        first, second = (
            self.one.LockingQueue(self.path),
            self.two.LockingQueue(self.path),
        )
        first.put_all([b"a", b"b"])
        self.assertEqual([first.get(WAIT), second.get(WAIT)], [b"a", b"b"])
        self.assertTrue(first.consume())
        self.assertEqual(len(second), 1)

    def test_party(self) -> None:
        self.one.Party(self.path, "one").join()
        party = self.two.Party(self.path, "two")
        party.join()
        self.assertCountEqual(party, ["one", "two"])
        self.one.stop()
        self.assertCountEqual(party, ["two"])

    def test_lease(self) -> None:
        hour = timedelta(hours=1)
        self.assertTrue(self.one.NonBlockingLease(self.path, hour, "one"))
        self.assertFalse(self.two.NonBlockingLease(self.path, hour, "two"))

    def test_partitioner(self) -> None:
        partitioner = self.one.SetPartitioner(self.path, set=(1, 2, 3), time_boundary=0.1)
        partitioner.wait_for_acquire(WAIT)
        self.assertEqual(list(partitioner), [1, 2, 3])
        partitioner.finish()

    def test_data_watch(self) -> None:
        self.one.DataWatch(self.path, lambda data, stat: self.seen.put(data))
        self.expect(None)
        self.two.create(self.path, b"first")
        self.expect(b"first")
        self.two.set(self.path, b"second")
        self.expect(b"second")

    def test_children_watch(self) -> None:
        self.one.create(self.path)
        self.one.ChildrenWatch(self.path, self.seen.put)
        self.expect([])
        self.two.create(f"{self.path}/žluť-", sequence=True)
        self.expect(["žluť-0000000000"])

    def test_tree_cache(self) -> None:
        self.two.create(f"{self.path}/a/b", b"leaf", makepath=True)
        cache = TreeCache(self.one, self.path)
        cache.listen(lambda event: self.seen.put(event.event_type))
        cache.start()
        self.addCleanup(cache.close)
        while self.seen.get(timeout=WAIT) != TreeEvent.INITIALIZED:
            pass
        self.assertEqual(cache.get_data(f"{self.path}/a/b").data, b"leaf")
        self.two.delete(f"{self.path}/a/b")
        self.expect(TreeEvent.NODE_REMOVED)

    def test_transaction_rolls_back(self) -> None:
        transaction = self.one.transaction()
        transaction.create(self.path)
        transaction.check(self.path, 7)
        errors = [type(result) for result in transaction.commit()]
        self.assertEqual(errors, [RolledBackError, BadVersionError])
        self.assertIsNone(self.two.exists(self.path))

    def test_digest_acl(self) -> None:
        self.one.create(self.path, b"mine", acl=[make_digest_acl("ann", "secret", all=True)])
        with self.assertRaises(NoAuthError):
            self.two.get(self.path)
        self.two.add_auth("digest", "ann:secret")
        self.assertEqual(self.two.get(self.path)[0], b"mine")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
