//! What is kept of a request, to check and translate its reply.

use super::step::{Part, Step};
use alloc::vec::Vec;

/// The host can probe what a session holds, so a covered name's length counts only in such steps.
pub(super) const HELD_STEP: usize = 1024;

pub(super) enum Expected {
    Step(Step),
    Multi(Vec<Part>),
    /// The session's ephemerals that start with this text.
    Ephemerals(Vec<u8>),
    /// A `sync` of this path, sent as an empty multi because the ledger is on.
    Sync(Vec<u8>),
    WhoAmI,
    Config,
    SetWatches,
    Ping,
    Close,
    Auth,
    Sasl,
    /// A create of a grant's ancestor that the client may not make, sent as `exists`.
    Ancestor,
    /// A read of covered nodes, sent as a `multiRead` with these parts.
    Fetch(Vec<Step>),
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

    /// ZooKeeper answers the others at once, and gives them no zxid.
    pub(super) fn is_in_turn(&self) -> bool {
        !matches!(self, Self::Auth | Self::Sasl)
    }

    /// The steps that were sent, in their order.
    pub(super) fn steps(&self) -> impl Iterator<Item = &Step> {
        let (alone, parts) = match self {
            Self::Step(step) => (core::slice::from_ref(step), &[][..]),
            Self::Fetch(sent) => (&sent[..], &[][..]),
            Self::Multi(parts) => (&[][..], &parts[..]),
            _ => (&[][..], &[][..]),
        };
        alone.iter().chain(parts.iter().flatten())
    }

    /// What it takes of the heap. The parts of a multi take many times their length in the request.
    pub(super) fn held(&self) -> usize {
        let more = match self {
            Self::Watch(step) => step.held().next_multiple_of(HELD_STEP),
            Self::Fetch(sent) => sent.capacity() * size_of::<Step>(),
            Self::Multi(parts) => parts.capacity() * size_of::<Part>(),
            Self::Sync(path) => path.len().next_multiple_of(HELD_STEP),
            Self::Ephemerals(prefix) => prefix.len(),
            _ => 0,
        };
        more + self.steps().map(Step::held).sum::<usize>()
    }
}
