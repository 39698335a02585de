//! Stored format 1, which `docs/formats.md` gives byte by byte.

pub mod credential;
pub mod envelope;
pub mod keyset;
pub mod name;
mod name_cache;
pub mod path;
mod secret;
pub mod sequential;

pub use keyset::Keyset;
pub use name_cache::NameCache;
pub use path::{PlainPath, StoredPath};

/// The first byte of a stored name or payload.
const VERSION: u8 = 1;

/// Stored bytes failed their check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damaged;
