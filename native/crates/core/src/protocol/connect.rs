//! The first frame in each direction, which makes or resumes a ZooKeeper session.

use super::Context;
use crate::fault::End;
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;
use zeroize::Zeroizing;

/// Protocol version, last zxid seen, timeout.
const REQUEST_HEAD: usize = 4 + 8 + 4;
/// Protocol version, timeout.
const REPLY_HEAD: usize = 4 + 4;

/// ZooKeeper raises a timeout to two ticks, and its default tick is 3 s.
const USUAL_LEAST_TIMEOUT: i32 = 6000;

/// After their `head`, request and reply are alike: session id, password, and perhaps `readOnly`.
pub(super) struct Greeting {
    head: Vec<u8>,
    pub(super) session: i64,
    /// Zeros, unless there is a session and a password of the right length.
    pub(super) password: Zeroizing<[u8; 16]>,
    has_password: bool,
    read_only: Option<bool>,
}

/// The session that the client asked for, or 0, and its password if an enclave made that for it.
#[derive(Default)]
pub(super) struct Asked {
    pub(super) session: i64,
    pub(super) password: Option<Zeroizing<[u8; 16]>>,
    timeout: i32,
}

pub(super) fn request(
    context: &Context,
    frame: &[u8],
    out: &mut Vec<u8>,
) -> Result<Asked, Malformed> {
    let mut request = Greeting::parse(REQUEST_HEAD, frame)?;
    let (session, given) = (request.session, request.password.clone());
    let (credentials, own) = (&context.bundle.keys.credentials, stock_password(session));
    // Both forms count with the ledger on or off, so that a session outlasts the switch.
    if credentials.is_ledger_password(session, &context.principal.id, &given) {
        *request.password = own;
    } else {
        request.mask(context);
    }
    request.write(out);
    let password = (*request.password == own).then_some(given);
    Ok(Asked {
        session,
        password,
        timeout: request.timeout(),
    })
}

/// With the ledger off.
pub(super) fn reply(
    context: &Context,
    asked: &Asked,
    frame: &[u8],
    out: &mut Vec<u8>,
) -> Result<(), Malformed> {
    let mut reply = Greeting::of_reply(frame)?;
    match &asked.password {
        Some(password) if reply.session == asked.session => reply.password.clone_from(password),
        _ => reply.mask(context),
    }
    reply.write(out);
    Ok(())
}

/// A client waits for a sign of life as long as this frame says, so the host may not say much more
/// than the client asked for.
pub(super) fn limit_timeout(asked: &Asked, frame: &mut [u8]) {
    let field: &mut [u8; 4] = frame[REPLY_HEAD..].first_chunk_mut().expect("a reply");
    let most = asked.timeout.max(USUAL_LEAST_TIMEOUT);
    *field = i32::from_be_bytes(*field).min(most).to_be_bytes();
}

impl Greeting {
    pub(super) fn of_reply(frame: &[u8]) -> Result<Self, Malformed> {
        Self::parse(REPLY_HEAD, frame)
    }

    fn parse(head: usize, frame: &[u8]) -> Result<Self, Malformed> {
        let mut input = Reader::new(frame);
        let (head, session, password) = (input.take(head)?, input.i64()?, input.nullable()?);
        let password = password.and_then(|password| <[u8; 16]>::try_from(password).ok());
        let password = password.filter(|_| session != 0);
        Ok(Self {
            head: head.into(),
            session,
            password: password.unwrap_or_default().into(),
            has_password: password.is_some(),
            read_only: input.bool().ok(),
        })
    }

    /// Another principal's password comes out wrong, and ZooKeeper says that the session expired.
    fn mask(&mut self, context: &Context) {
        if self.has_password {
            let (credentials, id) = (&context.bundle.keys.credentials, &context.principal.id);
            *self.password = credentials.mask_session_password(self.session, id, &self.password);
        }
    }

    fn timeout(&self) -> i32 {
        i32::from_be_bytes(self.head.last_chunk().copied().unwrap_or_default())
    }

    /// A reply says so by its timeout.
    pub(super) fn is_expired(&self) -> bool {
        self.timeout() <= 0
    }

    /// Writes the reply for a session that has ended, after which ZooKeeper closes the connection.
    pub(super) fn expire(mut self, out: &mut Vec<u8>) -> End {
        self.head.fill(0);
        (self.session, *self.password) = (0, [0; 16]);
        self.write(out);
        End::Orderly
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let length = out.slot();
        out.put(&self.head);
        out.put_i64(self.session);
        out.put_bytes(&*self.password);
        out.extend(self.read_only.map(u8::from));
        out.end_bytes(length);
    }
}

/// ZooKeeper's own password for a session, which is no secret: the first bytes of a
/// `java.util.Random` that is seeded with the id and a constant.
fn stock_password(session: i64) -> [u8; 16] {
    const MULTIPLIER: u64 = 0x5_deec_e66d;
    let mut state = session.cast_unsigned() ^ 0xb341_5c00 ^ MULTIPLIER;
    let mut password = [0; 16];
    for word in password.chunks_mut(4) {
        state = state.wrapping_mul(MULTIPLIER).wrapping_add(11);
        word.copy_from_slice(&state.to_le_bytes()[2..6]);
    }
    password
}
