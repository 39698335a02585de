//! Whether a watch event tells of a change that happened, after what the client has already seen.

use super::{Vetting, keys};
use crate::fault::End;
use crate::jute::{Malformed, Reader};
use crate::ledger::event::{CHILDREN_CHANGED, CREATED, DATA_CHANGED, DELETED};
use crate::ledger::voucher::{Fact, Facts};
use crate::ledger::{Keys, NodeId, is_outside};
use crate::protocol::Context;
use crate::protocol::answer::Stat;
use crate::protocol::event::{CONNECTED, Event, NO_ZXID};
use alloc::collections::BTreeMap;

/// What an entry of either map takes of the heap, at most.
const ENTRY_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Delivered {
    /// The client has seen the tree at this height, so only a later change is news.
    pub(super) seen: i64,
    /// How often each type and node has been delivered for the transaction at `height`.
    height: i64,
    counts: BTreeMap<(i32, NodeId), u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum List {
    Data,
    Exist,
    Child,
}

/// The watches of one `setWatches` that can still fire at once.
pub(in crate::protocol) struct Watches {
    relative_zxid: i64,
    counts: BTreeMap<(List, NodeId), u32>,
}

impl Vetting {
    /// Returns the zxid for the client, or nothing for a false event. `watches` are those of the
    /// request that ZooKeeper is working on.
    pub(in crate::protocol) fn event(
        &mut self,
        context: &mut Context,
        watches: Option<&mut Watches>,
        event: &Event,
    ) -> Result<Option<i64>, End> {
        let is_change = (CREATED..=CHILDREN_CHANGED).contains(&event.kind);
        // A client takes any event as a sign of life, so one that has set no watch gets none.
        let usual = self.watches && event.state == CONNECTED && is_change;
        if usual && is_outside(event.path) {
            self.catch_up(context)?;
            return Ok(Some(event.zxid.min(self.zxid)));
        }
        let voucher = self.open(context)?;
        self.require_mine(&voucher)?;
        let (about, height) = ((event.kind, keys(context).node(event.path)), voucher.height);
        let zxid = match voucher.facts {
            Facts::Event { kind, count, fact } if usual && (kind, fact.node) == about => {
                match (event.zxid, watches) {
                    (NO_ZXID, Some(watches)) => {
                        self.events.seen = height;
                        watches.fire(kind, &fact).then_some(NO_ZXID)
                    }
                    (NO_ZXID, _) => None,
                    _ => self.events.add(height, about, count).then_some(self.zxid),
                }
            }
            _ => None,
        };
        if zxid.is_none() {
            context.notices.lie(event.path);
        }
        Ok(zxid)
    }
}

impl Delivered {
    /// Whether the client may get this event, which the transaction at `height` made `count` times.
    fn add(&mut self, height: i64, event: (i32, NodeId), count: u32) -> bool {
        if self.height != height {
            (self.height, self.counts) = (height, BTreeMap::new());
        }
        let delivered = self.counts.get(&event).copied().unwrap_or(0);
        let is_news = height > self.seen && delivered < count;
        if is_news {
            self.counts.insert(event, delivered + 1);
        }
        is_news
    }

    pub(super) fn held(&self) -> usize {
        self.counts.len() * ENTRY_BYTES
    }
}

impl Watches {
    pub(super) fn read(keys: &Keys, input: &mut Reader) -> Result<Self, Malformed> {
        let (relative_zxid, mut counts) = (input.i64()?, BTreeMap::new());
        // Persistent watches, whose lists may follow, never fire at once.
        for list in [List::Data, List::Exist, List::Child] {
            for _ in 0..input.count()? {
                *counts.entry((list, keys.node(input.bytes()?))).or_insert(0) += 1;
            }
        }
        Ok(Self {
            relative_zxid,
            counts,
        })
    }

    /// Uses up a watch for which ZooKeeper would make this event of this fact, if there is one.
    fn fire(&mut self, kind: i32, fact: &Fact) -> bool {
        let since = self.relative_zxid;
        let lists: &[List] = match (kind, fact.state.map(|state| Stat(state.stat))) {
            (DELETED, None) => &[List::Data, List::Child],
            (CREATED, Some(_)) => &[List::Exist],
            (DATA_CHANGED, Some(stat)) if stat.zxid(Stat::MZXID) > since => &[List::Data],
            (CHILDREN_CHANGED, Some(stat)) if stat.zxid(Stat::PZXID) > since => &[List::Child],
            _ => &[],
        };
        lists.iter().any(|&list| {
            let left = self.counts.get_mut(&(list, fact.node));
            let left = left.filter(|left| **left > 0);
            left.map(|left| *left -= 1).is_some()
        })
    }

    /// It stays the same as watches fire.
    pub(super) fn held(&self) -> usize {
        self.counts.len() * ENTRY_BYTES
    }
}
