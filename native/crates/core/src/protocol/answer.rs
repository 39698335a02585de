//! ZooKeeper's result for a request on one path: parsed, and not yet believed.

use super::acl::{self, Entry};
use super::opcode::Shape;
use crate::jute::{Malformed, Reader};
use alloc::vec::Vec;

pub(super) struct Answer<'a> {
    pub(super) stored: Stored<'a>,
    pub(super) stat: Option<Stat>,
}

/// What comes before the Stat.
pub(super) enum Stored<'a> {
    Nothing,
    Int(i32),
    Echo,
    Created(&'a [u8]),
    Children(Vec<&'a [u8]>),
    Acl(Vec<Entry<'a>>),
    Data {
        data: Option<&'a [u8]>,
        version: i32,
    },
}

impl<'a> Answer<'a> {
    pub(super) fn parse(shape: Shape, input: &mut Reader<'a>) -> Result<Self, Malformed> {
        let stored = match shape {
            Shape::Empty | Shape::Stat => Stored::Nothing,
            Shape::Int => Stored::Int(input.i32()?),
            Shape::Echo => input.bytes().map(|_| Stored::Echo)?,
            Shape::Created | Shape::CreatedStat => Stored::Created(input.bytes()?),
            Shape::Children | Shape::ChildrenStat => Stored::Children(input.list(Reader::bytes)?),
            Shape::AclStat => Stored::Acl(acl::read(input)?),
            Shape::DataStat => {
                let (data, stat) = (input.nullable()?, Stat::parse(input)?);
                let version = stat.get(Stat::VERSION);
                return Ok(Self {
                    stored: Stored::Data { data, version },
                    stat: Some(stat),
                });
            }
        };
        let stat = match shape {
            Shape::Stat | Shape::CreatedStat | Shape::ChildrenStat | Shape::AclStat => {
                Some(Stat::parse(input)?)
            }
            _ => None,
        };
        Ok(Self { stored, stat })
    }
}

pub(super) struct Stat(pub(super) [u8; 68]);

impl Stat {
    /// Where these fields lie.
    pub(super) const MZXID: usize = 8;
    const VERSION: usize = 32;
    pub(super) const ACL_VERSION: usize = 40;
    pub(super) const DATA_LENGTH: usize = 52;
    pub(super) const CHILD_COUNT: usize = 56;
    pub(super) const PZXID: usize = 60;

    pub(super) fn parse(input: &mut Reader) -> Result<Self, Malformed> {
        input.array().map(Self)
    }

    pub(super) fn get(&self, field: usize) -> i32 {
        i32::from_be_bytes(core::array::from_fn(|i| self.0[field + i]))
    }

    pub(super) fn zxid(&self, field: usize) -> i64 {
        i64::from_be_bytes(core::array::from_fn(|i| self.0[field + i]))
    }

    pub(super) fn set(&mut self, field: usize, value: i32) {
        self.0[field..field + 4].copy_from_slice(&value.to_be_bytes());
    }
}
