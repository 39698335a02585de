//! The answer to a ping proves that the session was alive after the ping was sent.

use crate::{NODE, assert_ends, ok, start};
use securekeeper_core::ledger::voucher::{Nonce, Query};
use securekeeper_harness::Notice;
use securekeeper_harness::ledger::Txn;
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::{Client, Served, ZooKeeper};

/// ZooKeeper answers a ping, of which the client gets nothing.
fn ping(zk: &mut ZooKeeper, client: &mut Client) -> Nonce {
    assert_eq!(zk.call(client, &request(11)), None);
    match client.link.notices.pop() {
        Some(Notice::Pulse(nonce)) => nonce,
        other => panic!("{other:?}"),
    }
}

fn answer(zk: &ZooKeeper, client: &Client, query: Query) -> Served {
    Served {
        voucher: zk.vouch(client.session, query),
        frame: Message::new().i32(-10).i64(i64::MAX).i32(0).to_vec(),
    }
}

#[test]
fn one_entry_answers_the_pings_of_many_and_no_request_waits_for_it() {
    let (zk, alice) = &mut start();
    let bob = &mut zk.connect("bob");
    let nonces = [ping(zk, alice), ping(zk, bob)];
    ok(zk, alice, &set(NODE, "", -1));
    zk.commit(Txn::pulse(&nonces));
    for (client, nonce) in [alice, bob].into_iter().zip(nonces) {
        client.deliver(&answer(zk, client, Query::Pulse(nonce)));
        let reply = Message::new().i32(-2).i64(zk.zxid).i32(0);
        assert_eq!(client.link.take_replies(), [reply.to_vec()]);
    }
    assert_eq!(zk.alarms, 0);
}

#[test]
fn no_voucher_from_before_the_ping_answers_it() {
    for choice in 0..4 {
        let (zk, client) = &mut start();
        let old = ping(zk, client);
        zk.commit(Txn::pulse(&[old]));
        let used = answer(zk, client, Query::Pulse(old));
        assert!(client.receive(&used).is_some());

        let new = ping(zk, client);
        let stale = match choice {
            0 => used,
            1 => answer(zk, client, Query::Head),
            2 => answer(zk, client, Query::Pulse(new)),
            _ => Served {
                voucher: None,
                ..used
            },
        };
        assert_ends(client, &stale, "voucher", 1);
    }
}

#[test]
fn no_ping_is_answered_once_the_session_has_ended_or_moved() {
    for moves in [false, true] {
        let (zk, client) = &mut start();
        let nonce = ping(zk, client);
        match moves {
            true => drop(zk.resume("alice", client.session, client.password)),
            false => zk.expire(client.session),
        }
        zk.commit(Txn::pulse(&[nonce]));
        assert_ends(client, &answer(zk, client, Query::Pulse(nonce)), "ended", 0);
    }
}

#[test]
fn an_error_does_not_pass_for_an_answer() {
    let (zk, client) = &mut start();
    let sent = client.link.ask(&request(11));
    let refused = zk.reply(client, &sent, Err(-4));
    assert_eq!(client.receive(&refused), None);
}

#[test]
fn unanswered_pings_hold_a_client_back() {
    let (zk, client) = &mut start();
    for _ in 0..2048 {
        ping(zk, client);
    }
    client.link.send(&Message::new().bytes(&*request(11)));
    assert!(client.link.paused && client.link.to_server.is_empty());
}
