//! An honest host never looks like a liar, and learns nothing new.

use crate::{NODE, ok, start};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use securekeeper_core::ledger::code::*;
use securekeeper_core::ledger::voucher::Query;
use securekeeper_harness::ledger::Txn;
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::ZooKeeper;
use securekeeper_harness::{Owner, Rules};
use std::collections::BTreeSet;

fn path(rng: &mut StdRng) -> &'static str {
    let usual = ["/secret", "/secret/a", "/secret/a/b", "/secret/c", "/d"];
    let odd = ["/", "", "/secret/", "/secret//a", "a", "/zookeeper/secret"];
    let paths: &[_] = if rng.random_bool(0.8) { &usual } else { &odd };
    paths.choose(rng).unwrap()
}

fn write(rng: &mut StdRng) -> Message {
    let (path, version) = (path(rng), *[-1, -1, 0, 1].choose(rng).unwrap());
    match rng.random_range(0..7) {
        0 => create(path, "a secret", rng.random_range(0..4)),
        1 => create2(path, rng.random_range(0..2)),
        2 => create(path, "", 0),
        3 | 4 => delete(path, version),
        _ => set(path, "another secret", version),
    }
}

fn read(rng: &mut StdRng) -> Message {
    let opcode = *[4, 8].choose(rng).unwrap();
    request(opcode).bytes(path(rng)).raw([0])
}

fn any_request(rng: &mut StdRng) -> Message {
    match rng.random_range(0..14) {
        0..4 => write(rng),
        4 => multi(&[write(rng), write(rng)]),
        5 => multi(&[request(13).bytes(path(rng)).i32(0), write(rng), write(rng)]),
        6 => read(rng),
        7 => request(22).with(&read(rng)).with(&read(rng)).done(),
        8 => request(7).bytes("/secret").acl("world", "anyone").i32(-1),
        _ => {
            let opcode = *[3, 6, 9, 12, 103, 104].choose(rng).unwrap();
            request(opcode).bytes(path(rng)).raw([0])
        }
    }
}

#[test]
fn pipelined_random_calls_raise_no_alarm() {
    let (rng, mut codes) = (&mut StdRng::seed_from_u64(7), BTreeSet::new());
    for _ in 0..10 {
        let zk = &mut ZooKeeper::new(Owner::new(1));
        let mut clients = ["alice", "bob"].map(|name| zk.connect(name));
        for _ in 0..100 {
            let client = &mut clients[rng.random_range(0..2)];
            match rng.random_range(0..40) {
                0 => *client = zk.resume("alice", 0, [0; 16]).unwrap(),
                1 => {
                    zk.expire(client.session);
                    *client = zk.connect("bob");
                }
                _ => {}
            }
            let count = rng.random_range(1..6);
            for _ in 0..count {
                client.link.send(&Message::new().bytes(&*any_request(rng)));
            }
            zk.settle(client);
            let replies = client.link.take_replies();
            assert_eq!((client.lies(), &client.link.ended), (vec![], &None));
            assert_eq!((replies.len(), client.link.asks.len()), (count, 0));
            codes.extend(replies.into_iter().map(|it| Reply::from(it).error));
        }
        assert_eq!(zk.alarms, 0);
    }
    let all = [
        NOT_EMPTY,
        NODE_EXISTS,
        NO_CHILDREN_FOR_EPHEMERALS,
        BAD_VERSION,
        NO_NODE,
        -8,
        0,
    ];
    assert_eq!(codes, all.into());
}

#[test]
fn a_sync_is_a_write_that_keeps_its_path_and_its_reply() {
    let (zk, client) = &mut start();
    let zxid = zk.zxid;
    assert_eq!(
        ok(zk, client, &request(9).bytes(NODE)),
        *Message::new().bytes(NODE)
    );
    assert_eq!(zk.zxid, zxid + 1);
}

#[test]
fn only_what_zookeeper_makes_a_container_can_be_reaped() {
    let (zk, client) = &mut start();
    let made = |opcode, path| {
        request(opcode)
            .bytes(path)
            .bytes("")
            .acl("world", "anyone")
            .i32(4)
    };
    for (path, request, alarms) in [
        ("/a", made(19, "/a"), 0),
        ("/b", multi(&[made(1, "/b")]), 0),
        ("/c", made(1, "/c"), 1),
    ] {
        ok(zk, client, &request);
        zk.commit(Txn::Reap(zk.stored(path)));
        assert_eq!(zk.alarms, alarms, "{path}");
    }
}

#[test]
fn a_denied_request_has_no_ticket_and_its_query_names_no_node() {
    let mut owner = Owner::new(1);
    owner.rules = Rules::granting("alice", &[("/open", true)]);
    let zk = &mut ZooKeeper::new(owner);
    let client = &mut zk.connect("alice");
    let denied = create(NODE, "", 0);
    for request in [
        get(NODE),
        multi(&[create("/open", "", 0), denied.clone()]),
        denied,
    ] {
        let sent = client.link.ask(&request);
        assert_eq!(sent.len(), 8);
        assert_eq!(client.link.asks.back(), Some(&(-2, Query::Head)));
        let served = zk.serve(client, &sent);
        client.receive(&served).unwrap();
    }
    let sent = client
        .link
        .ask(&request(22).with(&get(NODE)).with(&get("/open")).done());
    let open = zk.owner.ledger_keys().node(zk.stored("/open").as_bytes());
    assert_eq!(client.link.asks[0].1, Query::Nodes(vec![open]));
    // This read also shows that none of them has used up a ticket's number.
    let served = zk.serve(client, &sent);
    assert_eq!(client.receive(&served).unwrap().error, 0);
}

#[test]
fn padding_hides_lengths_from_tickets_and_vouchers_too() {
    let mut owner = Owner::new(1);
    owner.rules.padding = vec![("/".into(), 256)];
    let zk = &mut ZooKeeper::new(owner);
    let client = &mut zk.connect("alice");
    let seen = [("/a", 1), ("/b", 200)].map(|(path, length)| {
        let sent = client.link.ask(&create(path, vec![1; length], 0));
        let served = zk.serve(client, &sent);
        client.receive(&served).unwrap();
        client.link.take_records();
        ok(zk, client, &get(path));
        // The last field before the ticket's MAC is the length that the ledger gets.
        let length = sent[sent.len() - 32..][..4].to_vec();
        (sent.len(), length, client.link.take_records())
    });
    assert_eq!(seen[0], seen[1]);
}
