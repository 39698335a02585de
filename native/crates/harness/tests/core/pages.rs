//! The clients' rules stay with the host, which can neither drop nor swap one.

use securekeeper_core::{Fault, op};
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, Link, Notice, Owner, Rules, SealedFile, contains};

/// Each of these clients may write its own subtree.
fn owner_of(clients: usize) -> Owner {
    let mut owner = Owner::new(1);
    owner.rules.restricted = true;
    owner.rules.grants = (0..clients)
        .map(|n| (format!("secret{n}"), format!("/secret/{n}"), true))
        .collect();
    owner
}

/// A client that has sent its connect request, and the number that the enclave asks for.
fn waiting(host: &Host, owner: &Owner, name: &str) -> (Link, u32) {
    let identity = owner.client_cas[0].issue(name);
    let mut link = Link::open(host, owner, Some(&identity), &rustls::version::TLS13);
    link.gives_pages = false;
    link.send(&Message::new().bytes(&*connect(0, [0; 16])));
    let Some(&Notice::WantsPage(number)) = link.notices.last() else {
        panic!("{:?}", link.notices)
    };
    (link, number)
}

#[test]
fn an_enclave_holds_only_the_rules_of_its_client() {
    let [few, many] = [1, 49_000].map(|clients| {
        let owner = owner_of(clients);
        let host = Host::of(&owner);
        let mut link = Link::connect(&host, &owner, "secret0");
        assert_eq!(opcode_of(&link.ask(&get("/secret/0"))), 4);
        assert_eq!(opcode_of(&link.ask(&get("/secret/1"))), 11);
        host.heap.get().peak
    });
    assert!(many - few < 1024, "{few} bytes, then {many}");
}

#[test]
fn a_clients_connections_share_its_rules() {
    let mut owner = owner_of(5_000);
    owner
        .rules
        .grants
        .iter_mut()
        .for_each(|grant| grant.0 = "alice".into());
    let host = Host::of(&owner);
    let _first = Link::connect(&host, &owner, "alice");
    let one = host.heap.get().now;
    let mut second = Link::connect(&host, &owner, "alice");
    assert_eq!(opcode_of(&second.ask(&get("/secret/4999"))), 4);
    assert!(host.heap.get().now - one < one / 10);
    assert_eq!(
        opcode_of(&Link::connect(&host, &owner, "bob").ask(&get("/secret/0"))),
        11
    );
}

#[test]
fn no_page_but_the_right_one_is_taken_and_nothing_passes_without_it() {
    let owner = owner_of(8);
    let (host, other_file) = (Host::of(&owner), SealedFile::parse(&Host::seal(&owner)));
    let file = host.file.borrow().clone();
    for name in ["secret3", "unnamed"] {
        let (mut link, number) = waiting(&host, &owner, name);
        let right = file.page(number);
        let others = file.pages.values().chain(other_file.pages.values());
        let mut wrong: Vec<_> = others.filter(|page| *page != right).cloned().collect();
        // Each of them under the number that is asked for, and the right one changed anywhere.
        wrong.extend(
            wrong
                .clone()
                .iter()
                .map(|page| [&number.to_be_bytes(), &page[4..]].concat()),
        );
        for at in 0..right.len() {
            wrong.push(right.to_vec());
            wrong.last_mut().unwrap()[at] ^= 1;
        }
        for page in wrong {
            assert!(matches!(
                link.give_page(&page),
                Err(Fault::Seal | Fault::Malformed)
            ));
        }
        link.pump(&[], &[]);
        assert_eq!(link.to_server, []);
        link.give_page(right).unwrap();
        link.pump(&[], &[]);
        assert_eq!(link.take_requests().len(), 1);
    }
}

#[test]
fn a_page_of_an_old_bundle_gives_nothing_under_the_new_one() {
    let mut owner = owner_of(1);
    let host = Host::of(&owner);
    let (mut link, number) = waiting(&host, &owner, "secret0");
    let old = host.file.borrow().page(number).to_vec();
    owner.rules = Rules::granting("secret0", &[]);
    host.update(&owner);
    // It comes too late for the first question, and is wrong for the second.
    assert_eq!(link.give_page(&old), Ok(()));
    link.pump(&[], &[]);
    assert_eq!(link.give_page(&old), Err(Fault::Seal));
    assert_eq!(link.to_server, []);
}

#[test]
fn what_a_client_sends_before_it_closes_outlasts_the_wait_for_its_page() {
    let mut owner = owner_of(1);
    let host = Host::of(&owner);
    let mut link = Link::connect(&host, &owner, "secret0");
    owner.serial += 1;
    host.update(&owner);
    let mut wire = link.encrypt(&Message::new().bytes(&*set("/secret/0", "", -1)));
    link.tls.send_close_notify();
    wire.extend(link.encrypt(&[]));
    link.pump(&wire, &[]);
    assert_eq!(
        (link.take_requests().len(), link.ended.as_deref()),
        (1, Some(""))
    );
}

#[test]
fn pages_show_no_rule_and_are_checked_with_a_whole_file() {
    let mut file = Host::seal(&owner_of(3));
    assert!(!contains(&file, "secret"));
    *file.last_mut().unwrap() ^= 1;
    assert_eq!(Host::blank().call(op::LOAD, &file), Err(Fault::Seal));
}
