//! In a generation with witnesses, no voucher leaves a ledger before a witness has its height on
//! disk. So a state that covers every witness's head holds all that any client has seen.

use super::head::Head;
pub use super::head::WitnessId;
use super::voucher::Voucher;
use super::{Founding, Generation, Keys};
use crate::format::Keyset;
use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// What a held voucher costs beside its own bytes.
const OVERHEAD: usize = 64;

/// Room for a voucher about one node.
const USUAL: usize = 192;

/// A witness's word that this committed head is on its disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    pub witness: WitnessId,
    pub generation: Generation,
    pub head: Head,
}

/// How far one generation is witnessed. The model check runs this very code.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Witnessed {
    generation: Generation,
    witnesses: Vec<WitnessId>,
    height: Option<i64>,
}

impl Witnessed {
    pub fn new(founding: &Founding) -> Self {
        Self {
            generation: founding.generation,
            witnesses: founding.witnesses.clone(),
            height: None,
        }
    }

    /// A recovery asks only the founding's witnesses, so no other counts.
    pub fn hear(&mut self, note: &Note) {
        if note.generation == self.generation && self.witnesses.contains(&note.witness) {
            self.height = self.height.max(Some(note.head.height));
        }
    }

    /// A generation commits one entry at each height, so the height names the head.
    pub fn covers(&self, height: i64) -> bool {
        self.witnesses.is_empty() || Some(height) <= self.height
    }
}

/// The way out for a ledger's vouchers, which keep their order.
#[derive(Default)]
pub(super) struct Outlet {
    /// Only these keys make a witnessed generation's vouchers, so none can go round the rule.
    rule: Option<(Witnessed, Box<Keys>)>,
    held: VecDeque<(i64, Vec<u8>)>,
    bytes: usize,
    /// The highest height for which the host was given a statement to show.
    stated: Option<i64>,
}

impl Outlet {
    /// Takes up the bundle's witnesses, if they are those of the chain's generation.
    pub(super) fn follow(&mut self, keyset: &Keyset, founding: &Founding, chain: Generation) {
        if self.rule.is_none() && founding.generation == chain {
            let keys = Box::new(founding.keys(keyset));
            self.rule = Some((Witnessed::new(founding), keys));
        }
    }

    /// The chain has entered the next generation, whose founding covers all that is held.
    pub(super) fn open(&mut self, give: impl FnMut(&[u8])) {
        self.rule = None;
        self.release(give);
        *self = Self::default();
    }

    pub(super) fn hear(&mut self, note: &Note) {
        if let Some((witnessed, _)) = &mut self.rule {
            witnessed.hear(note);
        }
    }

    pub(super) fn add(&mut self, chains_keys: &Keys, voucher: &Voucher) {
        let mut signed = Vec::with_capacity(USUAL);
        let keys = self.rule.as_ref().map_or(chains_keys, |(_, keys)| keys);
        voucher.write(keys, &mut signed);
        self.bytes += signed.capacity() + OVERHEAD;
        self.held.push_back((voucher.height, signed));
    }

    pub(super) fn release(&mut self, mut give: impl FnMut(&[u8])) {
        let rule = self.rule.as_ref();
        let covered = |height| rule.is_none_or(|(witnessed, _)| witnessed.covers(height));
        while let Some((_, signed)) = self.held.pop_front_if(|(height, _)| covered(*height)) {
            self.bytes -= signed.capacity() + OVERHEAD;
            give(&signed);
        }
    }

    /// Whether a voucher waits for a height that no statement has covered. The caller gives one.
    pub(super) fn wants_statement(&mut self, committed: i64) -> bool {
        let wanted = self.held.back().map(|(height, _)| *height) > self.stated;
        if wanted {
            self.stated = Some(committed);
        }
        wanted
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }
}
