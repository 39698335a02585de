//! Grants and sealed files that the enclave must refuse.

use securekeeper_core::{Fault, op};
use securekeeper_harness::message::{Message, stored_name};
use securekeeper_harness::{Host, Owner, SealedFile};

/// Attests to `owner`, and installs what `answer` makes of the evidence.
fn install(host: &Host, owner: &Owner, answer: impl FnOnce(&[u8]) -> Vec<u8>) -> Result<(), Fault> {
    host.call(op::INSTALL, &answer(&host.attest(owner)))
        .map(drop)
}

#[test]
fn a_grant_of_another_owner_is_refused() {
    let (owner, other) = (Owner::new(1), Owner::new(2));
    assert_eq!(
        install(&Host::blank(), &owner, |evidence| other.grant(evidence)),
        Err(Fault::Signature)
    );
}

#[test]
fn a_grant_for_another_enclave_or_an_earlier_attestation_is_refused() {
    let (owner, host) = (Owner::new(1), Host::blank());
    for grant in [
        owner.grant(&Host::blank().attest(&owner)),
        owner.grant(&host.attest(&owner)),
    ] {
        assert_eq!(install(&host, &owner, |_| grant), Err(Fault::Signature));
    }
}

#[test]
fn no_altered_grant_installs_and_the_genuine_one_installs_once() {
    let (owner, host) = (Owner::new(1), Host::blank());
    let grant = owner.grant(&host.attest(&owner));
    for at in 0..grant.len() {
        let mut altered = grant.clone();
        altered[at] ^= 1;
        assert!(
            matches!(
                host.call(op::INSTALL, &altered),
                Err(Fault::Signature | Fault::Malformed)
            ),
            "byte {at}"
        );
    }
    host.call(op::INSTALL, &grant).unwrap();
    assert_eq!(host.call(op::INSTALL, &grant), Err(Fault::Order));
}

#[test]
fn a_certificate_for_another_key_is_refused() {
    let owner = Owner::new(1);
    let bundle = owner.bundle(&Host::blank().attest(&owner));
    assert_eq!(
        install(&Host::blank(), &owner, |evidence| owner
            .grant_of(evidence, &bundle)),
        Err(Fault::Bundle)
    );
}

#[test]
fn a_bundle_of_an_unknown_format_or_setting_is_refused() {
    let owner = Owner::new(1);
    for (start, outcome) in [
        (Message::new().i32(4).i32(0), Ok(())),
        (Message::new().i32(4).i32(2), Err(Fault::Bundle)),
        (Message::new().i32(3).i32(0), Err(Fault::Bundle)),
        (Message::new().i32(5).i32(0), Err(Fault::Bundle)),
    ] {
        let grant =
            |evidence: &[u8]| owner.grant_of(evidence, &start.raw(&owner.bundle(evidence)[8..]));
        assert_eq!(install(&Host::blank(), &owner, grant), outcome);
    }
}

#[test]
fn an_enclave_keeps_to_its_owner_and_cluster() {
    let (mut same_owner, mut same_cluster) = (Owner::new(1), Owner::new(2));
    std::mem::swap(&mut same_owner.cluster_id, &mut same_cluster.cluster_id);
    let host = Host::of(&Owner::new(1));
    for other in [same_owner, same_cluster] {
        assert_eq!(
            host.call(op::LOAD, &Host::seal(&other)),
            Err(Fault::Foreign)
        );
        assert_eq!(
            install(&host, &other, |evidence| other.grant(evidence)),
            Err(Fault::Foreign)
        );
    }
}

#[test]
fn an_enclave_never_goes_back_to_an_older_bundle() {
    let mut owner = Owner::new(1);
    owner.serial = 5;
    let (host, issued) = (Host::of(&owner), owner.issued);
    for older in [(4, issued + 60), (5, issued - 1)] {
        (owner.serial, owner.issued) = older;
        assert_eq!(host.call(op::LOAD, &Host::seal(&owner)), Err(Fault::Stale));
        assert_eq!(
            install(&host, &owner, |evidence| owner.grant(evidence)),
            Err(Fault::Stale)
        );
    }
    (owner.serial, owner.issued) = (5, issued + 1);
    assert_eq!(
        install(&host, &owner, |evidence| owner.grant(evidence)),
        Ok(())
    );
}

#[test]
fn no_edited_cut_or_foreign_sealed_file_loads() {
    let sealed = Host::seal(&Owner::new(1));
    let host = Host::blank();
    let head = SealedFile::parse(&sealed).head.len();
    for at in 0..sealed.len() {
        let mut edited = sealed.clone();
        edited[at] ^= 1;
        assert_eq!(host.call(op::LOAD, &edited), Err(Fault::Seal));
        if at != head {
            assert_eq!(host.call(op::LOAD, &sealed[..at]), Err(Fault::Seal));
        }
    }
    assert_eq!(
        Host::measuring([8; 32]).call(op::LOAD, &sealed),
        Err(Fault::Seal)
    );
    assert!(host.call(op::LOAD, &sealed).is_ok());
}

#[test]
fn loading_reports_the_bundle() {
    let mut owner = Owner::new(1);
    (owner.serial, owner.epoch) = (3, 2);
    let expected = Message::new()
        .bytes(owner.cluster_id)
        .bytes(owner.public_key())
        .i64(3)
        .i64(owner.issued)
        .i64(owner.not_after);
    let expected = expected.i32(2).i32(2).i32(1).i32(2).i32(0);
    assert_eq!(
        Host::blank().call(op::LOAD, &Host::seal(&owner)),
        Ok(expected.to_vec())
    );
}

#[test]
fn only_the_clusters_own_names_are_recognized() {
    let owner = Owner::new(1);
    let recognizes = |name: &str| {
        Host::of(&owner)
            .call(op::RECOGNIZE, name.as_bytes())
            .unwrap()
            == [0, 0, 0, 1]
    };
    assert!(recognizes(&stored_name(&owner.keys(), "/secret")));
    assert!(!recognizes(&stored_name(&Owner::new(2).keys(), "/secret")));
    assert!(!recognizes("plain") && !recognizes("zookeeper"));
}
