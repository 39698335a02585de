//! The requests that ZooKeeper has not answered yet. A reply is believed only as the answer to
//! the oldest of them, and is checked against what that request said.

use super::event::Event;
use super::expected::Expected;
use super::vetting::{Claim, Vetting};
use super::{Context, xid};
use crate::fault::End;
use alloc::boxed::Box;
use alloc::collections::VecDeque;

/// Past either limit the enclave takes no more requests until replies have come.
const MAX_REQUESTS: usize = 2048;
const MAX_BYTES: usize = 2 << 20;

pub(super) struct Pending {
    pub(super) client_xid: i32,
    pub(super) expected: Expected,
    /// What the reply must prove, if the ledger is on.
    pub(super) claim: Option<Box<Claim>>,
    sent_xid: i32,
    size: usize,
}

impl Pending {
    fn held(&self) -> usize {
        self.expected.held() + self.claim.as_deref().map_or(0, Claim::held)
    }
}

#[derive(Default)]
pub(super) struct Queue {
    /// There from the connect request on, if the ledger was on then.
    pub(super) vetting: Option<Box<Vetting>>,
    ordered: VecDeque<Pending>,
    /// ZooKeeper answers auth and SASL at once, ahead of the others.
    immediate: VecDeque<Pending>,
    bytes: usize,
    held: usize,
    pub(super) last_xid: i32,
}

impl Queue {
    /// Returns the xid for ZooKeeper. It is the enclave's own, so that no choice of the client's
    /// can make one kind of reply pass for another.
    pub(super) fn push(
        &mut self,
        client_xid: i32,
        expected: Expected,
        claim: Option<Claim>,
        size: usize,
    ) -> i32 {
        let sent_xid = match expected {
            Expected::Auth => xid::AUTH,
            _ if expected.is_ping() => xid::PING,
            _ => {
                self.last_xid = self.last_xid % i32::MAX + 1;
                self.last_xid
            }
        };
        let queue = match expected.is_in_turn() {
            true => &mut self.ordered,
            false => &mut self.immediate,
        };
        let pending = Pending {
            client_xid,
            expected,
            claim: claim.map(Box::new),
            sent_xid,
            size,
        };
        self.held += pending.held();
        self.bytes += size;
        queue.push_back(pending);
        sent_xid
    }

    /// Returns the zxid for the client, or nothing for a false event.
    pub(super) fn vet(&mut self, context: &mut Context, event: &Event) -> Result<Option<i64>, End> {
        let oldest = self.ordered.front_mut();
        let watches = match oldest.and_then(|pending| pending.claim.as_deref_mut()) {
            Some(Claim::Watches(watches)) => Some(watches),
            _ => None,
        };
        match &mut self.vetting {
            Some(vetting) => vetting.event(context, watches, event),
            None => Ok(Some(event.zxid)),
        }
    }

    /// Whether the newest request is one behind which cover sends nothing.
    pub(super) fn ends_with_barrier(&self) -> bool {
        let newest = self.ordered.back().map(|pending| &pending.expected);
        matches!(newest, Some(Expected::Fetch(_) | Expected::SetWatches))
    }

    /// The request that a reply with this xid answers, if it is that request's turn.
    pub(super) fn pop(&mut self, xid: i32) -> Option<Pending> {
        let due = |pending: &mut Pending| pending.sent_xid == xid;
        let pending = self
            .ordered
            .pop_front_if(due)
            .or_else(|| self.immediate.pop_front_if(due))?;
        self.bytes -= pending.size;
        self.held -= pending.held();
        Some(pending)
    }

    pub(super) fn held(&self) -> usize {
        let slots = (self.ordered.capacity() + self.immediate.capacity()) * size_of::<Pending>();
        self.held + slots + self.vetting.as_deref().map_or(0, Vetting::held)
    }

    pub(super) fn shrink(&mut self) {
        self.ordered.shrink_to_fit();
        self.immediate.shrink_to_fit();
    }

    pub(super) fn is_full(&self) -> bool {
        let pings = self.vetting.as_ref().map_or(0, |it| it.pings.len());
        self.ordered.len() + self.immediate.len() + pings >= MAX_REQUESTS || self.bytes >= MAX_BYTES
    }
}
