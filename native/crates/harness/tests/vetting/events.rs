//! A watch event tells of a change that happened, once, and after what the client has seen.

use crate::{DIR, NODE, assert_ends, ok};
use securekeeper_core::ledger::event::{CHILDREN_CHANGED, CREATED, DATA_CHANGED, DELETED};
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::{Client, Served, ZooKeeper};

fn start() -> (ZooKeeper, Client) {
    let (mut zk, mut client) = crate::start();
    ok(&mut zk, &mut client, &watching(3, NODE));
    (zk, client)
}

/// Whether the client gets the event. If not, that must count as a lie.
#[track_caller]
fn gets(client: &mut Client, event: &Served) -> bool {
    let got = client.receive(event).is_some();
    assert_eq!(client.lies().len(), usize::from(!got));
    assert_eq!(client.link.ended, None);
    got
}

#[test]
fn an_event_comes_as_often_as_it_happened() {
    let (zk, client) = &mut start();
    let other = &mut zk.connect("bob");
    for _ in 0..2 {
        ok(zk, other, &multi(&[set(NODE, "", -1), set(NODE, "", -1)]));
        let event = zk.event(client, DATA_CHANGED, NODE);
        assert_eq!([(); 3].map(|()| gets(client, &event)), [true, true, false]);
    }
}

/// A client takes any event as a sign that its session lives.
#[test]
fn a_connection_that_has_set_no_watch_gets_no_event() {
    let (zk, client) = &mut crate::start();
    ok(zk, client, &get(NODE));
    let other = &mut zk.connect("bob");
    ok(zk, other, &set(NODE, "", -1));
    for path in [NODE, "/zookeeper/config"] {
        assert!(!gets(client, &zk.event(client, DATA_CHANGED, path)));
    }
}

#[test]
fn an_event_is_not_invented() {
    let (zk, client) = &mut start();
    let other = &mut zk.connect("bob");
    ok(zk, other, &set(NODE, "", -1));
    let genuine = zk.event(client, DATA_CHANGED, NODE);
    for (kind, path) in [(DELETED, NODE), (DATA_CHANGED, DIR), (-1, "/zookeeper")] {
        let mut event = zk.event(client, kind, path);
        assert!(!gets(client, &event));
        event.voucher.clone_from(&genuine.voucher);
        assert!(!gets(client, &event));
    }
    let mut expired = genuine.clone();
    expired.frame[20..24].copy_from_slice(&(-112_i32).to_be_bytes());
    assert!(!gets(client, &expired));

    let mut misdated = genuine;
    misdated.frame[4..12].fill(1);
    client.deliver(&misdated);
    assert_eq!(client.link.take_replies()[0][4..12], zk.zxid.to_be_bytes());
    assert!(gets(
        client,
        &zk.event(client, DATA_CHANGED, "/zookeeper/config")
    ));

    misdated.voucher = None;
    assert_eq!(client.receive(&misdated), None);
}

#[test]
fn an_event_does_not_follow_a_reply_that_showed_its_change() {
    let (zk, client) = &mut start();
    let own = zk.run(client, &set(NODE, "", -1));
    assert!(gets(client, &zk.event(client, DATA_CHANGED, NODE)));
    client.receive(&own).unwrap();

    let other = &mut zk.connect("bob");
    ok(zk, other, &set(NODE, "", -1));
    ok(zk, client, &get(NODE));
    assert!(!gets(client, &zk.event(client, DATA_CHANGED, NODE)));
}

#[test]
fn a_closing_session_gets_its_last_events_and_a_moved_one_none() {
    let (zk, old) = &mut start();
    let client = &mut zk.resume("alice", old.session, old.password).unwrap();
    ok(zk, client, &request(106).bytes("/mine").i32(0));
    ok(zk, client, &create("/mine", "", 1));
    assert_ends(old, &zk.event(old, CREATED, "/mine"), "moved", 0);
    let closed = zk.run(client, &request(-11));
    assert!(gets(client, &zk.event(client, DELETED, "/mine")));
    assert_eq!(client.receive(&closed), Reply::ok(&[]));
}

#[test]
fn watches_that_are_set_again_fire_only_as_on_stock() {
    let (zk, client) = &mut start();
    let since = zk.zxid;
    ok(zk, client, &set(NODE, "", -1));
    ok(zk, client, &create("/new", "", 0));
    let lists = request(101)
        .i64(since)
        .list(&[NODE, DIR, "/gone"])
        .list(&["/new", "/absent"])
        .list(&["/", DIR, "/gone"]);
    let set_again = zk.run(client, &lists);
    let fires = |client: &mut Client, kind, path| {
        let mut event = zk.event(client, kind, path);
        event.frame[4..12].fill(0xff);
        gets(client, &event)
    };
    for (kind, path, times) in [
        (DELETED, NODE, 0),
        (CREATED, NODE, 0),
        (CREATED, "/absent", 0),
        (DATA_CHANGED, DIR, 0),
        (DATA_CHANGED, "/new", 0),
        (CHILDREN_CHANGED, DIR, 0),
        (DATA_CHANGED, NODE, 1),
        (CREATED, "/new", 1),
        (DELETED, "/gone", 2),
    ] {
        let fired = (0..3).filter(|_| fires(client, kind, path)).count();
        assert_eq!(fired, times, "{kind} {path}");
    }
    assert_eq!(client.receive(&set_again), Reply::ok(&[]));
    assert!(!fires(client, CHILDREN_CHANGED, "/"));
    client.link.ask(&lists);
    assert!(fires(client, CHILDREN_CHANGED, "/"));
}
