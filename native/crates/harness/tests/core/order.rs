//! The host swaps, replays, drops, cuts and invents replies.

use crate::session;
use securekeeper_harness::message::*;

#[test]
fn swapped_or_dropped_replies_end_the_session() {
    let (mut link, keys) = session();
    link.ask(&get("/a"));
    let second = link.ask(&get("/b"));
    link.answer(&reply_to(&second, 0).raw(&*value(&stored_data(&keys, "/b", "secret"), 0)));
    link.assert_ended("out of turn");
}

#[test]
fn no_connection_reuses_the_xid_of_a_write_that_an_earlier_one_may_have_on_its_way() {
    let first_xid = || session().0.ask(&get("/a"))[..4].to_vec();
    assert_ne!(first_xid(), first_xid());
}

#[test]
fn a_replayed_reply_ends_the_session() {
    let (mut link, keys) = session();
    let reply =
        reply_to(&link.ask(&get("/a")), 0).raw(&*value(&stored_data(&keys, "/a", "secret"), 0));
    link.answer(&reply);
    assert_eq!(link.take_replies().len(), 1);
    link.ask(&get("/a"));
    link.answer(&reply);
    link.assert_ended("answers no request");
}

#[test]
fn a_reply_without_a_request_ends_the_session() {
    for xid in [1_i32, 0, -2, -4, -8, XID] {
        let (mut link, _) = session();
        link.answer(&reply_to(&xid.to_be_bytes(), 0).raw(&*value(b"forged", 0)));
        link.assert_ended("answers no request");
    }
}

#[test]
fn a_reply_that_is_cut_or_lengthened_ends_the_session() {
    let genuine = value(&stored_data(&session().1, "/a", "secret"), 0);
    let longer = genuine.clone().raw("forged");
    for body in (0..genuine.len())
        .step_by(13)
        .map(|length| &genuine[..length])
        .chain([&longer[..]])
    {
        let (mut link, _) = session();
        assert_eq!(link.exchange(&get("/a"), body), None);
        link.assert_ended("malformed");
    }
}

#[test]
fn an_error_carries_no_body() {
    let (mut link, _) = session();
    let sent = link.ask(&get("/a"));
    link.answer(&reply_to(&sent, -101).raw(&*value(b"forged", 0)));
    assert_eq!(
        link.take_replies().pop().map(Reply::from),
        Reply::failed(-101)
    );
}

#[test]
fn an_ended_session_stays_ended() {
    let (mut link, keys) = session();
    let sent = link.ask(&get("/a"));
    link.answer(b"short");
    link.answer(&reply_to(&sent, 0).raw(&*value(&stored_data(&keys, "/a", "secret"), 0)));
    link.assert_ended("malformed");
}

#[test]
fn an_auth_reply_may_overtake_and_a_refusal_keeps_its_place() {
    let (mut link, _) = session();
    let first = link.ask(&exists("/a"));
    let refused = link.ask(&Message::new().i32(78).i32(999).bytes("secret"));
    let auth = link.ask(
        &Message::new()
            .i32(-4)
            .i32(100)
            .i32(0)
            .bytes("digest")
            .bytes("secret:secret"),
    );
    for reply in [
        reply_to(&auth, 0),
        reply_to(&first, -101),
        reply_to(&refused, 0),
    ] {
        link.answer(&reply);
    }
    let replies: Vec<_> = link
        .take_replies()
        .into_iter()
        .map(Reply::from)
        .map(|reply| (reply.xid, reply.error))
        .collect();
    assert_eq!(replies, [(-4, 0), (XID, -101), (78, -6)]);
}

#[test]
fn unknown_internal_and_malformed_requests_reach_zookeeper_as_pings() {
    let unknown = [-10, -1, 0, 10, 13, 20, 23, 108, i32::MAX]
        .map(|opcode| (request(opcode).bytes("/secret").i32(0), -6));
    let malformed = [
        request(1).bytes("/secret"),
        request(14).with(&get("/secret")).done(),
        request(22).with(&set("/secret", "", 0)).done(),
    ];
    for (request, error) in unknown
        .into_iter()
        .chain(malformed.map(|request| (request, -5)))
    {
        let (mut link, _) = session();
        let sent = link.ask(&request);
        assert_eq!(sent, *Message::new().i32(-2).i32(11));
        link.answer(&reply_to(&sent, 0));
        assert_eq!(
            link.take_replies().pop().map(Reply::from),
            Reply::failed(error)
        );
        assert_eq!(
            link.ended.is_some(),
            error == -6,
            "stock closes after UNIMPLEMENTED"
        );
    }
}

#[test]
fn a_bad_path_is_sent_as_a_stand_in_without_the_clients_text() {
    let (mut link, keys) = session();
    let a = stored_path(&keys, "/a");
    let cases = [
        ("secret", "\u{1}".to_owned()),
        ("/secret\0", "/\0".into()),
        ("/secret\u{1f600}", "/\u{1}".into()),
        ("/a/", format!("{a}/\u{1}")),
        ("/a/..", format!("{a}/\u{1}")),
        ("/secret//secret", "/\u{1}/\u{1}".into()),
    ];
    for (path, stand_in) in cases {
        let sent = link.ask(&set(path, "secret", -1));
        assert_eq!(
            sent[8..],
            *Message::new().bytes(stand_in).i32(-1).i32(-1),
            "{path:?}"
        );
    }
}
