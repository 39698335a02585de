//! Reads a request as ZooKeeper will get it, gives a write its ticket, and notes what the reply
//! will have to prove.

use super::event::Watches;
use super::{Vetting, keys};
use crate::fault::End;
use crate::jute::{Malformed, Reader};
use crate::ledger::ticket::{self, Data, Mode, Part};
use crate::ledger::voucher::Query;
use crate::ledger::{Keys, NodeId, is_outside, value_of};
use crate::protocol::answer::Answer;
use crate::protocol::opcode::{self, Body, Proof, Scope, Shape, Treatment};
use crate::protocol::step::SEQUENTIAL_MODES;
use crate::protocol::{Context, MALFORMED_REPLY, Refusal, acl, code, multi};
use alloc::vec::Vec;

pub(in crate::protocol) enum Claim {
    Read(Call),
    Write(Call),
    Ephemerals {
        counter: i64,
    },
    Watches(Watches),
    Close,
    /// About ZooKeeper's own subtree, so any reply will do.
    Outside,
}

pub(in crate::protocol) struct Call {
    /// That of the call's own ticket, or else of the last one before it.
    pub(super) counter: i64,
    pub(super) scope: Scope,
    pub(super) items: Vec<Item>,
}

/// A request on one path, alone or as a part.
pub(super) struct Item {
    pub(super) opcode: i32,
    pub(super) subject: Subject,
    pub(super) shape: Shape,
    watches: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Node(NodeId),
    Outside,
    /// No node has this path.
    Bad,
}

impl Vetting {
    /// The request's body is the end of `out`, from `start`. It must be sent unless this fails.
    pub(in crate::protocol) fn request(
        &mut self,
        context: &Context,
        opcode: i32,
        start: usize,
        out: &mut Vec<u8>,
    ) -> Result<Option<Claim>, Refusal> {
        let (keys, input) = (keys(context), &mut Reader::new(&out[start..]));
        let counter = self.counter;
        let proof = opcode::row(opcode, Scope::Alone).proof;
        self.watches |= matches!(proof, Proof::Watch | Proof::Events);
        Ok(Some(match proof {
            Proof::Ticket => {
                let (call, mut parts) = Call::read(keys, opcode, counter + 1, input)?;
                if context.bundle.trust.is_owner(context.principal) {
                    parts.iter_mut().for_each(read_as_owners);
                }
                self.write_ticket(context, call.counter, ticket::Body::Write(parts), out);
                if 8 + out.len() - start > context.max_stored_frame {
                    return Err(Refusal(code::BAD_ARGUMENTS));
                }
                self.counter = call.counter;
                Claim::Write(call)
            }
            Proof::Nodes => {
                let (call, _) = Call::read(keys, opcode, counter, input)?;
                self.watches |= call.items.iter().any(|item| item.watches);
                Claim::Read(call)
            }
            Proof::Ephemerals => Claim::Ephemerals { counter },
            Proof::Events => Claim::Watches(Watches::read(keys, input)?),
            Proof::Death => Claim::Close,
            Proof::Outside => Claim::Outside,
            Proof::Turn | Proof::Watch | Proof::Nothing => return Ok(None),
        }))
    }
}

/// The owner's check of version -1 - N has the create behind it leave the node's counter at N.
fn read_as_owners(part: &mut Part) {
    if let Part::Check {
        node,
        version: version @ ..-1,
    } = *part
    {
        let created = -2 - version;
        *part = Part::Raise { node, created };
    }
}

impl Claim {
    /// What the host must ask its ledger when it makes the reply.
    pub(in crate::protocol) fn query(claim: Option<&Self>) -> Query {
        match claim {
            Some(Self::Read(call)) => Query::Nodes(call.nodes().collect()),
            Some(Self::Write(_)) => Query::Result,
            Some(Self::Ephemerals { .. }) => Query::Ephemerals,
            _ => Query::Head,
        }
    }

    pub(in crate::protocol) fn held(&self) -> usize {
        let more = match self {
            Self::Read(call) | Self::Write(call) => call.items.capacity() * size_of::<Item>(),
            Self::Watches(watches) => watches.held(),
            _ => 0,
        };
        size_of::<Self>() + more
    }
}

impl Call {
    /// Also gives the ticket's parts, of which a read has none.
    fn read(
        keys: &Keys,
        opcode: i32,
        counter: i64,
        input: &mut Reader,
    ) -> Result<(Self, Vec<Part>), Malformed> {
        let (mut items, mut parts, mut scope) = (Vec::new(), Vec::new(), Scope::Alone);
        let mut next = Some(opcode);
        if let Treatment::Multi(inner) = opcode::row(opcode, scope).treatment {
            (scope, next) = (inner, multi::next_part(input)?);
        }
        while let Some(opcode) = next.take() {
            let (item, part) = Item::read(keys, opcode, scope, input)?;
            items.push(item);
            parts.extend(part);
            if scope != Scope::Alone {
                next = multi::next_part(input)?;
            }
        }
        let call = Self {
            counter,
            scope,
            items,
        };
        Ok((call, parts))
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.items.iter().filter_map(|item| match item.subject {
            Subject::Node(node) => Some(node),
            Subject::Outside | Subject::Bad => None,
        })
    }

    /// The host's next result, or its error code. An `error` in the header stands for every part.
    pub(super) fn answer<'a>(
        &self,
        item: &Item,
        error: i32,
        body: &mut Reader<'a>,
    ) -> Result<Result<Answer<'a>, i32>, End> {
        let mut parse = || {
            if error != code::OK {
                return Ok(Err(error));
            }
            if self.scope != Scope::Alone && multi::next_part(body)? == Some(opcode::ERROR) {
                return body.i32().map(Err);
            }
            Answer::parse(item.shape, body).map(Ok)
        };
        parse().map_err(|Malformed| MALFORMED_REPLY)
    }
}

impl Item {
    fn read(
        keys: &Keys,
        opcode: i32,
        scope: Scope,
        input: &mut Reader,
    ) -> Result<(Self, Option<Part>), Malformed> {
        let row = opcode::row(opcode, scope);
        let Treatment::Node(form) = row.treatment else {
            return Err(Malformed);
        };
        let path = input.bytes()?;
        let has_data = matches!(form.body, Body::Create | Body::SetData);
        let data = if has_data { input.nullable()? } else { None }.unwrap_or_default();
        if matches!(form.body, Body::Create | Body::Acl) {
            acl::read(input)?;
        }
        // A create's flags, or the version that a write expects.
        let number = if has_data { input.i32()? } else { 0 };
        let tail = input.take(form.tail)?;
        let (watches, tail) = (matches!(tail, [1..=255]), &mut Reader::new(tail));

        let ticketed = row.proof == Proof::Ticket;
        let subject = match path {
            // ZooKeeper reads the root for the empty path, and refuses to write it.
            [] if ticketed || opcode == opcode::SET_ACL => Subject::Bad,
            [] => Subject::Node(keys.node(b"/")),
            // Only the stand-in for a bad path has a control character.
            _ if path.iter().any(u8::is_ascii_control) => Subject::Bad,
            _ if is_outside(path) => Subject::Outside,
            _ => Subject::Node(keys.node(path)),
        };
        let part = match (subject, opcode) {
            _ if !ticketed => None,
            (Subject::Bad, _) => Some(Part::Bad),
            (Subject::Outside, _) => Some(Part::Outside),
            (Subject::Node(node), opcode::DELETE) => {
                let version = tail.i32()?;
                Some(Part::Delete { node, version })
            }
            (Subject::Node(node), opcode::CHECK) => {
                let version = tail.i32()?;
                Some(Part::Check { node, version })
            }
            (Subject::Node(node), opcode::SET_DATA) => Some(Part::Set {
                node,
                version: number,
                data: Data::of(data),
            }),
            (Subject::Node(_), _) if SEQUENTIAL_MODES.contains(&number) => Some(Part::Sequential {
                parent: keys.parent(path),
                mode: mode(opcode, scope, number),
                blob: value_of(data),
            }),
            (Subject::Node(node), _) => Some(Part::Create {
                node,
                parent: keys.parent(path),
                mode: mode(opcode, scope, number),
                data: Data::of(data),
            }),
        };
        let item = Self {
            opcode,
            subject,
            shape: form.reply,
            watches,
        };
        Ok((item, part))
    }
}

/// ZooKeeper knows a container or TTL node by the opcode if the create is alone, else by the flags.
fn mode(opcode: i32, scope: Scope, flags: i32) -> Mode {
    match (scope, opcode, flags) {
        (Scope::Alone, opcode::CREATE_CONTAINER | opcode::CREATE_TTL, _)
        | (Scope::Multi, _, 4..=6) => Mode::Reapable,
        (_, _, 1 | 3) => Mode::Ephemeral,
        _ => Mode::Persistent,
    }
}
