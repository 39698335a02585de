//! A client, the entry enclave and the ledger together, with a hostile host between them.

mod events;
mod honest;
mod lies;
mod pings;
mod sessions;
mod tickets;
mod vouchers;

use securekeeper_harness::Owner;
use securekeeper_harness::message::{DATA_INCONSISTENCY, Reply, create};
use securekeeper_harness::zookeeper::{Client, Served, ZooKeeper};

const DIR: &str = "/secret";
const NODE: &str = "/secret/node";

/// A client that has made `DIR` and `NODE`.
fn start() -> (ZooKeeper, Client) {
    let mut zk = ZooKeeper::new(Owner::new(1));
    let mut client = zk.connect("alice");
    for path in [DIR, NODE] {
        ok(&mut zk, &mut client, &create(path, "first secret", 0));
    }
    (zk, client)
}

/// The body of a reply that must be a success.
#[track_caller]
fn ok(zk: &mut ZooKeeper, client: &mut Client, request: &[u8]) -> Vec<u8> {
    let reply = zk.call(client, request);
    let reply = reply.unwrap_or_else(|| panic!("ended: {:?}", client.link.ended));
    assert_eq!((reply.error, client.lies()), (0, vec![]));
    reply.body
}

/// The read fails, the lie is reported with this stored path, and the connection goes on.
#[track_caller]
fn assert_false_read(client: &mut Client, served: &Served, stored: &str) {
    assert_eq!(client.receive(served), Reply::failed(DATA_INCONSISTENCY));
    assert_eq!(client.lies(), [stored]);
    assert_eq!(client.link.ended, None);
}

/// The client gets nothing but a lost connection, and the enclave reports this many lies.
#[track_caller]
fn assert_ends(client: &mut Client, served: &Served, reason: &str, lies: usize) {
    client.deliver(served);
    client.link.assert_ended(reason);
    assert_eq!(client.lies().len(), lies);
}
