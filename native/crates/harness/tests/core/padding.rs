//! What the owner's padding rules hide.

use crate::session_of;
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, Link, Owner};
use std::collections::BTreeSet;

fn padded(rules: &[(&str, i32)]) -> Link {
    let mut owner = Owner::new(1);
    owner.rules.padding = rules
        .iter()
        .map(|&(path, multiple)| (path.into(), multiple))
        .collect();
    session_of(&owner).0
}

#[test]
fn values_under_one_rule_have_one_length_in_requests_and_in_replies() {
    let mut link = padded(&[("/keys", 1024)]);
    let mut lengths = BTreeSet::new();
    for size in 0..=1000 {
        let data = vec![b'x'; size];
        let sent = [
            create("/keys/a", &data, 0),
            set("/keys/a", &data, -1),
            create("/keys/a", &data, 2),
        ]
        .map(|request| {
            let sent = link.ask(&request);
            link.answer(&reply_to(&sent, -101));
            sent
        });
        link.take_replies();
        link.carried = 0;
        let reply = link.exchange(&get("/keys/a"), &value(&data_of(&sent[0]), 0));
        assert_eq!(reply, Reply::ok(&value(&data, 0).raw(vec![0; 1024 - size])));
        lengths.insert((sent.map(|frame| frame.len()), link.carried));
    }
    assert_eq!(lengths.len(), 1);
}

/// The length of the reply to a read of `size` bytes under a rule, with the host's frame limit.
fn reply_length(multiple: i32, size: usize, max_frame: i32) -> usize {
    let stored = data_of(&padded(&[("/", multiple)]).ask(&set("/a", vec![0; size], -1)));
    let owner = Owner::new(1);
    let mut host = Host::of(&owner);
    host.max_frame = max_frame;
    let reply = Link::connect(&host, &owner, "alice").exchange(&get("/a"), &value(&stored, 0));
    16 + reply.unwrap().body.len()
}

#[test]
fn a_small_frame_limit_does_not_cut_a_replys_padding() {
    assert_eq!([5, 900].map(|size| reply_length(1024, size, 90)), [1112; 2]);
}

#[test]
fn padding_never_takes_a_reply_past_a_clients_default_limit() {
    assert_eq!(
        [5, 1_000_000].map(|size| reply_length(1 << 20, size, Link::MAX_FRAME)),
        [0xf_ffff; 2]
    );
}

#[test]
fn the_host_cannot_find_a_length_by_sizing_another_part_of_a_multi_read() {
    let multi = request(22)
        .with(&get("/a"))
        .with(&get("/zookeeper/config"))
        .done();
    let lengths = [5, 900].map(|size| {
        let mut link = padded(&[("/a", 1024)]);
        let sent = link.ask(&set("/a", vec![0; size], -1));
        link.answer(&reply_to(&sent, -101));
        // With this beside it, only the short value fits a client's limit.
        let filler = vec![0; 0xf_ffff - 500];
        let parts = Message::new()
            .part(4, 0)
            .raw(&*value(&data_of(&sent), 0))
            .part(4, 0)
            .raw(&*value(&filler, 0))
            .done();
        link.exchange(&multi, &parts).unwrap().body.len()
    });
    assert_eq!(lengths[0], lengths[1]);
    assert!(lengths[0] > 0xf_ffff);
}

#[test]
fn the_deepest_rule_wins() {
    let mut link = padded(&[("/", 16), ("/a/b", 0), ("/a/b/c", 1), ("/zookeeper", 64)]);
    let cases = [
        ("/a", 100, 112),
        ("/a/b", 100, 128),
        ("/a/b/x", 129, 256),
        ("/a/b/c/d", 100, 100),
        ("/a/bc", 100, 112),
    ];
    for (path, size, padded) in cases {
        assert_eq!(
            data_of(&link.ask(&set(path, vec![0; size], -1))).len(),
            padded + 77,
            "{path}"
        );
    }
    assert_eq!(
        data_of(&link.ask(&set("/zookeeper/quota/a/zookeeper_limits", "count=1", -1))),
        b"count=1"
    );
}

#[test]
fn a_stat_is_exact_after_a_write_and_includes_the_padding_without_data() {
    let mut link = padded(&[("/", 1024)]);
    let stat = |length| Message::new().stat(1, length, 0);
    assert_eq!(
        link.exchange(&set("/a", "abc", -1), &stat(1024 + 77)),
        Reply::ok(&stat(3))
    );
    assert_eq!(
        link.exchange(&exists("/a"), &stat(1024 + 77)),
        Reply::ok(&stat(1024))
    );
}

#[test]
fn a_multi_that_padding_makes_too_long_is_refused() {
    let mut link = padded(&[("/", 1 << 20)]);
    let multi = (0..25)
        .fold(request(14), |multi, _| multi.with(&set("/a", "", -1)))
        .done();
    assert_eq!(link.exchange(&multi, &[]), Reply::failed(-8));
}
