//! SecureKeeper's trusted core. It does no I/O: the host hands it bytes and gets bytes back.
//!
//! A good order of reading:
//!
//! 1. `enclave`: every call that the host can make.
//! 2. `provision`, `bundle`, `sealed` and `pages`: how keys and rules arrive and are kept.
//! 3. `sessions`, `session` and `tls`: the clients' connections.
//! 4. `protocol`: what happens to each request and reply, starting from the table in `opcode`.
//! 5. [`format`]: what the host stores. [`policy`]: who may see it. `trail`: who did.
//! 6. [`ledger`]: how a reply is known to be true, and not only authentic.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod buffer;
mod bundle;
mod enclave;
mod fault;
pub mod format;
pub mod jute;
pub mod ledger;
mod notice;
mod pages;
mod platform;
pub mod policy;
mod protocol;
mod provision;
mod random;
mod sealed;
mod session;
mod sessions;
mod tls;
mod trail;

pub use enclave::{Enclave, max_input, op};
pub use fault::Fault;
pub use platform::{Platform, ProofKind};
