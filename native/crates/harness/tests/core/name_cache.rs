//! A name that a session has seen before gets no more trust than a new one.

use crate::{session, session_of};
use securekeeper_harness::message::*;
use securekeeper_harness::{Owner, Rules};

#[test]
fn a_name_that_was_listed_is_still_refused_under_another_parent() {
    let (mut link, keys) = session();
    let listing = Message::new().list(&[stored_name(&keys, "/a/secret")]);
    let (shown, empty) = (Message::new().list(&["secret"]), Message::new().i32(0));
    for (parent, expected) in [("/a", &shown), ("/b", &empty), ("/a", &shown)] {
        assert_eq!(
            link.exchange(&children(parent), &listing),
            Reply::ok(expected)
        );
    }
}

#[test]
fn a_name_that_the_policy_hides_stays_hidden_when_listed_again() {
    let mut owner = Owner::new(1);
    owner.rules = Rules::granting("alice", &[("/apps/open", false)]);
    let (mut link, keys) = session_of(&owner);
    let stored = ["/apps/secret", "/apps/open"].map(|path| stored_name(&keys, path));
    for _ in 0..2 {
        assert_eq!(
            link.exchange(&children("/apps"), &Message::new().list(&stored)),
            Reply::ok(&Message::new().list(&["open"]))
        );
    }
}

#[test]
fn listings_and_names_that_outgrow_the_cache_are_whole() {
    let (mut link, keys) = session();
    let mut names: Vec<_> = (0..3000).map(|number| format!("n{number}")).collect();
    names.insert(1500, "long".repeat(50_000));
    for parent in ["/", "/a/", "/"].repeat(3) {
        let stored: Vec<_> = names
            .iter()
            .map(|name| stored_name(&keys, &format!("{parent}{name}")))
            .collect();
        let asked = children(if parent == "/" { "/" } else { "/a" });
        assert!(
            link.exchange(&asked, &Message::new().list(&stored))
                == Reply::ok(&Message::new().list(&names))
        );
    }
}
