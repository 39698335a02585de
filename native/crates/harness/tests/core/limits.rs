//! Sizes, depths and counts: what is at a limit works, and what is past it is refused at once.

use crate::session;
use securekeeper_core::{Fault, op};
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, Link, NOW, Owner, contains};

#[test]
fn the_largest_frame_passes_and_a_longer_one_is_refused_on_its_length() {
    let (mut link, _) = session();
    let data = vec![7; Link::MAX_FRAME as usize - set("/a", "", 0).len()];
    assert_eq!(
        data_of(&link.ask(&set("/a", &data, 0))).len(),
        data.len() + 77
    );
    for length in [Link::MAX_FRAME + 1, i32::MAX, -1] {
        let (mut link, _) = session();
        link.send(&length.to_be_bytes());
        link.assert_ended("longer than jute.maxbuffer");
    }
}

#[test]
fn an_enormous_reply_is_refused_on_its_length() {
    let (mut link, _) = session();
    link.pump(&[], &(24 * Link::MAX_FRAME + 1).to_be_bytes());
    link.assert_ended("longer than 24 times");
}

#[test]
fn a_path_has_at_most_1024_levels() {
    let (mut link, _) = session();
    assert!(!contains(&link.ask(&exists(&"/a".repeat(1024))), "/\u{1}"));
    assert!(contains(&link.ask(&exists(&"/a".repeat(1025))), "/\u{1}"));
}

#[test]
fn requests_past_the_pending_limit_wait_for_replies() {
    let (mut link, _) = session();
    link.send(&Message::new().bytes(&*exists("/a")).repeat(2050));
    let sent = link.take_requests();
    assert_eq!((sent.len(), link.paused), (2048, true));
    link.answer(&reply_to(&sent[0], -101));
    assert_eq!((link.take_requests().len(), link.paused), (1, true));
    link.answer(&reply_to(&sent[1], -101));
    assert_eq!((link.take_requests().len(), link.paused), (1, false));
}

#[test]
fn a_host_that_ignores_the_pause_cannot_fill_the_heap() {
    let (mut link, _) = session();
    link.send(
        &Message::new()
            .bytes(&*set("/a", [0; 60_000], 0))
            .repeat(140),
    );
    link.assert_ended("too far ahead");
}

#[test]
fn an_enclave_holds_4096_sessions() {
    let host = Host::of(&Owner::new(1));
    let open = || host.call(op::OPEN, &Message::new().i64(NOW).i32(1024).i32(0));
    let sessions: Vec<_> = (0..4096).map(|_| open().unwrap()).collect();
    assert_eq!(open(), Err(Fault::Full));
    host.call(op::CLOSE, &sessions[0]).unwrap();
    assert!(!sessions.contains(&open().unwrap()));
}

#[test]
fn calls_that_are_too_long_unknown_or_out_of_order_are_refused() {
    let pump = Message::new().i32(1).i32(0).i64(NOW).bytes("");
    let blank = Host::blank();
    assert_eq!(
        blank.call(op::OPEN, &Message::new().i64(NOW).i32(1024).i32(0)),
        Err(Fault::Order)
    );
    assert_eq!(blank.call(op::PUMP, &pump), Err(Fault::Order));
    for operation in [
        op::INSTALL,
        op::NUMBER,
        op::RECOGNIZE,
        op::CLOSE,
        op::DISMISS,
        op::RULES,
    ] {
        assert_eq!(blank.call(operation, &[0; 4]), Err(Fault::Order));
    }
    assert_eq!(blank.call(op::PUMP_MANY + 1, &[]), Err(Fault::Malformed));

    let (link, _) = session();
    assert_eq!(
        link.host
            .call(op::PUMP, &pump.clone().raw(vec![0; 512 << 10])),
        Err(Fault::Malformed)
    );
    link.host
        .call(op::CLOSE, &link.session.to_be_bytes())
        .unwrap();
    assert_eq!(link.host.call(op::PUMP, &pump), Err(Fault::Order));
}
