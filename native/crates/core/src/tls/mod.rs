//! TLS, by rustls: the stream, whom the owner trusts, and who a client is.

mod chain;
mod channel;
mod element;
mod hybrid;
mod records;
mod refusal;
mod signatures;
mod subject;
mod suites;
mod trust;
mod verifier;

pub(crate) use channel::Channel;
pub(crate) use records::ROOM as RECORD_ROOM;
pub(crate) use trust::{Principal, Trust};
