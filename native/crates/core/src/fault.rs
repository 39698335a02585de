//! The two ways to fail: a call is refused, or one session ends. Neither can carry user data.

use crate::jute::Malformed;
use core::fmt;
use der::asn1::ObjectIdentifier;

/// Why the enclave refused a call. The numbers are part of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Fault {
    Malformed = -1,
    Order = -2,
    Role = -3,
    Signature = -4,
    Foreign = -5,
    Stale = -6,
    Seal = -7,
    Bundle = -8,
    Expired = -9,
    Full = -10,
    Pending = -11,
    Epoch = -12,
    Platform = -13,
    /// For the boundary around the core: an earlier call panicked.
    Dead = -100,
    /// For the boundary around the core: a bad pointer, or a second thread.
    Boundary = -101,
}

impl From<Malformed> for Fault {
    fn from(_: Malformed) -> Self {
        Self::Malformed
    }
}

/// Why a session ends, by whose doing. The host logs the sentence, so it is a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Orderly,
    Client(&'static str),
    Host(&'static str),
    Owner(&'static str),
    /// What the enclave lacks for the client's certificates, by its name and its OID.
    Unsupported(&'static str, ObjectIdentifier),
}

impl fmt::Display for End {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Orderly => Ok(()),
            Self::Client(reason) | Self::Host(reason) | Self::Owner(reason) => {
                out.write_str(reason)
            }
            Self::Unsupported(name, oid) => write!(
                out,
                "the client's chain uses {name} ({oid}), which the enclave does not support; issue it again without"
            ),
        }
    }
}
