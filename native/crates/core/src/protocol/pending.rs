//! The requests that ZooKeeper has not answered yet. A reply is believed only as the answer to
//! the oldest of them, and is checked against what that request said.

use super::audit::Claim;
use super::cover::{Fetch, HELD_STEP};
use super::step::{Part, Step};
use super::xid;
use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// Past either limit the enclave takes no more requests until replies have come.
const MAX_REQUESTS: usize = 2048;
const MAX_BYTES: usize = 2 << 20;

pub(super) enum Expected {
    Step(Step),
    Multi(Vec<Part>),
    /// The session's ephemerals that start with this text.
    Ephemerals(Vec<u8>),
    /// A `sync` of this path, sent as an empty multi because the ledger is on.
    Sync(Vec<u8>),
    WhoAmI,
    Config,
    /// A `setWatches`.
    Empty,
    Ping,
    Close,
    Auth,
    Sasl,
    /// A create of an ancestor of a grant, sent as `exists`.
    Ancestor,
    /// A read of covered nodes, sent as one of their groups.
    Fetch(Box<Fetch>),
    /// The enclave's own watch on a covered subtree.
    Subscribe,
    /// The enclave's own answers. A ping went in the request's place: it keeps the reply in
    /// order, supplies the zxid, and keeps the session alive.
    Refused(i32),
    DeniedMulti {
        parts: usize,
        denied: usize,
    },
    /// A call about a watch that the enclave keeps.
    Watch(Step),
}

impl Expected {
    pub(super) fn is_ping(&self) -> bool {
        matches!(
            self,
            Self::Ping | Self::Refused(_) | Self::DeniedMulti { .. } | Self::Watch(_)
        )
    }

    /// The steps that were sent, in their order.
    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        let (alone, parts) = match self {
            Self::Step(step) => (core::slice::from_ref(step), &[][..]),
            Self::Fetch(fetch) => (&fetch.sent[..], &[][..]),
            Self::Multi(parts) => (&[][..], &parts[..]),
            _ => (&[][..], &[][..]),
        };
        let parts = parts.iter().flatten().map(|(_, step)| step);
        alone.iter().chain(parts)
    }

    pub(super) fn mute(&mut self, is_covered: impl Fn(&Step) -> bool) {
        let mute = |step: &mut Step| step.muted = is_covered(step);
        match self {
            Self::Step(step) => mute(step),
            Self::Multi(parts) => parts.iter_mut().flatten().for_each(|(_, step)| mute(step)),
            _ => {}
        }
    }

    /// What it takes of the heap. The parts of a multi take many times their length in the request.
    pub(super) fn held(&self) -> usize {
        match self {
            Self::Step(step) => step.held(),
            Self::Watch(step) => step.held().next_multiple_of(HELD_STEP),
            Self::Fetch(fetch) => fetch.held(),
            Self::Multi(parts) => {
                let steps = parts.iter().flatten().map(|(_, step)| step.held());
                parts.capacity() * size_of::<Part>() + steps.sum::<usize>()
            }
            Self::Ephemerals(text) | Self::Sync(text) => text.len(),
            _ => 0,
        }
    }
}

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
    ordered: VecDeque<Pending>,
    /// ZooKeeper answers auth and SASL at once, ahead of the others.
    immediate: VecDeque<Pending>,
    bytes: usize,
    held: usize,
    last_xid: i32,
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
            _ => self.next_xid(),
        };
        let queue = match expected {
            Expected::Auth | Expected::Sasl => &mut self.immediate,
            _ => &mut self.ordered,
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

    pub(super) fn next_xid(&mut self) -> i32 {
        self.last_xid = self.last_xid % i32::MAX + 1;
        self.last_xid
    }

    pub(super) fn skip_to(&mut self, xid: i32) {
        self.last_xid = xid;
    }

    /// The claim of the request that ZooKeeper is working on.
    pub(super) fn oldest_claim(&mut self) -> Option<&mut Claim> {
        self.ordered.front_mut()?.claim.as_deref_mut()
    }

    /// Whether the newest request is one behind which cover sends nothing.
    pub(super) fn ends_with_barrier(&self) -> bool {
        let newest = self.ordered.back();
        newest
            .is_some_and(|pending| matches!(pending.expected, Expected::Fetch(_) | Expected::Empty))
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
        self.held + (self.ordered.capacity() + self.immediate.capacity()) * size_of::<Pending>()
    }

    pub(super) fn shrink(&mut self) {
        self.ordered.shrink_to_fit();
        self.immediate.shrink_to_fit();
    }

    pub(super) fn is_full(&self) -> bool {
        self.ordered.len() + self.immediate.len() >= MAX_REQUESTS || self.bytes >= MAX_BYTES
    }
}
