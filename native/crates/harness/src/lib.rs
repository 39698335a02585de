//! Plays the three parties around the trusted core: the owner, a TLS client, and a host that
//! does whatever a test tells it to.

mod ca;
pub mod fuzz;
mod heap;
mod host;
pub mod ledger;
mod link;
pub mod message;
mod owner;
mod sealed;
pub mod zookeeper;

pub use ca::{Ca, Identity, any_policy, critical};
pub use heap::Heap;
pub use host::Host;
pub use link::{Link, Notice};
pub use owner::{NOW, Owner, Rules};
pub use sealed::SealedFile;

/// Every name, value and credential that must stay hidden has this word in it. [`Host`] fails any
/// test in which the enclave returns it.
pub const SECRET: &str = "secret";

pub fn contains(haystack: &[u8], needle: impl AsRef<[u8]>) -> bool {
    let needle = needle.as_ref();
    haystack
        .windows(needle.len())
        .any(|window| window == needle)
}
