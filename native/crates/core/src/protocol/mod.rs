//! ZooKeeper's client protocol, translated in both directions. Every message is parsed and
//! written anew, so nothing passes through by default. Each file uses only those listed before it.
//!
//! 1. `opcode`: the table of what happens to each call.
//! 2. `acl`, `target`, `step`, `answer` and `result`: a call on one path, there and back.
//! 3. `expected`, `multi`, `event` and `connect`: the other messages.
//! 4. `vetting`: what the ledger adds. `pending`: the requests on their way.
//! 5. `request`, `cover`, `reply` and `conversation`: whole frames, and their order.

mod acl;
mod ancestor;
mod answer;
mod connect;
mod conversation;
mod cover;
mod event;
mod expected;
mod multi;
mod opcode;
mod pending;
mod reply;
mod request;
mod result;
mod step;
mod target;
mod vetting;

pub(crate) use conversation::Conversation;

use crate::bundle::Bundle;
use crate::fault::End;
use crate::format::{NameCache, PlainPath};
use crate::jute::Malformed;
use crate::notice::Notices;
use crate::policy::Rights;
use crate::tls::{Principal, RECORD_ROOM};
use crate::trail::Accesses;
use alloc::vec::Vec;
use target::{Denied, Kind};
use zeroize::Zeroizing;

/// ZooKeeper's error codes.
mod code {
    pub(super) use crate::ledger::code::*;
    pub(super) const OK: i32 = 0;
    pub(super) const RUNTIME_INCONSISTENCY: i32 = -2;
    pub(super) const DATA_INCONSISTENCY: i32 = -3;
    pub(super) const MARSHALLING_ERROR: i32 = -5;
    pub(super) const UNIMPLEMENTED: i32 = -6;
    pub(super) const OPERATION_TIMEOUT: i32 = -7;
    pub(super) const BAD_ARGUMENTS: i32 = -8;
    pub(super) const NO_AUTH: i32 = -102;
    pub(super) const AUTH_FAILED: i32 = -115;
    pub(super) const NO_WATCHER: i32 = -121;
}

/// The xids with a meaning of their own.
mod xid {
    pub(super) const EVENT: i32 = -1;
    pub(super) const PING: i32 = -2;
    pub(super) const AUTH: i32 = -4;
    /// The host's own: the voucher ahead of this frame is about a pulse.
    pub(super) const PULSE: i32 = -10;

    /// Where a connection starts to count. ZooKeeper matches a commit to a request by session and
    /// xid, and the session's last connection may still have a write on its way.
    pub(super) fn fresh() -> i32 {
        (i32::from_be_bytes(crate::random::random()) & i32::MAX).max(1)
    }
}

/// One call takes no further request once it has this much for ZooKeeper. The replies to what it
/// did take bring the next call.
const MAX_BATCH: usize = 1 << 20;

/// What one call's messages are translated under.
pub(crate) struct Context<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) principal: &'a Principal,
    pub(crate) rights: &'a Rights,
    pub(crate) name_cache: &'a mut NameCache,
    /// The longest frame from the client, and the longest to or from ZooKeeper.
    pub(crate) max_frame: usize,
    pub(crate) max_stored_frame: usize,
    /// The most parts that the client may put into one `multiRead`.
    pub(crate) max_reads: usize,
    pub(crate) notices: &'a mut Notices,
    /// Room for one decrypted payload.
    pub(crate) payload: &'a mut Vec<u8>,
    pub(crate) accesses: &'a mut Accesses,
    pub(crate) writer: u32,
    /// Only the records of TLS 1.3 have room for padding.
    pub(crate) can_pad: bool,
}

impl Context<'_> {
    /// Adds to the audit trail, if the owner has asked for that here.
    fn record(&mut self, opcode: i32, result: i32, path: &PlainPath, kind: &Kind) {
        if self.bundle.policy.audits(path.as_str()) {
            let shown = match kind {
                Kind::Sequential(prefix) => prefix.text(),
                Kind::Node | Kind::Bad => path.as_str(),
            };
            let shown = match result {
                code::NO_AUTH => Accesses::cut(shown),
                _ => shown,
            };
            self.accesses.add(opcode, result, shown);
        }
    }

    fn deny(&mut self, opcode: i32, denied: &Denied) {
        self.record(opcode, code::NO_AUTH, &denied.path, &denied.kind);
        self.notices.denied();
    }
}

/// One message for the client, exactly as stock would send it.
#[derive(Default)]
pub(crate) struct Reply {
    pub(crate) frame: Zeroizing<Vec<u8>>,
    /// How much padding its payloads had. TLS adds as much, or its records would give away what
    /// that padding hides.
    pub(crate) padding: usize,
}

impl Reply {
    /// Makes room by the stored length, so that the heap does not grow by the true one.
    fn start(&mut self, stored: usize) {
        self.frame.clear();
        self.frame.reserve_exact(stored);
        self.padding = 0;
    }

    /// Pads it to at least `room` bytes, as far as each of its records can keep a byte of the frame.
    fn pad_to(&mut self, room: usize) {
        let room = room.min(self.frame.len() * RECORD_ROOM);
        self.padding = self.padding.max(room.saturating_sub(self.frame.len()));
    }
}

/// A request that the enclave answers itself, with this error code.
#[derive(Clone, Copy)]
struct Refusal(i32);

impl From<Malformed> for Refusal {
    fn from(_: Malformed) -> Self {
        Self(code::MARSHALLING_ERROR)
    }
}

/// A reply that cannot go to the client as it is.
enum Failure {
    /// This one call fails, with this error code.
    Call(i32),
    Session(End),
}

const MALFORMED_REPLY: End = End::Host("a reply from ZooKeeper is malformed");
const WRONG_REPLY: End = End::Host("a reply from ZooKeeper does not fit its request");

impl From<Malformed> for Failure {
    fn from(_: Malformed) -> Self {
        Self::Session(MALFORMED_REPLY)
    }
}
