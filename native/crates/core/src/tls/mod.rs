//! TLS, by rustls: the stream, whom the owner trusts, and who a client is.

mod channel;
mod subject;
mod trust;

pub(crate) use channel::Channel;
pub(crate) use trust::{Principal, Trust};
