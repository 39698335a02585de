//! A ticket is the entry enclave's summary of one write. It travels in ZooKeeper's own log.

use super::{ConnectionId, Keys, NodeId, Value};
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

const VERSION: u8 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ticket {
    pub session: i64,
    pub connection: ConnectionId,
    /// Counts a connection's writes from 1.
    pub counter: i64,
    /// The serial of the entry enclave's bundle.
    pub serial: i64,
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// Makes this the session's only connection, if it has had no other since `height`.
    Attach {
        new: bool,
        height: i64,
        secret: [u8; 16],
    },
    /// A `sync` has no parts.
    Write(Vec<Part>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Create {
        node: NodeId,
        parent: NodeId,
        mode: Mode,
        data: Data,
    },
    /// The counter enclave's [`Stamp`] gives the rest.
    Sequential {
        parent: NodeId,
        mode: Mode,
        blob: Value,
    },
    Delete {
        node: NodeId,
        version: i32,
    },
    Set {
        node: NodeId,
        version: i32,
        data: Data,
    },
    Check {
        node: NodeId,
        version: i32,
    },
    /// The owner's restore sets the number of children ever created, unless that is higher.
    Raise {
        node: NodeId,
        created: i32,
    },
    /// A node that no ledger follows, so any outcome will do.
    Outside,
    /// A path that no node can have, so any failure will do.
    Bad,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Persistent = 0,
    Ephemeral = 1,
    /// A container or a TTL node, which the host may remove once it is empty.
    Reapable = 2,
}

/// An envelope, as far as the ledger knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Data {
    pub value: Value,
    pub length: i32,
}

/// The counter enclave's word on what it made of a pending blob.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub blob: Value,
    pub number: i32,
    pub node: NodeId,
    pub data: Data,
}

impl Ticket {
    /// Appends the ticket as it follows a request's last field, where ZooKeeper ignores it.
    pub fn write_trailer(&self, keys: &Keys, out: &mut Vec<u8>) {
        let start = out.len();
        self.write(keys, out);
        out.put_count(out.len() - start);
        out.put(b"SKTICKET");
    }

    pub fn write(&self, keys: &Keys, out: &mut Vec<u8>) {
        keys.ticket.sign(out, |out| {
            let kind = match self.body {
                Body::Attach { new: true, .. } => 1,
                Body::Attach { new: false, .. } => 2,
                Body::Write(_) => 3,
            };
            out.put(&[VERSION, kind]);
            out.put_i64(self.session);
            out.put(&self.connection);
            out.put_i64(self.counter);
            out.put_i64(self.serial);
            match &self.body {
                Body::Attach { height, secret, .. } => {
                    out.put_i64(*height);
                    out.put(secret);
                }
                Body::Write(parts) => parts.iter().for_each(|part| part.write(out)),
            }
        });
    }

    pub fn open(keys: &Keys, signed: &[u8]) -> Result<Self, Malformed> {
        Self::read(&mut keys.ticket.open(signed).ok_or(Malformed)?)
    }

    /// Checks no MAC, since an entry is chained before its generation's key is known.
    pub(super) fn claims_a_raise(signed: &[u8]) -> bool {
        let ticket = signed
            .split_last_chunk::<16>()
            .and_then(|(message, _)| Self::read(&mut Reader::new(message)).ok());
        matches!(ticket, Some(Self { body: Body::Write(parts), .. })
            if parts.iter().any(|part| matches!(part, Part::Raise { .. })))
    }

    fn read(input: &mut Reader) -> Result<Self, Malformed> {
        let [VERSION, kind @ 1..=3] = input.array()? else {
            return Err(Malformed);
        };
        Ok(Self {
            session: input.i64()?,
            connection: input.array()?,
            counter: input.i64()?,
            serial: input.i64()?,
            body: match kind {
                3 => Body::Write(input.until_end(Part::read)?),
                _ => Body::Attach {
                    new: kind == 1,
                    height: input.i64()?,
                    secret: input.array()?,
                },
            },
        })
    }
}

impl Part {
    fn write(&self, out: &mut Vec<u8>) {
        let mut fields = |fields: &[&[u8]]| fields.iter().for_each(|field| out.put(field));
        match *self {
            Self::Create {
                node,
                parent,
                mode,
                data,
            } => {
                fields(&[&[1], &node, &parent, &[mode as u8]]);
                data.write(out);
            }
            Self::Sequential { parent, mode, blob } => {
                fields(&[&[2], &parent, &[mode as u8], &blob])
            }
            Self::Delete { node, version } => fields(&[&[3], &node, &version.to_be_bytes()]),
            Self::Set {
                node,
                version,
                data,
            } => {
                fields(&[&[4], &node, &version.to_be_bytes()]);
                data.write(out);
            }
            Self::Check { node, version } => fields(&[&[5], &node, &version.to_be_bytes()]),
            Self::Outside => out.push(6),
            Self::Bad => out.push(7),
            Self::Raise { node, created } => fields(&[&[8], &node, &created.to_be_bytes()]),
        }
    }

    fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(match input.array()? {
            [1] => Self::Create {
                node: input.array()?,
                parent: input.array()?,
                mode: Mode::read(input)?,
                data: Data::read(input)?,
            },
            [2] => Self::Sequential {
                parent: input.array()?,
                mode: Mode::read(input)?,
                blob: input.array()?,
            },
            [3] => Self::Delete {
                node: input.array()?,
                version: input.i32()?,
            },
            [4] => Self::Set {
                node: input.array()?,
                version: input.i32()?,
                data: Data::read(input)?,
            },
            [5] => Self::Check {
                node: input.array()?,
                version: input.i32()?,
            },
            [6] => Self::Outside,
            [7] => Self::Bad,
            [8] => Self::Raise {
                node: input.array()?,
                created: input.i32()?,
            },
            _ => return Err(Malformed),
        })
    }
}

impl Mode {
    pub(super) fn of(number: i32) -> Result<Self, Malformed> {
        let modes = [Self::Persistent, Self::Ephemeral, Self::Reapable];
        modes
            .into_iter()
            .find(|&mode| mode as i32 == number)
            .ok_or(Malformed)
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Self::of(u8::from_be_bytes(input.array()?).into())
    }
}

impl Data {
    pub fn of(envelope: &[u8]) -> Self {
        Self {
            value: super::value_of(envelope),
            length: crate::jute::narrow(envelope.len()),
        }
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put(&self.value);
        out.put_i32(self.length);
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            value: input.array()?,
            length: input.i32()?,
        })
    }
}

impl Stamp {
    pub const LENGTH: usize = 72;

    pub fn write(&self, keys: &Keys, out: &mut Vec<u8>) {
        keys.stamp.sign(out, |out| {
            out.put(&self.blob);
            out.put_i32(self.number);
            out.put(&self.node);
            self.data.write(out);
        });
    }

    pub fn open(keys: &Keys, signed: &[u8]) -> Result<Self, Malformed> {
        let input = &mut keys.stamp.open(signed).ok_or(Malformed)?;
        Ok(Self {
            blob: input.array()?,
            number: input.i32()?,
            node: input.array()?,
            data: Data::read(input)?,
        })
    }
}
