//! The trusted core against a hostile host. Besides what each test asserts, the harness fails it
//! if any call returns plaintext to the host.

mod chains;
mod counter;
mod cover;
mod credentials;
mod forgery;
mod hybrid;
mod layers;
mod limits;
mod name_cache;
mod order;
mod padding;
mod pages;
mod paths;
mod policy;
mod policy_model;
mod provisioning;
mod random;
mod sharing;
mod tls;
mod vectors;

use securekeeper_core::format::Keyset;
use securekeeper_harness::{Host, Link, Owner};

/// A connected client of this owner's, named `alice`, and the storage keys.
fn session_of(owner: &Owner) -> (Link, Keyset) {
    (
        Link::connect(&Host::of(owner), owner, "alice"),
        owner.keys(),
    )
}

fn session() -> (Link, Keyset) {
    session_of(&Owner::new(1))
}
