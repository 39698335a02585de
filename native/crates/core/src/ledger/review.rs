//! The owner's own ledger. It checks a tree against an export, and makes a generation's first
//! state. No enclave calls this.

use super::role::Ledger;
use super::session::secret_of;
use super::tree::Node;
use super::{Founding, Generation, Keys, is_outside};
use crate::Fault;
use crate::format::Keyset;
use crate::jute::{Reader, Writer};
use alloc::vec::Vec;

const IMPORT: i32 = 20;
const PLANT: i32 = 21;
const STEP: i32 = 22;
const STATE: i32 = 23;
const EXPORT: i32 = 24;
const RESIGN: i32 = 25;
const RUN_TAIL: i32 = 26;
const COMPARE: i32 = 27;
const UNMATCHED: i32 = 28;
const HAS_ATTACH: i32 = 29;

enum Match {
    Same,
    Unknown,
    OtherValue,
    OtherChildren,
    OtherStat,
}

pub struct Review {
    ledger: Ledger,
    keys: Keys,
    compared: usize,
}

impl Review {
    pub const OPS: core::ops::RangeInclusive<i32> = IMPORT..=HAS_ATTACH;

    pub fn new(keyset: &Keyset) -> Self {
        Self {
            ledger: Ledger::new(keyset, &mut Vec::new()),
            keys: Keys::new(keyset, &[0; 16]),
            compared: 0,
        }
    }

    /// The first six are a ledger's own calls, but `STEP` starts with `bytes` founding.
    pub fn call(
        &mut self,
        keyset: &Keyset,
        op: i32,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let ledger = &mut self.ledger;
        match op {
            IMPORT => ledger.import(keyset, input.rest(), out)?,
            PLANT => ledger.plant(input)?,
            STEP => ledger.step(keyset, &Founding::parse(input.bytes()?)?, input, out)?,
            STATE => ledger.state(out)?,
            EXPORT => ledger.export(input, out)?,
            RESIGN => ledger.resign(out),
            RUN_TAIL => ledger.step(keyset, &founding_at_head(ledger), input, out)?,
            COMPARE => out.put_i32(self.compare(input)? as i32),
            UNMATCHED => {
                let tree = &ledger.model.tree;
                let outside = tree.get(&self.keys.node(b"/zookeeper")).iter().len();
                out.put_i64(tree.len() as i64 - (outside + self.compared) as i64);
            }
            HAS_ATTACH => {
                let session = ledger.model.sessions.get(&input.i64()?);
                let secret = secret_of(input.fixed()?, input.bytes()?);
                out.put_i32(session.is_some_and(|it| it.is_held_by(secret)).into());
            }
            _ => return Err(Fault::Malformed),
        }
        Ok(())
    }

    /// Takes a node as `PLANT` does, and then the number of its children.
    fn compare(&mut self, input: &mut Reader) -> Result<Match, Fault> {
        let (path, mut given) = Node::described(&self.keys, input)?;
        given.children = input.i32()?;
        if is_outside(path) {
            return Ok(Match::Same);
        }
        let Some(known) = self.ledger.model.tree.get(&self.keys.node(path)) else {
            return Ok(Match::Unknown);
        };
        self.compared += 1;
        let facts = |node: &Node| (node.stat(), node.created, node.mode);
        Ok(if given.data.value != known.data.value {
            Match::OtherValue
        } else if given.children != known.children {
            Match::OtherChildren
        } else if facts(&given) != facts(known) {
            Match::OtherStat
        } else {
            Match::Same
        })
    }
}

/// A founding makes a ledger run its entries up to that head. This one never leaves the process.
fn founding_at_head(ledger: &Ledger) -> Founding {
    Founding {
        generation: Generation {
            number: i64::MAX,
            id: crate::random::random(),
        },
        parent: ledger.chain.base().generation.id,
        head: ledger.chain.head(),
        ..Founding::default()
    }
}
