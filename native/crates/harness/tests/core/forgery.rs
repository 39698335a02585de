//! The host answers in turn, with bytes that are not the node's.

use crate::{session, session_of};
use securekeeper_core::op;
use securekeeper_harness::message::*;
use securekeeper_harness::{Notice, Owner};

#[test]
fn an_honest_value_is_read() {
    let (mut link, _) = session();
    let sent = link.ask(&create("/secret", "secret value", 0));
    let stored = data_of(&sent);
    link.answer(&reply_to(&sent, -110));
    link.take_replies();
    assert_eq!(stored.len(), 12 + 77);
    assert_eq!(
        link.exchange(&get("/secret"), &value(&stored, 0)),
        Reply::ok(&value(b"secret value", 0))
    );
}

#[test]
fn a_payload_of_another_node_fails_that_call_alone() {
    let (mut link, keys) = session();
    let stored = stored_data(&keys, "/secret/a", "secret a");
    assert_eq!(
        link.exchange(&get("/secret/b"), &value(&stored, 0)),
        Reply::failed(DATA_INCONSISTENCY)
    );
    assert_eq!(
        link.notices,
        [Notice::Damaged(stored_path(&keys, "/secret/b"))]
    );
    assert_eq!(
        link.exchange(&get("/secret/a"), &value(&stored, 0)),
        Reply::ok(&value(b"secret a", 0))
    );
}

#[test]
fn no_changed_cut_or_blanked_payload_is_read() {
    let (mut link, keys) = session();
    let genuine = stored_data(&keys, "/a", "secret");
    // A changed epoch that could be a newer one has a test of its own.
    let flipped = (0..genuine.len())
        .filter(|at| ![3, 4].contains(at))
        .map(|at| {
            let mut stored = genuine.clone();
            stored[at] ^= 0x40;
            stored
        });
    for stored in flipped.chain((0..genuine.len()).map(|length| genuine[..length].to_vec())) {
        assert_eq!(
            link.exchange(&get("/a"), &value(&stored, 0)),
            Reply::failed(DATA_INCONSISTENCY)
        );
    }
    let null = Message::new().i32(-1).stat(0, 0, 0);
    assert_eq!(
        link.exchange(&get("/a"), &null),
        Reply::failed(DATA_INCONSISTENCY)
    );
}

#[test]
fn a_payload_of_another_cluster_is_damage() {
    let (mut link, _) = session();
    let stored = stored_data(&Owner::new(2).keys(), "/a", "secret");
    assert_eq!(
        link.exchange(&get("/a"), &value(&stored, 0)),
        Reply::failed(DATA_INCONSISTENCY)
    );
}

#[test]
fn a_versioned_write_is_read_only_at_its_version() {
    let (mut link, _) = session();
    let sent = link.ask(&set("/a", "secret", 4));
    link.answer(&reply_to(&sent, 0).stat(5, 83, 0));
    link.take_replies();
    assert_eq!(
        link.exchange(&get("/a"), &value(&data_of(&sent), 6)),
        Reply::failed(DATA_INCONSISTENCY)
    );
    assert_eq!(
        link.exchange(&get("/a"), &value(&data_of(&sent), 5)),
        Reply::ok(&value(b"secret", 5))
    );
}

#[test]
fn the_host_cannot_answer_as_if_the_path_were_plain() {
    let (mut link, _) = session();
    for path in [
        "/a",
        "/a/zookeeper_limits",
        "/a/zookeeper",
        "/zookeeper/a",
        "/zookeeper/quota/a",
        "/",
    ] {
        assert_eq!(
            link.exchange(&get(path), &value(b"forged", 0)),
            Reply::failed(DATA_INCONSISTENCY),
            "{path}"
        );
    }
    let config = value(b"server.1=host", 0);
    assert_eq!(
        link.exchange(&get("/zookeeper/config"), &config),
        Reply::ok(&config)
    );
}

#[test]
fn a_listing_leaves_out_names_that_are_moved_plain_or_invented() {
    let (mut link, keys) = session();
    let moved = stored_name(&keys, "/b/secret moved");
    let listing = [
        &stored_name(&keys, "/a/secret own"),
        &moved,
        "zookeeper",
        "zookeeper_stats",
        "_",
        "forged",
    ];
    let reply = link.exchange(&children("/a"), &Message::new().list(&listing));
    assert_eq!(reply, Reply::ok(&Message::new().list(&["secret own"])));
    assert_eq!(link.notices.len(), 5);
    assert_eq!(
        link.notices[0],
        Notice::Damaged(format!("{}/{moved}", stored_path(&keys, "/a")))
    );
}

#[test]
fn an_event_needs_a_genuine_path() {
    let (mut link, keys) = session();
    let spliced = format!(
        "{}/{}",
        stored_path(&keys, "/a"),
        stored_name(&keys, "/b/secret")
    );
    for forged in ["/forged", &spliced, ""] {
        link.answer(&event(forged));
    }
    link.answer(&event(&stored_path(&keys, "/b/secret")));
    assert_eq!(link.take_replies(), [event("/b/secret").to_vec()]);
}

#[test]
fn a_create_cannot_be_answered_with_another_name() {
    for (mode, answer) in [
        (0, "/b"),
        (0, "/a0000000001"),
        (2, "/a"),
        (2, "/b0000000001"),
        (2, "/a1"),
        (2, "/a+000000001"),
        (2, "/a0000000001/b"),
    ] {
        let (mut link, keys) = session();
        assert_eq!(
            link.exchange(
                &create("/a", "secret", mode),
                &Message::new().bytes(stored_path(&keys, answer))
            ),
            None
        );
        link.assert_ended("does not fit");
    }
}

#[test]
fn a_bad_path_has_no_value() {
    let (mut link, keys) = session();
    let parents = stored_data(&keys, "/a", "secret");
    assert_eq!(
        link.exchange(&get("/a/secret\u{7f}"), &value(&parents, 0)),
        None
    );
    link.assert_ended("does not fit");
}

#[test]
fn parts_of_a_multi_read_cannot_be_swapped() {
    let (mut link, keys) = session();
    let (a, b) = (
        stored_data(&keys, "/a", "secret a"),
        stored_data(&keys, "/b", "secret b"),
    );
    let asked = request(22)
        .with(&get("/a"))
        .with(&get("/b"))
        .with(&get("/b"))
        .done();
    let answer = [&b, &a, &b]
        .iter()
        .fold(Message::new(), |parts, stored| {
            parts.part(4, 0).raw(&*value(stored, 0))
        })
        .done();
    let expected = Message::new()
        .part(-1, -3)
        .i32(-3)
        .part(-1, -3)
        .i32(-3)
        .part(4, 0)
        .raw(&*value(b"secret b", 0))
        .done();
    assert_eq!(link.exchange(&asked, &answer), Reply::ok(&expected));
}

#[test]
fn a_part_of_a_multi_cannot_change_its_kind() {
    let (mut link, _) = session();
    // A client would read a part of this kind as the data of a node.
    let asked = request(22).with(&children("/a")).done();
    assert_eq!(
        link.exchange(&asked, &Message::new().part(4, 0).i32(0).done()),
        None
    );
    link.assert_ended("does not fit");
}

#[test]
fn a_newer_epoch_ends_the_session_until_it_arrives_or_is_dismissed() {
    let mut owner = Owner::new(1);
    let (mut lagging, _) = session_of(&owner);
    let (mut dismissing, _) = session_of(&owner);
    let (mut updated, _) = session_of(&owner);
    owner.epoch = 2;
    let newer = value(&stored_data(&owner.keys(), "/a", "secret"), 0);

    assert_eq!(lagging.exchange(&get("/a"), &newer), None);
    lagging.assert_ended("newer epoch");
    assert_eq!(lagging.notices, [Notice::UnknownEpoch(2)]);

    dismissing
        .host
        .call(op::DISMISS, &Message::new().i32(1).i32(2))
        .unwrap();
    assert_eq!(
        dismissing.exchange(&get("/a"), &newer),
        Reply::failed(DATA_INCONSISTENCY)
    );

    updated.host.update(&owner);
    assert_eq!(
        updated.exchange(&get("/a"), &newer),
        Reply::ok(&value(b"secret", 0))
    );
}

/// The threat model lists these under "not promised".
#[test]
fn what_gets_through_is_old_values_hidden_nodes_and_false_stats() {
    let (mut link, keys) = session();
    let old = stored_data(&keys, "/a", "old secret");
    assert_eq!(
        link.exchange(&get("/a"), &value(&old, 9)),
        Reply::ok(&value(b"old secret", 9))
    );
    let nothing = Message::new().i32(0);
    assert_eq!(
        link.exchange(&children("/a"), &nothing),
        Reply::ok(&nothing)
    );
    let invented = link.exchange(&exists("/never"), &Message::new().stat(3, 100, 2));
    assert_eq!(invented, Reply::ok(&Message::new().stat(3, 23, 2)));
}
