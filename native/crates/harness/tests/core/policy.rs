//! A client with few rights, and a host that ignores ACLs and helps it.

use crate::session_of;
use securekeeper_core::format::Keyset;
use securekeeper_harness::message::*;
use securekeeper_harness::{Ca, Host, Link, Notice, Owner, Rules};

fn owner() -> Owner {
    let mut owner = Owner::new(1);
    owner.rules = Rules::granting("alice", &[("/apps/bill", true), ("/shared", false)]);
    owner
}

fn restricted() -> (Link, Keyset) {
    session_of(&owner())
}

#[track_caller]
fn assert_denied(link: &mut Link, request: &[u8]) {
    let sent = link.ask(request);
    assert_eq!(
        sent,
        *Message::new().i32(-2).i32(11),
        "the host sees only a ping"
    );
    link.answer(&reply_to(&sent, 0));
    assert_eq!(
        link.take_replies().pop().map(Reply::from),
        Reply::failed(NO_AUTH)
    );
    assert_eq!(link.notices.pop(), Some(Notice::Denied));
}

#[test]
fn every_call_outside_the_grants_is_denied() {
    let (mut link, _) = restricted();
    for path in [
        "/apps/billing",
        "/other",
        "/zookeeper/quota/apps/billing",
        "/zookeeper/quota/zookeeper/quota/other",
    ] {
        for opcode in [2, 3, 4, 6, 8, 9, 12, 17, 18, 104, 106] {
            assert_denied(&mut link, &request(opcode).bytes(path).i32(0));
        }
        assert_denied(&mut link, &create(path, "", 0));
    }
    assert_denied(
        &mut link,
        &request(16).bytes("").bytes("").bytes("").i64(-1),
    );
}

#[test]
fn a_read_grant_or_an_ancestor_cannot_be_written() {
    let (mut link, _) = restricted();
    for path in [
        "/shared",
        "/shared/a",
        "/apps",
        "/",
        "/zookeeper/config",
        "/zookeeper/quota/apps/bill/zookeeper_limits",
    ] {
        assert_denied(&mut link, &set(path, "", -1));
        assert_denied(&mut link, &request(2).bytes(path).i32(-1));
        assert_denied(
            &mut link,
            &request(7).bytes(path).acl("world", "anyone").i32(-1),
        );
    }
    assert_denied(&mut link, &create("/shared/a", "", 0));
    // The numbered name would be a sibling of the grant.
    assert_denied(&mut link, &create("/apps/bill", "", 2));
}

#[test]
fn an_ancestor_is_seen_to_exist_and_no_more() {
    let (mut link, keys) = restricted();
    assert_denied(&mut link, &get("/apps"));
    assert_denied(&mut link, &request(104).bytes("/apps"));
    let open = Message::new().acl("world", "anyone");
    assert_eq!(
        link.exchange(&request(6).bytes("/apps"), &open.clone().stat(1, 99, 2)),
        Reply::ok(&open.stat(1, 0, 0))
    );
    assert_eq!(
        link.exchange(&exists("/apps"), &Message::new().stat(1, 99, 2)),
        Reply::ok(&Message::new().stat(1, 0, 0))
    );

    let listing = Message::new()
        .list(&["/apps/bill", "/apps/billing"].map(|path| stored_name(&keys, path)))
        .stat(1, 99, 2);
    let reply = link.exchange(&request(12).bytes("/apps").raw([0]), &listing);
    assert_eq!(
        reply,
        Reply::ok(&Message::new().list(&["bill"]).stat(1, 0, 1))
    );
}

#[test]
fn a_missing_ancestor_of_a_write_grant_is_made_empty_open_and_for_good() {
    let (mut link, keys) = restricted();
    for (opcode, mode, sent_as) in [(1, 0, 1), (15, 0, 15), (19, 4, 15), (19, 0, 15)] {
        let locked = request(opcode)
            .bytes("/apps")
            .bytes("")
            .acl("ip", "10.0.0.1");
        let sent = link.ask(&locked.i32(mode));
        let path = stored_path(&keys, "/apps");
        assert!(sent[4..].starts_with(&request(sent_as).bytes(&path)[4..]));
        assert!(sent.ends_with(&Message::new().acl("world", "anyone").i32(0)));
        link.answer(&reply_to(&sent, -110));
        assert_eq!(
            link.take_replies().pop().map(Reply::from),
            Reply::failed(-110)
        );
    }
}

#[test]
fn any_other_create_of_an_ancestor_says_whether_it_is_there_and_writes_nothing() {
    let mut owner = Owner::new(1);
    let grants = [
        ("/w/x", true),
        ("/r/x", false),
        ("/zookeeper/quota/w/x", true),
    ];
    owner.rules = Rules::granting("alice", &grants);
    let (mut link, keys) = session_of(&owner);
    let timed = |mode| request(21).raw(&create("/w", "", mode)[8..]).i64(1000);
    for (path, asked) in [
        ("/w", create("/w", "mine", 0)),
        ("/w", create("/w", "", 1)),
        ("/w", timed(5)),
        ("/w", timed(0)),
        ("/r", create("/r", "", 0)),
        ("/zookeeper/quota", create("/zookeeper/quota", "", 0)),
    ] {
        for (found, expected) in [(0, -110), (-101, NO_AUTH)] {
            let sent = link.ask(&asked);
            assert_eq!(sent[4..], exists(&stored_path(&keys, path))[4..]);
            link.answer(&reply_to(&sent, found).stat(0, 0, 0));
            assert_eq!(
                link.take_replies().pop().map(Reply::from),
                Reply::failed(expected)
            );
        }
    }
}

#[test]
fn events_ephemerals_and_quota_listings_show_only_granted_names() {
    let (mut link, keys) = restricted();
    let paths = [
        "/apps/secret",
        "/zookeeper/quota/apps/secret",
        "/apps/bill/own",
    ]
    .map(|path| stored_path(&keys, path));
    paths.iter().for_each(|path| link.answer(&event(path)));
    assert_eq!(link.take_replies(), [event("/apps/bill/own").to_vec()]);

    let reply = link.exchange(&request(103).bytes("/"), &Message::new().list(&paths));
    assert_eq!(reply, Reply::ok(&Message::new().list(&["/apps/bill/own"])));

    let names = ["/apps/secret", "/apps/bill"].map(|path| stored_name(&keys, path));
    let reply = link.exchange(
        &children("/zookeeper/quota/apps"),
        &Message::new().list(&names),
    );
    assert_eq!(reply, Reply::ok(&Message::new().list(&["bill"])));
}

#[test]
fn restored_watches_do_not_encrypt_guessed_names() {
    let (mut link, keys) = restricted();
    let lists = |paths: &[&str]| (0..5).fold(request(105).i64(0), |lists, _| lists.list(paths));
    let sent = link.ask(&lists(&["/apps/guess", "/shared/a"]));
    assert_eq!(sent[4..], lists(&[&stored_path(&keys, "/shared/a")])[4..]);
}

#[test]
fn a_multi_fails_whole_and_a_multi_read_part_by_part() {
    let (mut link, keys) = restricted();
    let allowed = set("/apps/bill", "", -1);
    let multi = request(14)
        .with(&allowed)
        .with(&request(13).bytes("/other").i32(0))
        .with(&allowed)
        .done();
    let expected = Message::new()
        .part(-1, 0)
        .i32(0)
        .part(-1, NO_AUTH)
        .i32(NO_AUTH)
        .part(-1, -2)
        .i32(-2)
        .done();
    assert_eq!(link.exchange(&multi, &[]), Reply::ok(&expected));

    let sent = link.ask(
        &request(22)
            .with(&get("/other"))
            .with(&get("/shared"))
            .done(),
    );
    assert_eq!(
        sent[4..],
        request(22)
            .with(&get(&stored_path(&keys, "/shared")))
            .done()[4..]
    );
    link.answer(
        &reply_to(&sent, 0)
            .part(4, 0)
            .raw(&*value(&stored_data(&keys, "/shared", "open"), 0))
            .done(),
    );
    let expected = Message::new()
        .part(-1, NO_AUTH)
        .i32(NO_AUTH)
        .part(4, 0)
        .raw(&*value(b"open", 0))
        .done();
    assert_eq!(
        link.take_replies().pop().map(Reply::from),
        Reply::ok(&expected)
    );
}

#[test]
fn the_same_subject_under_another_ca_has_no_rights() {
    let mut owner = owner();
    owner.client_cas.push(Ca::new("clients"));
    let mut link = Link::connect_as(
        &Host::of(&owner),
        &owner,
        &owner.client_cas[1].issue("alice"),
    );
    assert_denied(&mut link, &get("/shared"));
}

#[test]
fn a_right_that_is_taken_away_gives_no_later_value_by_any_bundle() {
    let mut owner = owner();
    let (mut stale, _) = session_of(&owner);
    let (mut updated, _) = session_of(&owner);
    let held_back = updated.ask(&get("/shared"));
    owner.rules = Rules::granting("alice", &[("/apps/bill", true)]);
    (owner.serial, owner.epoch) = (2, 2);
    let later = value(&stored_data(&owner.keys(), "/shared", "secret"), 0);

    updated.host.update(&owner);
    updated.answer(&reply_to(&held_back, 0).raw(&*later));
    assert_eq!(
        updated.take_replies().pop().map(Reply::from),
        Reply::failed(NO_AUTH)
    );
    assert_denied(&mut updated, &get("/shared"));

    assert_eq!(stale.exchange(&get("/shared"), &later), None);
    stale.assert_ended("newer epoch");
}
