//! With the ledger on, holds what the host says against the ledger's vouchers, before any of it
//! is translated for the client.
//!
//! It reads only the stored form of requests and replies, which the host has too. So no ticket,
//! query or finding can tell the host about a name, a true length or a denied request.
//!
//! 1. `attach`: how a connection becomes its session's only one.
//! 2. `claim`: a request's ticket or query, and what its reply will have to prove.
//! 3. `read`, `write` and `event`: the comparisons.
//! 4. `ping`: how a client knows that its session is still alive.

mod attach;
mod claim;
mod event;
mod ping;
mod read;
mod write;

pub(super) use claim::Claim;

use super::answer::Stat;
use super::expected::Expected;
use super::step::Step;
use super::{Context, code};
use crate::fault::End;
use crate::jute::Reader;
use crate::ledger::ticket::{Body, Ticket};
use crate::ledger::voucher::{self, Facts, Nonce, Voucher};
use crate::ledger::{ConnectionId, Generation, Keys};
use alloc::vec::Vec;

/// An honest host can bring this about, so it is no lie.
const MOVED: End = End::Host("the session has ended, or has moved to another connection");

#[derive(Default)]
pub(super) struct Vetting {
    pub(super) generation: Generation,
    session: i64,
    connection: ConnectionId,
    /// That of the last ticket made.
    counter: i64,
    /// Those of the last voucher used.
    height: i64,
    pub(super) zxid: i64,
    /// The voucher that came last, not yet checked.
    voucher: Vec<u8>,
    attach: attach::Attach,
    events: event::Delivered,
    /// Whether any request has set a watch.
    watches: bool,
    /// The nonce of each ping that waits for its pulse.
    pub(super) pings: Vec<Nonce>,
}

impl Vetting {
    pub(super) fn held(&self) -> usize {
        let pings = self.pings.capacity() * size_of::<Nonce>();
        size_of::<Self>() + self.voucher.capacity() + pings + self.events.held()
    }

    /// Whether this frame is a voucher, which is then kept for the frame that follows.
    pub(super) fn keep_voucher(&mut self, frame: &[u8]) -> bool {
        let signed = frame.strip_prefix(&voucher::XID.to_be_bytes());
        signed.map(|signed| self.voucher = signed.into()).is_some()
    }

    /// Returns the error code to go on with: the host's own, unless the reply is false.
    pub(super) fn reply(
        &mut self,
        context: &mut Context,
        claim: Option<&Claim>,
        expected: &mut Expected,
        error: i32,
        body: &[u8],
    ) -> Result<i32, End> {
        let body = &mut Reader::new(body);
        let holds = match claim {
            // Even a refusal needs its voucher, or the write could still take effect.
            Some(Claim::Write(call)) => {
                self.write(context, call, expected, error, body)?;
                true
            }
            // The host may refuse any other call, as long as it says nothing about the tree.
            _ if error != code::OK && !code::is_about_tree(error) => true,
            Some(Claim::Read(call)) => self.read(context, call, expected, error, body)?,
            Some(Claim::Outside) => true,
            _ if error != code::OK => {
                lie_about(context, None);
                false
            }
            Some(Claim::Ephemerals { counter }) => self.ephemerals(context, *counter, body)?,
            Some(Claim::Close) => self.close(context).map(|()| true)?,
            Some(Claim::Watches(_)) | None => true,
        };
        self.catch_up(context)?;
        Ok(match holds {
            true => error,
            false => code::DATA_INCONSISTENCY,
        })
    }

    fn close(&mut self, context: &mut Context) -> Result<(), End> {
        let voucher = self.open(context)?;
        if voucher.ended || voucher.connection == ConnectionId::default() {
            return Ok(());
        }
        self.require_mine(&voucher)?;
        Err(lie(context, "the host says that a live session has closed"))
    }

    /// The voucher for the frame at hand. A connection never goes back in the history.
    fn open(&mut self, context: &mut Context) -> Result<Voucher, End> {
        let voucher = Voucher::open(keys(context), &core::mem::take(&mut self.voucher))
            .map_err(|_| lie(context, "a voucher is missing or damaged"))?;
        if voucher.session != self.session || voucher.height < self.height {
            return Err(lie(context, "a voucher is old, or another session's"));
        }
        (self.height, self.zxid) = (voucher.height, voucher.zxid);
        Ok(voucher)
    }

    /// Takes the zxid from a voucher that the frame at hand can do without.
    fn catch_up(&mut self, context: &mut Context) -> Result<(), End> {
        match self.voucher.is_empty() {
            true => Ok(()),
            false => self.open(context).map(drop),
        }
    }

    fn require_mine(&self, voucher: &Voucher) -> Result<(), End> {
        (voucher.connection == self.connection)
            .then_some(())
            .ok_or(MOVED)
    }

    /// The voucher for a reply, which only a live session's own connection gets.
    fn open_for_reply(&mut self, context: &mut Context) -> Result<Voucher, End> {
        let voucher = self.open(context)?;
        self.require_mine(&voucher)?;
        self.events.seen = voucher.height;
        (!voucher.ended).then_some(voucher).ok_or(MOVED)
    }

    /// The facts for a read that was sent behind ticket `counter`, and ahead of the next.
    fn facts(&mut self, context: &mut Context, counter: i64) -> Result<Facts, End> {
        let voucher = self.open_for_reply(context)?;
        if voucher.counter != counter {
            return Err(lie(context, "a read was served out of its session's order"));
        }
        Ok(voucher.facts)
    }

    fn write_ticket(&self, context: &Context, counter: i64, body: Body, out: &mut Vec<u8>) {
        let ticket = Ticket {
            session: self.session,
            connection: self.connection,
            counter,
            serial: context.bundle.serial,
            body,
        };
        ticket.write_trailer(keys(context), out);
    }
}

fn keys<'a>(context: &Context<'a>) -> &'a Keys {
    let switch = context.bundle.ledger.as_ref();
    &switch.expect("a connection ends with its generation").keys
}

/// Reports a lie that ends the connection.
fn lie(context: &mut Context, reason: &'static str) -> End {
    lie_about(context, None);
    End::Host(reason)
}

/// A step was sent, so the host knows its stored path.
fn lie_about(context: &mut Context, step: Option<&Step>) {
    let path = step.map(|step| step.target.stored(&context.bundle.keys.names));
    let path = path.as_ref().map_or("", |path| path.as_str());
    context.notices.lie(path.as_bytes());
}

/// Whether a reply's Stat, if it has one, is the ledger's. ACLs and their version are the host's.
fn same_stat(told: Option<Stat>, vouched: &voucher::Stat) -> bool {
    told.is_none_or(|mut told| {
        told.set(Stat::ACL_VERSION, 0);
        told.0 == *vouched
    })
}
