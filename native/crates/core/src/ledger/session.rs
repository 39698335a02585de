//! One of ZooKeeper's sessions, and which tickets count for it.

use super::ConnectionId;
use super::ticket::Ticket;
use super::voucher::Verdict;
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;
use ring::digest::{SHA256, digest};

#[derive(Clone, Copy, Default)]
pub(super) struct Session {
    holder: Holder,
    /// The height of its birth or its last attach.
    since: i64,
    pub(super) connection: ConnectionId,
    pub(super) counter: i64,
}

/// Who may attach.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Holder {
    #[default]
    Nobody,
    /// The first client that asks for a new session. Each birth has a new secret, so the host
    /// cannot end a session and hand its id back to the client that had it.
    Newcomer,
    /// The session is older than the ledger, and goes to the first client that resumes it.
    Heir,
    Secret([u8; 16]),
}

/// The ledger keeps this, so a session stays one principal's and one birth's.
pub(crate) fn secret_of(password: &[u8; 16], principal: &[u8]) -> [u8; 16] {
    let hash = digest(&SHA256, &[password, principal].concat());
    core::array::from_fn(|i| hash.as_ref()[i])
}

impl Session {
    pub(super) fn is_held_by(&self, secret: [u8; 16]) -> bool {
        self.holder == Holder::Secret(secret)
    }

    pub(super) fn born(height: i64) -> Self {
        Self {
            holder: Holder::Newcomer,
            since: height,
            ..Self::default()
        }
    }

    pub(super) fn inherited() -> Self {
        Self {
            holder: Holder::Heir,
            ..Self::default()
        }
    }

    pub(super) fn attach(
        &mut self,
        connection: ConnectionId,
        new: bool,
        secret: [u8; 16],
        named: i64,
        height: i64,
    ) -> Verdict {
        // Each attach moves `since` past the height that it names, so none can count twice.
        if !(self.since..height).contains(&named) {
            return Verdict::Void;
        }
        match (self.holder, new) {
            (Holder::Newcomer, true) | (Holder::Heir, false) => {}
            (Holder::Secret(known), false) if known == secret => {}
            _ => return Verdict::NoSession,
        }
        // A connection can have made two attaches. The second would let its writes run again, and
        // its outcome could pass for that of the last of them.
        if self.connection == connection {
            return Verdict::Void;
        }
        (self.connection, self.counter) = (connection, 0);
        (self.holder, self.since) = (Holder::Secret(secret), height);
        Verdict::Ran
    }

    /// Whether this write counts. It then never does again, nor does any that was made before it.
    pub(super) fn spend(&mut self, ticket: &Ticket) -> bool {
        let counts = ticket.connection == self.connection && ticket.counter > self.counter;
        if counts {
            self.counter = ticket.counter;
        }
        counts
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        match self.holder {
            Holder::Nobody => out.push(0),
            Holder::Newcomer => out.push(1),
            Holder::Heir => out.push(2),
            Holder::Secret(secret) => {
                out.push(3);
                out.put(&secret);
            }
        }
        out.put_i64(self.since);
        out.put(&self.connection);
        out.put_i64(self.counter);
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            holder: match input.array()? {
                [0] => Holder::Nobody,
                [1] => Holder::Newcomer,
                [2] => Holder::Heir,
                [3] => Holder::Secret(input.array()?),
                _ => return Err(Malformed),
            },
            since: input.i64()?,
            connection: input.array()?,
            counter: input.i64()?,
        })
    }
}
