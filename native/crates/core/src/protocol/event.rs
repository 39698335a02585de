//! The frames that come out of turn, and the paths that the host chooses.

use super::{Context, code, xid};
use crate::format::PlainPath;
use crate::jute::{Malformed, Reader, Writer};
use crate::policy::Access;
use alloc::vec::Vec;

/// The only state that a server sends. A client would act on any other.
pub(super) const CONNECTED: i32 = 3;
/// The zxid of an event that `setWatches` makes up for a change that the client has missed.
pub(super) const NO_ZXID: i64 = -1;

#[derive(Clone, Copy)]
pub(super) struct Event<'a> {
    pub(super) zxid: i64,
    pub(super) kind: i32,
    pub(super) state: i32,
    pub(super) path: &'a [u8],
}

impl<'a> Event<'a> {
    pub(super) fn parse(zxid: i64, input: &mut Reader<'a>) -> Result<Self, Malformed> {
        let event = Self {
            zxid,
            kind: input.i32()?,
            state: input.i32()?,
            path: input.bytes()?,
        };
        input.finish().map(|()| event)
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let length = out.slot();
        out.put_i32(xid::EVENT);
        out.put_i64(self.zxid);
        out.put_i32(code::OK);
        out.put_i32(self.kind);
        out.put_i32(self.state);
        out.put_bytes(self.path);
        out.end_bytes(length);
    }
}

/// The whole answer to a ping.
pub(super) fn write_ping(zxid: i64, out: &mut Vec<u8>) {
    let length = out.slot();
    out.put_i32(xid::PING);
    out.put_i64(zxid);
    out.put_i32(code::OK);
    out.end_bytes(length);
}

/// Decodes a path of the host's choosing. It can choose any that it stores, so only the policy
/// keeps a name from a client that it helps.
pub(super) fn reveal(context: &mut Context, stored: &[u8]) -> Option<PlainPath> {
    match context.bundle.keys.names.decode(stored) {
        Ok((path, _)) => (context.rights.access(&path) >= Access::See).then_some(path),
        Err(_) => {
            context.notices.damaged_path(stored);
            None
        }
    }
}
