//! The host replays, drops and reorders writes, or misreports what became of them.

use crate::{DIR, NODE, assert_ends, assert_false_read, ok, start};
use securekeeper_core::ledger::code::{BAD_VERSION, NODE_EXISTS};
use securekeeper_core::ledger::voucher::Query;
use securekeeper_harness::ledger::Txn;
use securekeeper_harness::message::*;

#[test]
fn a_replayed_write_does_not_count() {
    let (zk, client) = &mut start();
    let sent = client.link.ask(&set(NODE, "other secret", -1));
    let served = zk.serve(client, &sent);
    assert_eq!(client.receive(&served).unwrap().error, 0);
    zk.serve(client, &sent);
    assert_eq!(zk.alarms, 1);
    let served = zk.run(client, &get(NODE));
    assert_false_read(client, &served, &zk.stored(NODE));
}

#[test]
fn a_dropped_write_is_not_acknowledged() {
    let (zk, client) = &mut start();
    ok(zk, client, &delete(NODE, -1));
    // The ledger's last outcome is a success, and of the same form.
    let sent = client.link.ask(&delete(DIR, -1));
    let served = zk.reply(client, &sent, Ok(Message::new()));
    assert_ends(client, &served, "outcome", 1);
}

#[test]
fn a_sync_is_not_answered_from_the_past() {
    let (zk, client) = &mut start();
    let sent = client.link.ask(&request(9).bytes(NODE));
    let served = zk.reply(client, &sent, Ok(Message::new().done()));
    assert_ends(client, &served, "not run", 0);
}

#[test]
fn writes_do_not_change_places() {
    let (zk, client) = &mut start();
    let first = client.link.ask(&set(NODE, "other secret", -1));
    let second = client.link.ask(&set(NODE, "third secret", -1));
    let mut served = zk.serve(client, &second);
    zk.serve(client, &first);
    assert_eq!(zk.alarms, 1);
    served.frame[..4].copy_from_slice(&first[..4]);
    assert_ends(client, &served, "outcome", 1);
}

#[test]
fn a_read_does_not_see_a_later_write() {
    let (zk, client) = &mut start();
    let read = client.link.ask(&get(NODE));
    zk.run(client, &set(NODE, "other secret", -1));
    let served = zk.serve(client, &read);
    assert_ends(client, &served, "order", 1);
}

#[test]
fn a_refusal_that_the_tree_does_not_give_is_not_passed_on() {
    for write in [set(NODE, "", 0), multi(&[set(NODE, "", 0)])] {
        let (zk, client) = &mut start();
        zk.refusal = Some(BAD_VERSION);
        let served = zk.run(client, &write);
        assert_ends(client, &served, "outcome", 1);
        assert_eq!(zk.alarms, 1);
    }
}

#[test]
fn a_refusal_is_not_passed_on_while_its_ticket_could_still_run() {
    for code in [NO_AUTH, NODE_EXISTS] {
        let (zk, client) = &mut start();
        let sent = client.link.ask(&create("/new", "", 0));
        let served = zk.reply(client, &sent, Err(code));
        assert_ends(client, &served, "not run", 0);
    }
}

#[test]
fn a_refusal_of_the_hosts_own_spends_the_ticket() {
    let (zk, client) = &mut start();
    zk.refusal = Some(NO_AUTH);
    let sent = client.link.ask(&delete(NODE, -1));
    let served = zk.serve(client, &sent);
    assert_eq!(client.receive(&served), Reply::failed(NO_AUTH));
    assert_eq!((client.lies().len(), zk.alarms), (0, 0));
    zk.serve(client, &sent);
    let served = zk.run(client, &exists(NODE));
    assert_false_read(client, &served, &zk.stored(NODE));
}

#[test]
fn a_reply_cannot_differ_from_the_outcome() {
    let results = |codes: &[i32]| {
        let add = |out: Message, &code: &i32| out.part(-1, code).i32(code);
        Ok(codes.iter().fold(Message::new(), add).done())
    };
    let failing = || multi(&[set(NODE, "", 0), set(NODE, "", 0), delete(NODE, -1)]);
    let passed = Message::new().part(2, 0).done();
    let (zk, _) = &mut start();
    let numbered = Message::new().bytes(zk.stored("/secret/n0000000099"));
    for (write, answer) in [
        (set(DIR, "", -1), Err(NO_AUTH)),
        (set(DIR, "", -1), Ok(Message::new().stat(7, 0, 0))),
        (delete(NODE, 9), Ok(Message::new())),
        (multi(&[delete(NODE, 9)]), Ok(passed)),
        (multi(&[set(DIR, "", -1)]), results(&[0])),
        (create("/secret/n", "", 2), Ok(numbered)),
        (failing(), results(&[BAD_VERSION, BAD_VERSION, -2])),
        (failing(), results(&[0, NO_AUTH, -2])),
        (failing(), results(&[0, BAD_VERSION, 0])),
    ] {
        let client = &mut zk.connect("alice");
        let sent = client.link.ask(&write);
        let voucher = zk.serve(client, &sent).voucher;
        let mut served = zk.reply(client, &sent, answer);
        served.voucher = voucher;
        assert_ends(client, &served, "outcome", 1);
    }
    assert_eq!(zk.alarms, 0);
}

#[test]
fn a_failed_write_does_not_pass_as_a_success_at_a_later_height() {
    let (zk, client) = &mut start();
    let sent = client.link.ask(&delete(NODE, 9));
    zk.serve(client, &sent);
    zk.commit(Txn::Other);
    let mut served = zk.reply(client, &sent, Ok(Message::new()));
    served.voucher = zk.vouch(client.session, Query::Result);
    assert_ends(client, &served, "outcome", 1);
}
