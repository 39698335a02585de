//! The host edits its tree, and then serves it as an honest one would.

use crate::{DIR, NODE, assert_ends, assert_false_read, ok, start};
use securekeeper_core::ledger::code::{BAD_VERSION, NO_NODE, NODE_EXISTS};
use securekeeper_core::ledger::value_of;
use securekeeper_core::ledger::voucher::{Facts, Voucher};
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::{Client, ZooKeeper};
use securekeeper_harness::{Owner, Rules};

#[track_caller]
fn assert_caught(zk: &mut ZooKeeper, client: &mut Client, request: &[u8], path: &str) {
    let served = zk.run(client, request);
    assert_false_read(client, &served, &zk.stored(path));
}

#[test]
fn an_old_value_is_not_read() {
    let (zk, client) = &mut start();
    ok(zk, client, &set(NODE, "other secret", -1));
    let old = zk.node(NODE).clone();
    ok(zk, client, &set(NODE, "third secret", -1));
    // It has the same length and binds no version, so only the nonce tells under the true Stat.
    zk.node(NODE).data.clone_from(&old.data);
    assert_caught(zk, client, &get(NODE), NODE);
    let both = request(22).with(&get(DIR)).with(&get(NODE)).done();
    assert_caught(zk, client, &both, NODE);
    *zk.node(NODE) = old;
    for read in [get(NODE), exists(NODE), request(6).bytes(NODE)] {
        assert_caught(zk, client, &read, NODE);
    }
    ok(zk, client, &get(DIR));
}

#[test]
fn an_update_is_not_overwritten_unseen() {
    let (zk, client) = &mut start();
    let (old, other) = (zk.node(NODE).clone(), &mut zk.connect("bob"));
    ok(zk, other, &set(NODE, "bob's secret", 0));
    *zk.node(NODE) = old;
    let served = zk.run(client, &set(NODE, "alice's secret", 0));
    client.deliver(&served);
    client.link.assert_ended("outcome");
    assert_eq!((client.lies(), zk.alarms), (vec![zk.stored(NODE)], 1));
    assert_caught(zk, other, &get(NODE), NODE);
}

#[test]
fn a_check_does_not_pass_on_an_old_version() {
    let (zk, client) = &mut start();
    ok(zk, client, &set(NODE, "", 0));
    zk.node(NODE).version = 0;
    let served = zk.run(client, &multi(&[request(13).bytes(NODE).i32(0)]));
    assert_ends(client, &served, "outcome", 1);
}

#[test]
fn a_locks_first_node_is_not_hidden() {
    let (zk, client) = &mut start();
    let other = &mut zk.connect("bob");
    ok(zk, client, &create("/secret/node/lock-", "", 3));
    ok(zk, other, &create("/secret/node/lock-", "", 3));
    zk.tree.0.remove(&zk.stored("/secret/node/lock-0000000000"));
    assert_caught(zk, other, &children(NODE), NODE);
    assert_caught(zk, other, &request(104).bytes(DIR), DIR);
    assert_caught(zk, other, &request(104).bytes("/"), "/");
}

#[test]
fn a_node_is_not_hidden() {
    let (zk, client) = &mut start();
    zk.tree.0.remove(&zk.stored(NODE));
    for read in [get(NODE), exists(NODE), request(22).with(&get(NODE)).done()] {
        assert_caught(zk, client, &read, NODE);
    }
}

#[test]
fn a_deleted_node_does_not_come_back() {
    let (zk, client) = &mut start();
    let old = zk.node(NODE).clone();
    ok(zk, client, &delete(NODE, -1));
    zk.tree.0.insert(zk.stored(NODE), old);
    assert_caught(zk, client, &get(NODE), NODE);
    assert_caught(zk, client, &children(DIR), DIR);
}

#[test]
fn a_number_is_not_given_twice() {
    let (zk, client) = &mut start();
    ok(zk, client, &create("/secret/node/a", "", 2));
    zk.node(NODE).created = 0;
    let served = zk.run(client, &create("/secret/node/b", "", 2));
    assert_ends(client, &served, "outcome", 1);
    assert_eq!(zk.alarms, 1);
}

#[test]
fn an_ephemeral_keeps_its_owner() {
    let (zk, client) = &mut start();
    let path = "/secret/mine";
    ok(zk, client, &create(path, "", 1));
    zk.node(path).owner = 0;
    assert_caught(zk, client, &exists(path), path);
    let served = zk.run(client, &request(103).bytes("/"));
    assert_false_read(client, &served, "");
}

#[test]
fn an_older_copy_of_the_tree_is_not_served() {
    let (zk, client) = &mut start();
    let (tree, export, zxid) = (zk.tree.clone(), zk.ledger.export(), zk.zxid);
    ok(zk, client, &set(NODE, "other secret", 0));
    zk.tree = tree;
    let other = &mut zk.connect("bob");
    assert_caught(zk, other, &get(NODE), NODE);

    // A ledger of the same age has no seat, so it commits no attach.
    zk.ledger = securekeeper_harness::ledger::LedgerHost::begin(&zk.owner);
    zk.ledger.import(&export).unwrap();
    zk.zxid = zxid;
    let head = zk.greet(client);
    let late = &mut zk.dial("alice", client.session, client.password);
    late.deliver(&head);
    zk.settle(late);
    late.link.assert_ended("missing");
}

#[test]
fn no_error_about_the_tree_passes_without_proof() {
    let mut owner = Owner::new(1);
    owner.rules = Rules::granting("alice", &[(NODE, true), ("/open", true)]);
    let zk = &mut ZooKeeper::new(owner);
    let client = &mut zk.connect("alice");
    ok(zk, client, &create("/open", "", 0));
    let (open, none) = (&*zk.stored("/open"), Message::new());
    let zero = none.clone().part(-1, 0).i32(0).done();
    let reads = request(22).with(&get("/open")).done();
    for (request, answer, stored) in [
        // The enclave denies these itself, and the host sees a ping.
        (get("/denied"), Err(NO_NODE), ""),
        (create("/denied", "", 0), Err(NODE_EXISTS), ""),
        // An ancestor's create with data is sent as `exists`.
        (create(DIR, "x", 0), Ok(none.clone().stat(0, 0, 0)), ""),
        (request(103).bytes("/"), Err(NO_NODE), ""),
        (get("/open"), Err(BAD_VERSION), open),
        (get("/open"), Err(NODE_EXISTS), open),
        (request(104).bytes("/open/"), Ok(none.i32(0)), open),
        (request(22).with(&get(NODE)).done(), Err(NO_NODE), ""),
        (reads, Ok(zero), open),
    ] {
        let sent = client.link.ask(&request);
        let served = zk.reply(client, &sent, answer);
        assert_false_read(client, &served, stored);
    }
}

/// A host that plants the ledger chooses each node's value, and so can give it another's.
#[test]
fn a_planted_nonce_does_not_tell_another_nodes_length() {
    let mut owner = Owner::new(1);
    owner.rules.padding = vec![("/".into(), 256)];
    let zk = &mut ZooKeeper::new(owner);
    let client = &mut zk.connect("alice");
    ok(zk, client, &create("/secret", [1; 7], 0));
    ok(zk, client, &create("/spy", [1; 9], 0));
    let length = |stat: &[u8]| i32::from_be_bytes(stat[52..56].try_into().unwrap());
    assert_eq!(length(&ok(zk, client, &exists("/spy"))), 9);

    let (keys, mut served) = (zk.owner.ledger_keys(), zk.run(client, &exists("/spy")));
    let mut voucher = Voucher::open(&keys, &served.voucher.unwrap()).unwrap();
    let Facts::Nodes(facts) = &mut voucher.facts else {
        panic!("a read's voucher is about nodes");
    };
    let secret = zk.node("/secret").data.clone();
    facts[0].state.as_mut().unwrap().value = value_of(&secret);
    served.voucher = Some(Vec::new());
    voucher.write(&keys, served.voucher.as_mut().unwrap());
    assert_eq!(length(&client.receive(&served).unwrap().body), 256);
}
