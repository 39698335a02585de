//! Passwords, users and subjects stay in the enclave.

use crate::{session, session_of};
use securekeeper_core::jute::Reader;
use securekeeper_harness::Notice;
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, Link, Owner, contains};

#[test]
fn no_acl_or_auth_shows_its_text_whatever_the_scheme() {
    let (mut link, _) = session();
    for scheme in ["digest", "x509", "ip", "world", "auth", "sasl", "secret"] {
        for id in ["secret:secret", "CN=secret", "secret"] {
            let acl = link.ask(&request(7).bytes("/a").acl(scheme, id).i32(-1));
            let auth = link.ask(&request(100).i32(0).bytes(scheme).bytes(id));
            assert!(!contains(&[acl, auth].concat(), "secret"));
        }
    }
    assert_eq!(opcode_of(&link.ask(&request(102).bytes("secret"))), 11);
}

#[test]
fn auth_entries_are_equal_for_zookeeper_only_if_they_were_for_the_client() {
    let (mut link, _) = session();
    let mut sent = |id| link.ask(&request(7).bytes("/a").acl("auth", id).i32(-1))[4..].to_vec();
    assert_eq!(sent("a"), sent("a"));
    assert_ne!(sent("a"), sent("b"));
    assert_ne!(sent("a"), sent(""));
}

#[test]
fn a_scheme_that_the_owner_opens_passes_but_never_a_mapped_one() {
    let mut owner = Owner::new(1);
    owner.open_schemes = vec!["sasl", "digest"];
    let (mut link, _) = session_of(&owner);
    let token = Message::new().bytes("challenge");
    assert_eq!(
        link.exchange(&request(102).bytes("hello"), &token),
        Reply::ok(&token)
    );
    assert!(contains(
        &link.ask(&request(7).bytes("/a").acl("sasl", "alice").i32(-1)),
        "alice"
    ));
    assert!(!contains(
        &link.ask(&request(100).i32(0).bytes("digest").bytes("alice:password")),
        "alice"
    ));
}

#[test]
fn failed_sasl_has_the_null_token_that_stops_the_java_client() {
    let (mut refused, _) = session();
    let mut owner = Owner::new(1);
    owner.open_schemes = vec!["sasl"];
    let (mut wrong_password, _) = session_of(&owner);
    let null = Message::new().i32(-1);
    for (link, error, body) in [
        (&mut refused, 0, &[][..]),
        (&mut wrong_password, -115, &null),
    ] {
        let sent = link.ask(&request(102).bytes("hello"));
        link.answer(&reply_to(&sent, error).raw(body));
        let expected = Message::new().i32(XID).i64(5).i32(-115).raw(&*null);
        assert_eq!(link.take_replies(), [expected.to_vec()]);
    }
    assert!(
        matches!(&refused.notices[..], [Notice::Advice(text)] if text.contains("sasl.client=false"))
    );
}

#[test]
fn acls_map_back_masked_as_zookeeper_masks_them() {
    let (mut link, keys) = session();
    let stored = keys.credentials.store_digest("secret:hash");
    let masked = format!("{}:x", stored.split(':').next().unwrap());
    let x509 = keys.credentials.store_x509("CN=secret");
    let acl = |scheme, id| Message::new().acl(scheme, id).stat(0, 0, 0);
    let ask = request(6).bytes("/a");
    assert_eq!(
        link.exchange(&ask, &acl("digest", &stored)),
        Reply::ok(&acl("digest", "secret:hash"))
    );
    assert_eq!(
        link.exchange(&ask, &acl("digest", &masked)),
        Reply::ok(&acl("digest", "secret:x"))
    );
    assert_eq!(
        link.exchange(&ask, &acl("x509", &x509)),
        Reply::ok(&acl("x509", "CN=secret"))
    );
    assert_eq!(
        link.exchange(&ask, &acl("digest", &x509[3..])),
        Reply::failed(DATA_INCONSISTENCY)
    );
}

#[test]
fn a_session_password_works_for_its_principal_alone() {
    let mut owner = Owner::new(1);
    owner
        .client_cas
        .push(securekeeper_harness::Ca::new("outside"));
    let host = Host::of(&owner);
    let open = |ca: usize, name| {
        Link::open(
            &host,
            &owner,
            Some(&owner.client_cas[ca].issue(name)),
            &rustls::version::TLS13,
        )
    };
    let password_in = |frame: &[u8], at| *Reader::new(&frame[at..]).fixed::<16>().unwrap();

    let mut first = open(0, "alice");
    first.ask(&connect(0, [0; 16]));
    first.answer(&connected(9, [5; 16]));
    let held = password_in(&first.take_replies()[0], 16);

    let resumes =
        |ca, name, password| password_in(&open(ca, name).ask(&connect(9, password)), 24) == [5; 16];
    assert!(resumes(0, "alice", held));
    assert!(!resumes(0, "bob", held));
    assert!(!resumes(1, "alice", held));
    assert!(
        !resumes(0, "bob", [5; 16]),
        "ZooKeeper's own password can be computed from the id"
    );
}
