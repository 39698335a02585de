//! A voucher is the ledger's answer to a query: committed facts at one height, under a MAC.
//!
//! Queries come from the host, so they prove nothing. Each fact names what it is about.

use super::{ConnectionId, Keys, Listing, NodeId, Value};
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

/// Stands where a reply has its xid, in the frame that brings a voucher to the entry enclave.
pub const XID: i32 = -9;

/// Random, and made for one ping. An entry that holds it was made after that ping.
pub type Nonce = [u8; 8];

/// As ZooKeeper writes it, with the stored length, and with 0 for `aversion`, which is the host's.
pub type Stat = [u8; 68];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Query {
    Head,
    Nodes(Vec<NodeId>),
    Result,
    Ephemerals,
    /// An event's type and stored path.
    Event(i32, Vec<u8>),
    Pulse(Nonce),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Voucher {
    pub height: i64,
    pub zxid: i64,
    pub session: i64,
    /// The session's connection, and the last of its tickets that has run.
    pub connection: ConnectionId,
    pub counter: i64,
    /// The session ended at this very height.
    pub ended: bool,
    pub facts: Facts,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Facts {
    Head,
    Nodes(Vec<Fact>),
    Result(Outcome),
    Ephemerals(Listing),
    /// This height's transaction made the event `count` times.
    Event {
        kind: i32,
        count: u32,
        fact: Fact,
    },
    /// This height's entry holds the nonce.
    Pulse(Nonce),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fact {
    pub node: NodeId,
    /// `None` if there is no such node.
    pub state: Option<State>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    pub stat: Stat,
    pub value: Value,
    pub listing: Listing,
    pub descendants: i32,
}

/// What became of the session's ticket at this height.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub verdict: Verdict,
    /// 0, or the error and the part that it is for.
    pub code: i32,
    pub index: i32,
    /// On success, each node that a part created or set, as that part left it.
    pub written: Vec<(NodeId, Stat)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    /// There was no ticket, or it did not count.
    #[default]
    Void = 0,
    Ran = 1,
    /// The ticket counted, but the host claimed an outcome that cannot be.
    Lie = 2,
    /// An attach to a session that has ended or is another client's.
    NoSession = 3,
}

impl Query {
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Head => out.put_i32(0),
            Self::Nodes(nodes) => {
                out.put_i32(1);
                out.put(nodes.as_flattened());
            }
            Self::Result => out.put_i32(2),
            Self::Ephemerals => out.put_i32(3),
            Self::Event(kind, path) => {
                out.put_i32(4);
                out.put_i32(*kind);
                out.put(path);
            }
            Self::Pulse(nonce) => {
                out.put_i32(5);
                out.put(nonce);
            }
        }
    }

    pub fn read(input: &mut Reader) -> Result<Self, Malformed> {
        let query = match input.i32()? {
            0 => Self::Head,
            1 => Self::Nodes(input.until_end(Reader::array)?),
            2 => Self::Result,
            3 => Self::Ephemerals,
            4 => Self::Event(input.i32()?, input.rest().into()),
            5 => Self::Pulse(input.array()?),
            _ => return Err(Malformed),
        };
        input.finish().map(|()| query)
    }
}

impl Voucher {
    pub fn write(&self, keys: &Keys, out: &mut Vec<u8>) {
        keys.voucher.sign(out, |out| {
            out.put_i64(self.height);
            out.put_i64(self.zxid);
            out.put_i64(self.session);
            out.put(&self.connection);
            out.put_i64(self.counter);
            out.push(self.ended.into());
            self.facts.write(out);
        });
    }

    pub fn open(keys: &Keys, signed: &[u8]) -> Result<Self, Malformed> {
        let input = &mut keys.voucher.open(signed).ok_or(Malformed)?;
        Ok(Self {
            height: input.i64()?,
            zxid: input.i64()?,
            session: input.i64()?,
            connection: input.array()?,
            counter: input.i64()?,
            ended: input.bool()?,
            facts: Facts::read(input)?,
        })
    }
}

impl Facts {
    fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Head => out.put_i32(0),
            Self::Nodes(facts) => {
                out.put_i32(1);
                facts.iter().for_each(|fact| fact.write(out));
            }
            Self::Result(outcome) => {
                out.put_i32(2);
                out.push(outcome.verdict as u8);
                out.put_i32(outcome.code);
                out.put_i32(outcome.index);
                for (node, stat) in &outcome.written {
                    out.put(node);
                    out.put(stat);
                }
            }
            Self::Ephemerals(listing) => {
                out.put_i32(3);
                out.put(listing);
            }
            Self::Event { kind, count, fact } => {
                out.put_i32(4);
                out.put_i32(*kind);
                out.put_u32(*count);
                fact.write(out);
            }
            Self::Pulse(nonce) => Query::Pulse(*nonce).write(out),
        }
    }

    fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(match input.i32()? {
            0 => Self::Head,
            1 => Self::Nodes(input.until_end(Fact::read)?),
            2 => Self::Result(Outcome {
                verdict: match input.array()? {
                    [0] => Verdict::Void,
                    [1] => Verdict::Ran,
                    [2] => Verdict::Lie,
                    [3] => Verdict::NoSession,
                    _ => return Err(Malformed),
                },
                code: input.i32()?,
                index: input.i32()?,
                written: input.until_end(|input| Ok((input.array()?, input.array()?)))?,
            }),
            3 => Self::Ephemerals(input.array()?),
            4 => Self::Event {
                kind: input.i32()?,
                count: input.u32()?,
                fact: Fact::read(input)?,
            },
            5 => Self::Pulse(input.array()?),
            _ => return Err(Malformed),
        })
    }
}

impl Fact {
    fn write(&self, out: &mut Vec<u8>) {
        out.put(&self.node);
        out.push(self.state.is_some().into());
        if let Some(state) = &self.state {
            out.put(&state.stat);
            out.put(&state.value);
            out.put(&state.listing);
            out.put_i32(state.descendants);
        }
    }

    fn read(input: &mut Reader) -> Result<Self, Malformed> {
        let node = input.array()?;
        let state = match input.bool()? {
            false => None,
            true => Some(State {
                stat: input.array()?,
                value: input.array()?,
                listing: input.array()?,
                descendants: input.i32()?,
            }),
        };
        Ok(Self { node, state })
    }
}
