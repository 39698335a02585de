//! Attaches, passwords, and the owner's switch.

use crate::{NODE, assert_ends, ok, start};
use securekeeper_core::ledger::Founding;
use securekeeper_core::ledger::voucher::Query;
use securekeeper_harness::ledger::{LedgerHost, Txn, planted};
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::ZooKeeper;
use securekeeper_harness::{Host, Link, Owner};

#[test]
fn nothing_moves_until_the_attach_has_run() {
    let (zk, _) = &mut start();
    let client = &mut zk.dial("bob", 0, [0; 16]);
    client.link.send(&Message::new().bytes(&*get(NODE)));
    client.deliver(&zk.greet(client));
    client.deliver(&zk.event(client, 3, NODE));
    let sent = client.link.take_requests();
    assert_eq!((sent.len(), opcode_of(&sent[0])), (1, 14));
    assert_eq!(client.link.to_client, []);
    let served = zk.serve(client, &sent[0]);
    client.deliver(&served);
    assert!(client.is_connected());
    assert_eq!(opcode_of(&client.link.take_requests()[0]), 4);
}

#[test]
fn an_attach_that_never_runs_gives_no_session() {
    let (zk, first) = &mut start();
    // The ledger's last outcome is that of an attach to this session, by another connection.
    zk.resume("alice", first.session, first.password).unwrap();
    let client = &mut zk.dial("alice", first.session, first.password);
    client.deliver(&zk.greet(client));
    for _ in 0..3 {
        let sent = client.link.take_requests().remove(0);
        let served = zk.reply(client, &sent, Ok(Message::new().done()));
        client.deliver(&served);
    }
    client.link.assert_ended("no attach");
    assert_eq!(client.link.to_server, []);
}

#[test]
fn an_attach_from_a_replica_that_lags_is_made_again() {
    let (zk, first) = &mut start();
    let stale = zk.greet(first);
    zk.resume("alice", first.session, first.password).unwrap();
    let (client, zxid) = (
        &mut zk.dial("alice", first.session, first.password),
        zk.zxid,
    );
    client.deliver(&stale);
    zk.settle(client);
    assert!(client.is_connected());
    assert_eq!((zk.zxid - zxid, zk.alarms, client.lies().len()), (2, 0, 0));
    ok(zk, client, &set(NODE, "", 0));
}

#[test]
fn a_session_that_has_moved_leaves_its_old_connection_nothing() {
    let (zk, first) = &mut start();
    for request in [get(NODE), request(9).bytes("/")] {
        let old = &mut zk.resume("alice", first.session, first.password).unwrap();
        assert_eq!(old.password, first.password);
        let new = &mut zk.resume("alice", first.session, first.password).unwrap();
        let served = zk.run(old, &request);
        assert_ends(old, &served, "moved", 0);
        ok(zk, new, &get(NODE));
    }
}

#[test]
fn an_ended_session_is_not_opened_again() {
    let (zk, client) = &mut start();
    let (session, password) = (client.session, client.password);
    ok(zk, client, &create("/secret/lock", "", 1));
    zk.expire(session);
    let served = zk.run(client, &get(NODE));
    assert_ends(client, &served, "has ended", 0);
    assert!(zk.resume("alice", session, password).is_none());
    zk.commit(Txn::Birth(session));
    assert!(zk.resume("alice", session, password).is_none());

    // Nor once the same principal has been given that id as a new session.
    let twin = &mut zk.dial("alice", 0, [0; 16]);
    twin.session = session;
    twin.deliver(&zk.greet(twin));
    zk.settle(twin);
    assert!(twin.is_connected());
    assert!(zk.resume("alice", session, password).is_none());
    assert!(zk.resume("alice", session, twin.password).is_some());
}

#[test]
fn a_client_gets_no_session_but_its_own() {
    let (zk, first) = &mut start();
    assert!(zk.resume("bob", first.session, first.password).is_none());
    let thief = &mut zk.dial("bob", 0, [0; 16]);
    thief.session = first.session;
    thief.deliver(&zk.greet(thief));
    zk.settle(thief);
    assert!(!thief.is_connected());
    ok(zk, first, &get(NODE));

    let (client, other) = (
        &mut zk.dial("alice", first.session, first.password),
        zk.connect("alice"),
    );
    assert_ends(client, &zk.greet(&other), "another session", 1);
}

#[test]
fn a_close_is_acknowledged_only_if_the_session_has_ended() {
    let (zk, client) = &mut start();
    let sent = client.link.ask(&request(-11));
    let mut served = zk.reply(client, &sent, Ok(Message::new()));
    assert_ends(client, &served, "live session", 1);

    // ZooKeeper can close a session twice.
    for expired in [false, true] {
        let client = &mut zk.connect("alice");
        if expired {
            zk.expire(client.session);
        }
        served = zk.run(client, &request(-11));
        assert_eq!(client.receive(&served), Reply::ok(&[]));
    }
}

/// With the ledger off: the password that ZooKeeper gets, and the one that the client gets back.
fn resume_off(owner: &Owner, session: i64, given: [u8; 16], own: [u8; 16]) -> [[u8; 16]; 2] {
    let (identity, version) = (owner.client_cas[0].issue("alice"), &rustls::version::TLS13);
    let mut link = Link::open(&Host::of(owner), owner, Some(&identity), version);
    let sent = link.ask(&connect(session, given));
    link.answer(&connected(session, own));
    assert!(link.asks.is_empty());
    [sent, link.take_replies().remove(0)].map(|it| *it[..it.len() - 1].last_chunk().unwrap())
}

#[test]
fn a_session_outlasts_the_switch_both_ways() {
    // ZooKeeper seeds java.util.Random with 42 for this id, and these are its first numbers.
    let session = 42 ^ 0xb341_5c00;
    let own = [-1170105035_i32, 234785527, -1360544799, 205897768].map(i32::to_le_bytes);
    let own = own.as_flattened().try_into().unwrap();
    let zk = &mut ZooKeeper::new(Owner::new(1));
    let client = &mut zk.dial("alice", 0, [0; 16]);
    zk.commit(Txn::Birth(session));
    client.session = session;
    client.deliver(&zk.greet(client));
    zk.settle(client);
    assert!(client.is_connected());

    zk.owner.ledger = None;
    let ledgered = client.password;
    assert_eq!(
        resume_off(&zk.owner, session, ledgered, own),
        [own, ledgered]
    );
    let [_, masked] = resume_off(&zk.owner, session, [0; 16], own);

    for password in [ledgered, masked] {
        let nodes = [planted("/", 0), planted("/zookeeper", 0)];
        zk.ledger = LedgerHost::founded_on(&mut zk.owner, zk.zxid, &[session], &nodes);
        zk.entry.update(&zk.owner);
        // The first to resume a session from before the ledger gets it, so the enclave must judge.
        assert!(zk.resume("bob", session, password).is_none());
        assert!(zk.resume("alice", session, own).is_none());
        assert_eq!(
            zk.resume("alice", session, password).unwrap().password,
            password
        );
    }
}

#[test]
fn a_connection_ends_with_its_generation_and_outlasts_a_rotation() {
    let (zk, client) = &mut start();
    (zk.owner.serial, zk.owner.epoch) = (zk.owner.serial + 1, 2);
    zk.entry.update(&zk.owner);
    ok(zk, client, &set(NODE, "", 0));

    zk.owner.found(&zk.ledger.statement(), false);
    zk.ledger.update(&zk.owner);
    zk.entry.update(&zk.owner);
    client.link.pump(&[], &[]);
    client.link.assert_ended("new generation");
    let client = &mut zk.resume("alice", client.session, client.password).unwrap();

    (zk.owner.serial, zk.owner.ledger) = (zk.owner.serial + 1, None);
    zk.entry.update(&zk.owner);
    client.link.pump(&[], &[]);
    client.link.assert_ended("turned on or off");
}

#[test]
fn a_pause_serves_only_four_letter_words() {
    let mut owner = Owner::new(1);
    let host = Host::of(&owner);
    let mut before = Link::connect(&host, &owner, "alice");
    (owner.serial, owner.ledger) = (2, Some(Founding::default()));
    host.update(&owner);
    before.send(&Message::new().bytes(&*get(NODE)));
    before.assert_ended("turned on or off");

    let identity = owner.client_cas[0].issue("alice");
    let open = || Link::open(&host, &owner, Some(&identity), &rustls::version::TLS13);
    let (mut client, mut probe) = (open(), open());
    client.send(&Message::new().bytes(&*connect(0, [0; 16])));
    client.assert_ended("waits");
    assert_eq!(
        [before.take_requests(), client.take_requests()]
            .concat()
            .len(),
        0
    );
    probe.send(b"ruok");
    probe.pump(&[], b"imok");
    assert_eq!(probe.to_client, b"imok");
}

#[test]
fn an_expired_session_is_reported_with_or_without_a_voucher() {
    let (zk, first) = &mut start();
    for voucher in [None, zk.vouch(0, Query::Head)] {
        let client = &mut zk.dial("alice", first.session, first.password);
        let mut served = zk.greet(client);
        served.frame[4..16].fill(0);
        served.voucher = voucher;
        client.deliver(&served);
        assert!(!client.is_connected());
        assert_eq!(client.lies().len(), 0);
    }
}

#[test]
fn a_host_cannot_make_a_client_wait_longer_than_it_asked_to() {
    let (zk, _) = &mut start();
    for (granted, told) in [(4_000, 4_000), (i32::MAX, 30_000)] {
        let client = &mut zk.dial("bob", 0, [0; 16]);
        let mut greeting = zk.greet(client);
        greeting.frame[4..8].copy_from_slice(&granted.to_be_bytes());
        client.deliver(&greeting);
        zk.settle(client);
        assert_eq!(client.link.take_replies()[0][4..8], i32::to_be_bytes(told));
    }
}
