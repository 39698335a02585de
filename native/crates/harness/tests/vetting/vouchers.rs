//! The host withholds vouchers, or gives genuine ones for something else.

use crate::{DIR, NODE, assert_ends, assert_false_read, ok, start};
use securekeeper_core::ledger::code::NO_NODE;
use securekeeper_core::ledger::voucher::Query;
use securekeeper_harness::fuzz;
use securekeeper_harness::message::*;

#[test]
fn nothing_passes_without_its_voucher() {
    let (zk, _) = &mut start();
    let reads = [get(NODE), get("/none"), request(103).bytes("/")];
    let writes = [set(NODE, "", -1), request(9).bytes("/"), request(-11)];
    for request in reads.iter().chain(&writes) {
        for damaged in [false, true] {
            let client = &mut zk.connect("alice");
            let mut served = zk.run(client, request);
            served.voucher.as_mut().unwrap()[15] ^= 1;
            served.voucher = served.voucher.filter(|_| damaged);
            assert_ends(client, &served, "missing or damaged", 1);
        }
    }
}

#[test]
fn a_connection_does_not_go_back_in_time() {
    let (zk, client) = &mut start();
    let other = &mut zk.connect("bob");
    let old = zk.run(client, &get(NODE));
    client.receive(&old).unwrap();
    ok(zk, other, &set(NODE, "other secret", 0));
    ok(zk, client, &get(NODE));
    let mut replayed = old;
    replayed.frame[..4].copy_from_slice(&client.link.ask(&get(NODE))[..4]);
    assert_ends(client, &replayed, "old", 1);
}

#[test]
fn vouchers_do_not_change_places() {
    let (zk, client) = &mut start();
    let mut hidden = zk.run(client, &get(NODE));
    let absent = zk.run(client, &get("/none"));
    hidden.frame.splice(12.., NO_NODE.to_be_bytes());
    hidden.voucher = absent.voucher;
    assert_false_read(client, &hidden, &zk.stored(NODE));
}

#[test]
fn a_voucher_of_another_kind_proves_nothing() {
    let (zk, client) = &mut start();
    for query in [Query::Head, Query::Result, Query::Nodes(vec![])] {
        let mut served = zk.run(client, &get(DIR));
        served.voucher = zk.vouch(client.session, query);
        assert_false_read(client, &served, &zk.stored(DIR));
    }
    let mut served = zk.run(client, &delete(NODE, -1));
    served.voucher = zk.vouch(client.session, Query::Head);
    assert_ends(client, &served, "wrong kind", 1);
}

#[test]
fn another_sessions_voucher_proves_nothing() {
    let (zk, client) = &mut start();
    // A session that never was has no connection, as one that has closed.
    let sent = client.link.ask(&request(-11));
    let mut served = zk.reply(client, &sent, Ok(Message::new()));
    served.voucher = zk.vouch(7, Query::Head);
    assert_ends(client, &served, "another session's", 1);
}

#[test]
fn the_zxid_in_a_reply_is_its_vouchers_whatever_the_host_says() {
    let (zk, client) = &mut start();
    for told in [0, i64::MAX] {
        let calls = [set(NODE, "", -1), get(NODE), watching(4, "/zookeeper")];
        for call in calls.iter().chain([&request(106).bytes(NODE).i32(0)]) {
            let mut served = zk.run(client, call);
            served.frame[4..12].copy_from_slice(&told.to_be_bytes());
            client.deliver(&served);
            assert_eq!(client.link.take_replies()[0][4..12], zk.zxid.to_be_bytes());
        }
    }
    let mut event = zk.event(client, 3, "/zookeeper");
    event.frame[4..12].copy_from_slice(&i64::MAX.to_be_bytes());
    client.deliver(&event);
    assert_eq!(client.link.take_replies()[0][4..12], zk.zxid.to_be_bytes());
}

/// One edit in each few bytes of each reply. The seeded run of this body is with the others.
#[test]
fn no_edited_byte_gets_a_lie_through() {
    for choice in 135..144 {
        for at in (12..160).step_by(9) {
            fuzz::vouchers(&[choice, 0, at, 0x9b]);
        }
    }
}
