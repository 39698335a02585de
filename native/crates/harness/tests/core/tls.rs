//! Who gets a session, and what the host can do to the stream.

use crate::session;
use rcgen::{DistinguishedName, DnType, DnValue};
use rustls::HandshakeKind;
use rustls::crypto::ring::kx_group::{SECP256R1, SECP384R1, X25519};
use rustls::version::{TLS12, TLS13};
use securekeeper_core::{Fault, op};
use securekeeper_harness::message::*;
use securekeeper_harness::{Ca, Host, Identity, Link, NOW, Notice, Owner};

fn assert_no_session(owner: &Owner, identity: Option<&Identity>, reason: &str) {
    for version in [&TLS13, &TLS12] {
        let mut link = Link::open(&Host::of(owner), owner, identity, version);
        link.send(&Message::new().bytes(&*connect(0, [0; 16])));
        link.assert_ended(reason);
        assert_eq!((&link.to_server[..], &link.notices[..]), (&[][..], &[][..]));
    }
}

#[test]
fn both_versions_work_one_byte_at_a_time() {
    let owner = Owner::new(1);
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("secret"));
    for version in [&TLS13, &TLS12] {
        let mut link = Link::open(&host, &owner, Some(&identity), version);
        link.send_in_pieces(
            &Message::new()
                .bytes(&*connect(0, [0; 16]))
                .bytes(&*exists("/secret")),
            1,
        );
        assert_eq!(link.take_requests(), [connect(0, [0; 16]).to_vec()]);
        assert_eq!(
            link.notices,
            [Notice::Identity(
                owner.keys().credentials.store_x509("CN=secret")
            )]
        );
        Message::new()
            .bytes(&*connected(1, [1; 16]))
            .chunks(1)
            .for_each(|byte| link.pump(&[], byte));
        assert_eq!(
            (link.take_replies().len(), link.take_requests().len()),
            (1, 1)
        );
    }
}

#[test]
fn the_usual_key_shares_cost_no_round_trip_and_p384_alone_still_works() {
    let owner = Owner::new(1);
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("alice"));
    // The client sends a share for its first group.
    for groups in [
        &[X25519, SECP256R1, SECP384R1][..],
        &[SECP256R1, SECP384R1],
        &[SECP384R1],
    ] {
        for version in [&TLS13, &TLS12] {
            let mut link = Link::open_with(&host, &owner, Some(&identity), version, |client| {
                client.kx_groups = groups.into();
            });
            link.send_in_pieces(b"ruok", 100);
            assert_eq!(link.to_server, b"ruok");
            assert_eq!(link.tls.handshake_kind(), Some(HandshakeKind::Full));
        }
    }
}

#[test]
fn an_owner_who_requires_tls_13_ends_and_refuses_tls_12() {
    let mut owner = Owner::new(1);
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("alice"));
    let open = |owner: &Owner, version| Link::open(&host, owner, Some(&identity), version);
    let [mut talking, mut begun, mut modern] =
        [&TLS12, &TLS12, &TLS13].map(|version| open(&owner, version));
    talking.send(b"ruok");
    owner.tls13_only = true;
    host.update(&owner);

    talking.pump(&[], b"imok");
    let mut late = open(&owner, &TLS12);
    for link in [&mut begun, &mut late, &mut modern] {
        link.send(b"ruok");
    }
    for link in [&talking, &begun, &late] {
        link.assert_ended("no TLS 1.3: the owner requires it");
    }
    assert_eq!(modern.to_server, b"ruok");
    // The late one is told before it shows its certificate in the clear.
    assert_eq!(late.take_records(), [2]);
}

#[test]
#[ignore = "takes about a minute"]
fn a_connection_outlasts_two_to_the_24_replies() {
    let owner = Owner::new(1);
    let (host, identity) = (Host::of(&owner), owner.client_cas[0].issue("alice"));
    host.watches_for_leaks.set(false);
    let events = Message::new().bytes(&*event("/")).repeat(256);
    for version in [&TLS12, &TLS13] {
        let mut link = Link::open(&host, &owner, Some(&identity), version);
        link.ask(&connect(0, [0; 16]));
        link.answer(&connected(1, [1; 16]));
        for _ in 0..=1 << 16 {
            link.to_client.clear();
            link.carried.clear();
            link.contents.clear();
            link.pump(&[], &events);
            assert!(link.to_client == events, "{:?}", link.ended);
        }
    }
}

#[test]
fn a_client_needs_a_valid_certificate_from_a_trusted_ca() {
    let owner = Owner::new(1);
    assert_no_session(&owner, None, "no certificate");
    assert_no_session(
        &owner,
        Some(&Ca::new("clients").issue("alice")),
        "not from a CA",
    );
    assert_no_session(
        &owner,
        Some(&owner.server_ca.issue("alice")),
        "not from a CA",
    );
    let ended = owner.client_cas[0].issue_with("alice", |params| {
        params.not_after = rcgen::date_time_ymd(2020, 1, 1)
    });
    assert_no_session(&owner, Some(&ended), "has ended");
}

#[test]
fn a_ca_admits_nobody_from_the_moment_that_it_ends() {
    let mut owner = Owner::new(1);
    let end = rcgen::date_time_ymd(1970, 1, 1) + std::time::Duration::from_secs(NOW as u64 + 9);
    let ending = Ca::new("root").intermediate("ending", |params| params.not_after = end);
    let identity = ending.issue("alice");
    owner.client_cas.push(ending);
    let host = Host::of(&owner);
    Link::connect_as(&host, &owner, &identity);
    let mut late = Link::open(&host, &owner, Some(&identity), &TLS13);
    late.now = NOW + 10;
    late.send(&Message::new().bytes(&*connect(0, [0; 16])));
    late.assert_ended("its CA has ended");
}

#[test]
fn a_refused_client_is_told_by_an_alert() {
    let owner = Owner::new(1);
    let mut link = Link::open(&Host::of(&owner), &owner, None, &TLS13);
    link.send(b"ruok");
    assert_eq!(
        link.tls_error,
        Some(rustls::Error::AlertReceived(
            rustls::AlertDescription::CertificateRequired
        ))
    );
}

#[test]
fn revocation_refuses_new_connections_and_ends_open_ones() {
    for revocation in [(1, vec![0, 0x80]), (2, b"CN=alice".to_vec())] {
        let mut owner = Owner::new(1);
        let identity = owner.client_cas[0]
            .issue_with("alice", |params| params.serial_number = Some(0x80.into()));
        let host = Host::of(&owner);
        let (mut open, mut other) = (
            Link::connect_as(&host, &owner, &identity),
            Link::connect(&host, &owner, "bob"),
        );
        let sent = open.ask(&get("/a"));
        owner.revoked.push(revocation);
        host.update(&owner);

        open.answer(
            &reply_to(&sent, 0).raw(&*value(&stored_data(&owner.keys(), "/a", "secret"), 0)),
        );
        open.assert_ended("revoked");
        assert_no_session(&owner, Some(&identity), "revoked");
        assert_eq!(opcode_of(&other.ask(&get("/a"))), 4);
    }
}

#[test]
fn a_handshake_begun_under_an_old_bundle_is_judged_by_the_new_one() {
    let mut owner = Owner::new(1);
    let host = Host::of(&owner);
    let mut link = Link::open(
        &host,
        &owner,
        Some(&owner.client_cas[0].issue("alice")),
        &TLS13,
    );
    owner.client_cas = vec![Ca::new("others")];
    host.update(&owner);
    link.send(&Message::new().bytes(&*connect(0, [0; 16])));
    link.assert_ended("no longer trusted");
    assert_eq!(link.to_server, []);
}

#[test]
fn an_ended_certificate_serves_nobody() {
    let (mut link, _) = session();
    link.now = NOW + 3601;
    link.send(&Message::new().bytes(&*get("/a")));
    link.assert_ended("replica's certificate has ended");
    assert_eq!(
        link.host
            .call(op::OPEN, &Message::new().i64(link.now).i32(1024).i32(0)),
        Err(Fault::Expired)
    );
}

#[test]
fn the_host_cannot_turn_the_clock_back_past_the_bundle() {
    let owner = Owner::new(1);
    let ended = owner.client_cas[0].issue_with("alice", |params| {
        params.not_after = rcgen::date_time_ymd(2020, 1, 1)
    });
    let mut link = Link::open(&Host::of(&owner), &owner, Some(&ended), &TLS13);
    link.now = 1_500_000_000;
    link.send(b"ruok");
    link.assert_ended("has ended");
}

#[test]
fn the_host_cannot_replay_or_change_the_clients_records() {
    for replay in [true, false] {
        let (mut link, _) = session();
        let mut record = link.encrypt(&Message::new().bytes(&*set("/a", "secret", -1)));
        if replay {
            link.pump(&record, &[]);
            assert_eq!(link.take_requests().len(), 1);
        } else {
            record[20] ^= 1;
        }
        link.pump(&record, &[]);
        link.assert_ended("not valid TLS");
        assert_eq!(link.to_server, []);
    }
}

#[test]
fn the_host_cannot_speak_first() {
    let owner = Owner::new(1);
    let mut link = Link::open(
        &Host::of(&owner),
        &owner,
        Some(&owner.client_cas[0].issue("alice")),
        &TLS13,
    );
    link.answer(&connected(1, [1; 16]));
    link.assert_ended("before the handshake");
}

#[test]
fn each_reply_ends_its_record() {
    let (mut link, keys) = session();
    link.carried.clear();
    link.pump(
        &[],
        &Message::new()
            .bytes(&*event(&stored_path(&keys, "/a")))
            .repeat(3),
    );
    // A TLS 1.3 record has a header of 5 bytes, a content type and a tag of 16.
    assert_eq!(link.carried.len(), link.to_client.len() + 3 * 22);
}

#[test]
fn a_four_letter_word_passes_and_nothing_after_it() {
    let owner = Owner::new(1);
    let mut link = Link::open(
        &Host::of(&owner),
        &owner,
        Some(&owner.client_cas[0].issue("alice")),
        &TLS13,
    );
    link.send(b"ruok secret");
    link.pump(&[], b"imok");
    assert_eq!(
        (&link.to_server[..], &link.to_client[..]),
        (&b"ruok"[..], &b"imok"[..])
    );
}

#[test]
fn a_subject_is_spelt_as_java_spells_it() {
    let owner = Owner::new(1);
    let mut name = DistinguishedName::new();
    name.push(DnType::CountryName, "DE");
    name.push(DnType::OrganizationName, " A, \"B\" + C=D ");
    name.push(
        DnType::CustomDnType(vec![1, 2, 840, 113_549, 1, 9, 1]),
        DnValue::Ia5String("a@b".try_into().unwrap()),
    );
    name.push(
        DnType::CommonName,
        DnValue::BmpString("grüße".try_into().unwrap()),
    );
    let identity = owner.client_cas[0].issue_with("", |params| params.distinguished_name = name);
    let mut link = Link::open(&Host::of(&owner), &owner, Some(&identity), &TLS13);
    link.send(b"ruok");
    let [Notice::Identity(mapped)] = &link.notices[..] else {
        panic!("{:?}", link.ended)
    };
    let expected = r#"CN=grüße,1.2.840.113549.1.9.1=#1603614062,O=\ A\, \"B\" \+ C\=D\ ,C=DE"#;
    assert_eq!(
        owner.keys().credentials.recover_x509(mapped).unwrap(),
        expected
    );
}
