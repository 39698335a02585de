//! Whether a read's reply says what the ledger does. A false one fails that call alone.

use super::claim::{Call, Item, Subject};
use super::{Vetting, keys, lie_about, same_stat};
use crate::fault::End;
use crate::format::envelope;
use crate::jute::Reader;
use crate::ledger::voucher::{Facts, State};
use crate::ledger::{is_outside, value_of};
use crate::protocol::answer::{Answer, Stored};
use crate::protocol::expected::Expected;
use crate::protocol::opcode::{self, Scope, Shape};
use crate::protocol::step::Step;
use crate::protocol::{Context, MALFORMED_REPLY, code};
use alloc::vec::Vec;

impl Vetting {
    pub(super) fn read(
        &mut self,
        context: &mut Context,
        call: &Call,
        expected: &mut Expected,
        error: i32,
        body: &mut Reader,
    ) -> Result<bool, End> {
        let vouched = match call.nodes().next() {
            Some(_) => Some(self.facts(context, call.counter)?),
            None => None,
        };
        let mut facts = match vouched {
            Some(Facts::Nodes(facts)) => facts.into_iter(),
            _ => Vec::new().into_iter(),
        };
        if let (Expected::Step(step), [fact]) = (&mut *expected, facts.as_slice())
            && let (Some(state), Shape::Stat | Shape::ChildrenStat | Shape::AclStat) =
                (fact.state, step.node.reply)
        {
            step.padding =
                envelope::padding_by_nonce(&context.bundle.keys, &step.target.path, &state.value);
        }
        // Each part of a multiRead has its own error.
        if call.scope != Scope::Alone && error != code::OK {
            lie_about(context, None);
            return Ok(false);
        }
        let mut steps = expected.steps();
        for item in &call.items {
            let (step, answer) = (steps.next(), call.answer(item, error, body)?);
            let holds = match item.subject {
                Subject::Outside => true,
                Subject::Bad => agrees(context, item, step, answer, None),
                Subject::Node(node) => facts.next().is_some_and(|fact| {
                    fact.node == node && agrees(context, item, step, answer, fact.state)
                }),
            };
            if !holds {
                lie_about(context, step);
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn ephemerals(
        &mut self,
        context: &mut Context,
        counter: i64,
        body: &mut Reader,
    ) -> Result<bool, End> {
        let (keys, paths) = (keys(context), body.list(Reader::bytes));
        let paths = paths.map_err(|_| MALFORMED_REPLY)?.into_iter();
        let nodes = paths.filter(|path| !is_outside(path));
        let listing = keys.listing_of(nodes.map(|path| keys.node(path)));
        let holds = self.facts(context, counter)? == Facts::Ephemerals(listing);
        if !holds {
            lie_about(context, None);
        }
        Ok(holds)
    }
}

fn agrees(
    context: &Context,
    item: &Item,
    step: Option<&Step>,
    answer: Result<Answer, i32>,
    state: Option<State>,
) -> bool {
    let (answer, state) = match (answer, state) {
        (Ok(answer), Some(state)) => (answer, state),
        (Ok(_), None) => return false,
        (Err(code::NO_NODE), state) => return state.is_none(),
        // The version that it is about is the ACL's.
        (Err(code::BAD_VERSION), Some(_)) => return item.opcode == opcode::SET_ACL,
        (Err(error), _) => return error != code::OK && !code::is_about_tree(error),
    };
    let keys = keys(context);
    let content = match (answer.stored, step.map(|step| &step.target)) {
        (Stored::Nothing | Stored::Acl(_), _) => true,
        // The envelope's own tag, which is checked next, ties the rest of it to this nonce.
        (Stored::Data { data, .. }, _) => value_of(data.unwrap_or_default()) == state.value,
        // Names that the client may not see count too.
        (Stored::Children(names), Some(target)) => {
            let parent = target.stored(&context.bundle.keys.names);
            let child = keys.children(parent.as_str().as_bytes());
            keys.listing_of(names.into_iter().map(child)) == state.listing
        }
        // The root's count takes in ZooKeeper's own subtree.
        (Stored::Int(count), Some(target)) if target.path.is_root() => count >= state.descendants,
        (Stored::Int(count), _) => count == state.descendants,
        _ => false,
    };
    content && same_stat(answer.stat, &state.stat)
}
