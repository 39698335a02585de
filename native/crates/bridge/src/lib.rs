//! The native side of `org.securekeeper.enclave.Bridge`. It moves buffers and reads none of them.

#![deny(clippy::undocumented_unsafe_blocks)]

mod exports;
mod instance;
mod java;
mod link;
mod quote;
mod runtime;
mod signals;
