//! Chains of outside CAs. `CompanyCaTest` has the algorithms that rcgen cannot make.

use rcgen::{CertificateParams, DnType, DnValue};
use rustls::version::{TLS12, TLS13};
use securekeeper_harness::{Ca, Host, Identity, Link, Notice, Owner, any_policy, critical};

/// The client's subject, or why it has no session. Both versions must agree.
fn admit(owner: &Owner, identity: &Identity) -> Result<String, String> {
    let [new, old] = [&TLS13, &TLS12].map(|version| {
        let mut link = Link::open(&Host::of(owner), owner, Some(identity), version);
        link.send(b"ruok");
        match &link.notices[..] {
            [Notice::Identity(id)] => Ok(owner.keys().credentials.recover_x509(id).unwrap()),
            _ => Err(link.ended.clone().unwrap()),
        }
    });
    assert_eq!(new, old);
    new
}

#[test]
fn critical_policies_are_taken_anywhere_in_a_chain() {
    let owner = Owner::new(1);
    let upper = owner.client_cas[0].intermediate("upper", any_policy);
    let lower = upper.intermediate("lower", |params| {
        critical(params, &[2, 5, 29, 54], b"\x02\x01\x00")
    });
    let alice = lower.issue_with("alice", any_policy);
    assert_eq!(admit(&owner, &alice).as_deref(), Ok("CN=alice"));
}

#[test]
fn a_certificate_with_critical_policies_is_still_checked_against_its_signature() {
    let owner = Owner::new(1);
    let mut forged = owner.client_cas[0].issue_with("alice", any_policy);
    let mut leaf = forged.chain[0].to_vec();
    let at = leaf.windows(5).position(|text| text == b"alice").unwrap();
    leaf[at] = b'A';
    forged.chain[0] = leaf.into();
    assert!(
        admit(&owner, &forged)
            .unwrap_err()
            .contains("does not verify")
    );
}

#[test]
fn a_refusal_names_the_extension() {
    let owner = Owner::new(1);
    let ca = &owner.client_cas[0];
    let below =
        |edit: &dyn Fn(&mut CertificateParams)| ca.intermediate("middle", edit).issue("alice");
    let constraints =
        |params: &mut CertificateParams| critical(params, &[2, 5, 29, 36], b"\x30\x03\x80\x01\x00");
    let mut bare = below(&|_| {});
    bare.chain.pop();
    let cases = [
        (
            below(&constraints),
            "critical policyConstraints (2.5.29.36)",
        ),
        (
            ca.issue_with("alice", |params| {
                critical(params, &[1, 3, 6, 1, 4, 1, 311, 21, 10], b"\x30\x00")
            }),
            "critical extension (1.3.6.1.4.1.311.21.10)",
        ),
        (
            below(&|params| {
                params.extended_key_usages = vec![rcgen::ExtendedKeyUsagePurpose::ServerAuth]
            }),
            "extendedKeyUsage",
        ),
        (
            below(&|params| params.is_ca = rcgen::IsCa::ExplicitNoCa),
            "basicConstraints",
        ),
        (
            below(&|params| {
                let directory =
                    rcgen::GeneralSubtree::DirectoryName(params.distinguished_name.clone());
                params.name_constraints = Some(rcgen::NameConstraints {
                    permitted_subtrees: vec![directory],
                    excluded_subtrees: vec![],
                });
            }),
            "nameConstraints",
        ),
        (bare, "without its intermediates"),
        (Ca::new("others").issue("alice"), "not from a CA"),
    ];
    for (identity, reason) in cases {
        let refusal = admit(&owner, &identity).unwrap_err();
        assert!(refusal.contains(reason), "{refusal}");
    }
}

#[test]
fn a_subject_can_hold_any_type_of_string() {
    let owner = Owner::new(1);
    let identity = owner.client_cas[0].issue_with("", |params| {
        let value = DnValue::UniversalString("a".try_into().unwrap());
        params.distinguished_name.push(DnType::CommonName, value);
    });
    assert_eq!(admit(&owner, &identity).as_deref(), Ok("CN=#1c0400000061"));
}
