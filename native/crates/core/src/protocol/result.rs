//! The result of a request on one path, on its way to the client.

use super::opcode::Shape;
use super::step::Step;
use super::target::{Kind, Target};
use super::{Context, Failure, WRONG_REPLY, acl, code};
use crate::fault::End;
use crate::format::envelope::{self, OVERHEAD, OpenError};
use crate::jute::{Malformed, Reader, Writer, narrow};
use crate::policy::Access;
use alloc::vec::Vec;

pub(super) const STAT: usize = 68;
/// Where these fields lie in a Stat.
const VERSION: usize = 32;
const DATA_LENGTH: usize = 52;
const CHILD_COUNT: usize = 56;

struct Stat([u8; STAT]);

impl Stat {
    fn read(input: &mut Reader) -> Result<Self, Malformed> {
        input.array().map(Self)
    }

    fn get(&self, field: usize) -> i32 {
        i32::from_be_bytes(core::array::from_fn(|i| self.0[field + i]))
    }

    fn set(&mut self, field: usize, value: i32) {
        self.0[field..field + 4].copy_from_slice(&value.to_be_bytes());
    }
}

impl Step {
    /// Checks a successful result against this request, appends its translation, and returns how
    /// many bytes of padding its payload had.
    ///
    /// The result is read whole before a call can fail, so a multi can go on with its next part.
    pub(super) fn finish(
        &self,
        context: &mut Context,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<usize, Failure> {
        // The rights of now count, not those at the time of the request: the host could hold a
        // request back, and answer it with a value written after the right was taken away.
        let access = context.rights.access(&self.target.path);
        let shape = self.node.reply;
        if matches!(self.target.kind, Kind::Bad)
            && !matches!(shape, Shape::Empty | Shape::Int | Shape::Echo)
        {
            return Err(Failure::Session(WRONG_REPLY));
        }
        let require = |needed| {
            if access < needed {
                Err(Failure::Call(code::NO_AUTH))
            } else {
                Ok(())
            }
        };
        let mut children = 0;
        match shape {
            Shape::Empty | Shape::Stat => {}
            Shape::Int => out.put_i32(input.i32()?),
            Shape::Echo => {
                input.bytes()?;
                out.put_bytes(&self.echo);
            }
            Shape::Created | Shape::CreatedStat => self.created(context, input.bytes()?, out)?,
            Shape::Children | Shape::ChildrenStat => {
                children = self.children(context, input, out)?
            }
            Shape::AclStat => {
                let (entries, stat) = (acl::read(input)?, Stat::read(input)?);
                require(Access::Read)?;
                acl::write_plain(context.bundle, &entries, out)
                    .map_err(|_| self.damaged(context))?;
                self.write_stat(stat, access, children, out);
                return Ok(0);
            }
            Shape::DataStat => {
                let (stored, stat) = (input.nullable()?, Stat::read(input)?);
                require(Access::Read)?;
                return self.data(context, stored, stat, out);
            }
        }
        if matches!(
            shape,
            Shape::Stat | Shape::CreatedStat | Shape::ChildrenStat
        ) {
            self.write_stat(Stat::read(input)?, access, children, out);
        }
        Ok(0)
    }

    fn created(&self, context: &Context, stored: &[u8], out: &mut Vec<u8>) -> Result<(), Failure> {
        let created = context
            .name_cache
            .decode(&context.bundle.keys.names, stored)
            .ok()
            .filter(|path| match &self.target.kind {
                Kind::Sequential(prefix) => prefix.yields(path),
                _ => *path == self.target.path,
            });
        let path = created.ok_or(Failure::Session(WRONG_REPLY))?;
        out.put_bytes(path.as_str().as_bytes());
        Ok(())
    }

    fn children(
        &self,
        context: &mut Context,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<usize, Malformed> {
        let names = &context.bundle.keys.names;
        let Target { path, place, .. } = &self.target;
        let (slot, mut shown, mut child) = (out.slot(), 0, path.clone());
        let name_start = if path.is_root() {
            1
        } else {
            path.as_str().len() + 1
        };
        for _ in 0..input.count()? {
            let stored = input.bytes()?;
            child.return_to(path);
            if context
                .name_cache
                .push_listed(names, place, stored, &mut child)
                .is_err()
            {
                context
                    .notices
                    .damaged(|| self.target.stored(names), Some(stored));
            } else if context.rights.access(&child) >= Access::See {
                out.put_bytes(&child.as_str().as_bytes()[name_start..]);
                shown += 1;
            }
        }
        out.end_count(slot, shown);
        Ok(shown)
    }

    fn data(
        &self,
        context: &mut Context,
        stored: Option<&[u8]>,
        mut stat: Stat,
        out: &mut Vec<u8>,
    ) -> Result<usize, Failure> {
        // Whether a node is plain follows from the path that the client asked for.
        let (data, padding) = if self.target.place.is_plain() {
            (stored, 0)
        } else {
            match envelope::open(
                &context.bundle.keys,
                &self.target.path,
                stored,
                stat.get(VERSION),
                context.payload,
            ) {
                Ok(payload) => (payload.data, payload.padding),
                Err(OpenError::UnknownEpoch(epoch)) if context.bundle.may_lag_behind(epoch) => {
                    context.notices.unknown_epoch(epoch);
                    return Err(Failure::Session(End::Owner(
                        "a payload is of a newer epoch than this replica's bundle",
                    )));
                }
                Err(_) => return Err(self.damaged(context)),
            }
        };
        stat.set(DATA_LENGTH, narrow(data.map_or(0, <[u8]>::len)));
        out.put_nullable(data);
        out.put(&stat.0);
        Ok(padding)
    }

    /// A Stat that comes without its data. Its length includes the padding, unless the client has just written it.
    fn write_stat(&self, mut stat: Stat, access: Access, children_shown: usize, out: &mut Vec<u8>) {
        if access < Access::Read {
            stat.set(DATA_LENGTH, 0);
            stat.set(CHILD_COUNT, narrow(children_shown));
        } else if let Some(length) = self.written {
            stat.set(DATA_LENGTH, narrow(length));
        } else if !self.target.place.is_plain() {
            stat.set(
                DATA_LENGTH,
                stat.get(DATA_LENGTH)
                    .saturating_sub(narrow(OVERHEAD))
                    .max(0),
            );
        }
        out.put(&stat.0);
    }

    fn damaged(&self, context: &mut Context) -> Failure {
        context
            .notices
            .damaged(|| self.target.stored(&context.bundle.keys.names), None);
        Failure::Call(code::DATA_INCONSISTENCY)
    }
}
