//! What the owner's padding rules hide.

use crate::session_of;
use rustls::version::{TLS12, TLS13};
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
        link.carried.clear();
        let reply = link.exchange(&get("/keys/a"), &value(&data_of(&sent[0]), 0));
        assert_eq!(reply, Reply::ok(&value(&data, 0)));
        lengths.insert((sent.map(|frame| frame.len()), link.take_records()));
    }
    assert_eq!(lengths.len(), 1);
}

/// What the host stores for `size` bytes under a rule.
fn stored(multiple: i32, size: usize) -> Message {
    let sent = padded(&[("/", multiple)]).ask(&set("/a", vec![0; size], -1));
    value(&data_of(&sent), 0)
}

/// The records of a reply that has this value, which the client must get as from stock. It ends
/// in zeros, which are not to be taken for padding.
fn records(link: &mut Link, multiple: i32, size: usize) -> Vec<usize> {
    link.carried.clear();
    let reply = link.exchange(&get("/a"), &stored(multiple, size));
    assert!(
        reply == Reply::ok(&value(&vec![0; size], 0)),
        "{size} bytes"
    );
    link.take_records()
}

/// A record's type and tag.
const AROUND: usize = 1 + 16;
/// The frame's length, the header, the value's length and the Stat.
const BESIDE: usize = 4 + 16 + 4 + 68;

#[test]
fn a_small_frame_limit_does_not_cut_a_replys_padding() {
    let owner = Owner::new(1);
    let mut host = Host::of(&owner);
    host.max_frame = 90;
    let mut link = Link::connect(&host, &owner, "alice");
    for size in [5, 900] {
        assert_eq!(records(&mut link, 1024, size), [1024 + BESIDE + AROUND]);
    }
}

#[test]
fn records_depend_on_the_padded_length_alone_however_many_they_are() {
    let mut link = padded(&[]);
    // The last record is full, has one byte, has two; and the most padding that there can be.
    for total in [16_383, 16_384, 2 * 16_383 + 2, (1 << 20) + BESIDE] {
        let multiple = total - BESIDE;
        let mut expected = vec![16_383 + AROUND; total / 16_383];
        expected.extend((total % 16_383 > 0).then_some(total % 16_383 + AROUND));
        for size in [
            0,
            1,
            16_290,
            16_291,
            16_292,
            multiple - 1,
            multiple.min(1_000_000),
        ] {
            if size <= multiple.min(1_000_000) {
                assert_eq!(records(&mut link, multiple as i32, size), expected);
            }
        }
    }
}

#[test]
fn every_record_has_content_so_the_client_needs_the_last_one() {
    let mut link = padded(&[("/", 1 << 20)]);
    let multi = request(22).with(&get("/a")).with(&get("/a")).done();
    let part = Message::new().part(4, 0).raw(&*stored(1 << 20, 0));
    link.contents.clear();
    link.exchange(&multi, &Message::new().raw(part.repeat(2)).done())
        .unwrap();
    assert_eq!(link.contents.len(), 129);
    assert!(!link.contents.contains(&0));
}

#[test]
fn each_cipher_of_tls_13_pads() {
    let owner = Owner::new(1);
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("alice"));
    for index in 0..3 {
        let mut link = Link::open_with(&host, &owner, Some(&identity), &TLS13, |client| {
            client.cipher_suites = vec![client.cipher_suites[index]];
        });
        link.ask(&connect(0, [0; 16]));
        link.answer(&connected(1, [1; 16]));
        let [short, long] = [1, 1000].map(|size| records(&mut link, 1024, size)[0]);
        assert_eq!(long, short);
    }
}

#[test]
fn tls_12_is_refused_each_padded_or_covered_read_and_no_other() {
    let mut owner = Owner::new(1);
    owner.rules.padding = vec![("/keys".into(), 1024), ("/pins".into(), 64)];
    owner.rules.cover = vec![("/pins".into(), 8)];
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("alice"));
    let exists = |path| request(3).bytes(path).raw([0]);
    let watch = |path| request(106).bytes(path).i32(0);
    for (asked, refused) in [
        (get("/keys/a"), true),
        (request(22).with(&get("/keys/a")).done(), true),
        (get("/pins/a"), true),
        (exists("/pins/a"), true),
        (watch("/pins/a"), true),
        (get("/open"), false),
        (exists("/keys/a"), false),
        (set("/keys/a", "x", -1), false),
    ] {
        let mut link = Link::open(&host, &owner, Some(&identity), &TLS12);
        link.ask(&connect(0, [0; 16]));
        link.answer(&connected(1, [1; 16]));
        // A refused request names no node to the host.
        let sent = link.ask(&asked);
        assert_eq!(sent.len() < 24, refused);
    }
}

#[test]
fn zeros_after_a_request_change_nothing_that_the_host_sees() {
    let mut link = padded(&[("/", 1024)]);
    let multi = request(14).with(&set("/a", "x", -1)).done();
    for request in [
        get("/a"),
        set("/a", "x", -1),
        create("/a", "x", 2),
        multi,
        request(11),
    ] {
        let [bare, padded] = [0, 2000].map(|zeros| link.ask(&request.clone().raw(vec![0; zeros])));
        assert_eq!(
            (opcode_of(&padded), padded.len()),
            (opcode_of(&request), bare.len())
        );
    }
}

#[test]
fn the_host_cannot_find_a_length_by_sizing_another_part_of_a_multi_read() {
    let mut link = padded(&[("/a", 1024)]);
    let multi = request(22)
        .with(&get("/a"))
        .with(&get("/zookeeper/config"))
        .done();
    // Beside this much, the padded value just fits a client's limit.
    let fits = 0xf_ffff - 1024 - 16 - 2 * (9 + 4 + 68) - 9;
    for (filler, error) in [(fits, 0), (fits + 1, -8), (fits + 500, -8)] {
        let seen = [5, 900, 1024].map(|size| {
            let parts = Message::new()
                .part(4, 0)
                .raw(&*stored(1024, size))
                .part(4, 0)
                .raw(&*value(&vec![0; filler], 0))
                .done();
            link.carried.clear();
            assert_eq!(link.exchange(&multi, &parts).unwrap().error, error);
            link.take_records()
        });
        assert!(seen.iter().all(|records| *records == seen[0]));
    }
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
