//! Whether a write's reply is what the ledger made of its ticket. If not, the outcome is unknown,
//! and a client understands only a lost connection as that.

use super::claim::{Call, Item, Subject};
use super::{Vetting, keys, lie, lie_about, same_stat};
use crate::fault::End;
use crate::jute::Reader;
use crate::ledger::voucher::{Facts, Outcome, Stat, Verdict};
use crate::ledger::{Keys, NodeId};
use crate::protocol::answer::{Answer, Stored};
use crate::protocol::expected::Expected;
use crate::protocol::opcode::{Scope, Shape};
use crate::protocol::{Context, code};
use core::cmp::Ordering;

const FALSE_OUTCOME: End = End::Host("a write's outcome is not the ledger's");

impl Vetting {
    pub(super) fn write(
        &mut self,
        context: &mut Context,
        call: &Call,
        expected: &Expected,
        error: i32,
        body: &mut Reader,
    ) -> Result<(), End> {
        let voucher = self.open_for_reply(context)?;
        let Facts::Result(outcome) = voucher.facts else {
            return Err(lie(context, "a write has a voucher of the wrong kind"));
        };
        let holds = if voucher.counter == call.counter {
            outcome.verdict == Verdict::Ran && agrees(keys(context), call, &outcome, error, body)?
        } else {
            // ZooKeeper does not log a throttled write, and a bundle can be too old to write.
            // So a failure is no lie.
            let first = call.items.first();
            let first = first.map(|item| call.answer(item, error, body));
            if !matches!(first.transpose()?, Some(Ok(_))) {
                return Err(End::Host("the ledger has not run a write"));
            }
            false
        };
        if !holds {
            let index = usize::try_from(outcome.index).unwrap_or(0);
            lie_about(context, expected.steps().take(index + 1).last());
        }
        holds.then_some(()).ok_or(FALSE_OUTCOME)
    }
}

fn agrees(
    keys: &Keys,
    call: &Call,
    outcome: &Outcome,
    error: i32,
    body: &mut Reader,
) -> Result<bool, End> {
    if error != code::OK {
        return Ok(error == outcome.code);
    }
    // With no error in the header, only a part of a multi can have failed.
    let failed = match usize::try_from(outcome.index) {
        _ if outcome.code == code::OK => None,
        Ok(index) if call.scope == Scope::Multi && index < call.items.len() => Some(index),
        _ => return Ok(false),
    };
    let written = &mut outcome.written.iter();
    for (index, item) in call.items.iter().enumerate() {
        let place = failed.map(|failed| index.cmp(&failed));
        let holds = match (call.answer(item, error, body)?, place) {
            (Ok(answer), None) => wrote(keys, item, answer, written),
            (Err(told), Some(Ordering::Less)) => told == code::OK,
            (Err(told), Some(Ordering::Equal)) => told == outcome.code,
            (Err(told), Some(Ordering::Greater)) => told == code::RUNTIME_INCONSISTENCY,
            (Ok(_), Some(_)) | (Err(_), None) => false,
        };
        if !holds {
            return Ok(false);
        }
    }
    Ok(true)
}

fn wrote<'a>(
    keys: &Keys,
    item: &Item,
    answer: Answer,
    written: &mut impl Iterator<Item = &'a (NodeId, Stat)>,
) -> bool {
    if item.subject == Subject::Outside || item.shape == Shape::Empty {
        return true;
    }
    written.next().is_some_and(|(node, stat)| {
        let named = match answer.stored {
            Stored::Created(path) => keys.node(path) == *node,
            _ => true,
        };
        named && same_stat(answer.stat, stat)
    })
}
