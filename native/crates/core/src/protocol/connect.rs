//! The first frame in each direction, which makes or resumes a ZooKeeper session.

use super::Context;
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

/// Protocol version, last zxid seen, timeout.
pub(super) const REQUEST_HEAD: usize = 4 + 8 + 4;
/// Protocol version, timeout.
pub(super) const REPLY_HEAD: usize = 4 + 4;

/// After their `head`, request and reply are alike: session id, password, and perhaps `readOnly`.
pub(super) fn translate(
    context: &Context,
    head: usize,
    frame: &[u8],
    out: &mut Vec<u8>,
) -> Result<(), Malformed> {
    let mut input = Reader::new(frame);
    let (head, session, password) = (input.take(head)?, input.i64()?, input.nullable()?);
    // Another principal's password comes out wrong, and ZooKeeper says that the session expired.
    let password = match password.map(<&[u8; 16]>::try_from) {
        Some(Ok(password)) if session != 0 => context
            .bundle
            .keys
            .credentials
            .mask_session_password(session, &context.principal.id, password),
        _ => [0; 16],
    };
    let length = out.slot();
    out.put(head);
    out.put_i64(session);
    out.put_bytes(&password);
    if let Ok(read_only) = input.bool() {
        out.push(read_only.into());
    }
    out.end_bytes(length);
    Ok(())
}
