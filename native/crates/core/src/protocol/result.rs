//! The result of a request on one path, on its way to the client.

use super::acl;
use super::answer::{Answer, Stat, Stored};
use super::step::Step;
use super::target::{Kind, Target};
use super::{Context, Failure, WRONG_REPLY, code};
use crate::bundle::Bundle;
use crate::fault::End;
use crate::format::PlainPath;
use crate::format::envelope::{self, OVERHEAD, OpenError, Payload};
use crate::jute::{Reader, Writer, narrow};
use crate::notice::Notices;
use crate::policy::Access;
use alloc::vec::Vec;

impl Step {
    /// Appends the translation of a successful result, and returns how many bytes of padding its
    /// payload had. The result is read whole before a call can fail, so a multi can go on.
    pub(super) fn finish(
        &self,
        context: &mut Context,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<usize, Failure> {
        let Answer { stored, stat } = Answer::parse(self.node.reply, input)?;
        // The rights of now count, not those at the time of the request: the host could hold a
        // request back, and answer it with a value written after the right was taken away.
        let access = context.rights.access(&self.target.path);
        if matches!(self.target.kind, Kind::Bad) && stat.is_some() {
            return Err(Failure::Session(WRONG_REPLY));
        }
        let (mut written, mut padding, mut shown) = (self.written, 0, 0);
        match stored {
            Stored::Nothing => {}
            Stored::Int(value) => out.put_i32(value),
            Stored::Echo => out.put_bytes(&self.echo),
            _ if matches!(self.target.kind, Kind::Bad) => Err(Failure::Session(WRONG_REPLY))?,
            Stored::Created(path) => {
                out.put_bytes(self.created(context, path)?.as_str().as_bytes())
            }
            Stored::Children(names) => shown = self.children(context, &names, out),
            _ if access < self.node.needs => return Err(Failure::Call(code::NO_AUTH)),
            Stored::Acl(entries) => match acl::recover(context.bundle, entries) {
                Ok(entries) => acl::write(&entries, out),
                Err(_) => return Err(self.damaged(context.bundle, context.notices)),
            },
            Stored::Data { data, version } => {
                let (data, zeros) = self.data(context, data, version)?;
                (written, padding) = (Some(data.map_or(0, <[u8]>::len)), zeros);
                out.put_nullable(data);
            }
        }
        if let Some(mut stat) = stat {
            let stored = stat.get(Stat::DATA_LENGTH);
            let length = match written {
                _ if access < Access::Read => 0,
                Some(written) => narrow(written),
                None if self.target.place.is_plain() => stored,
                None => {
                    let padded = stored.saturating_sub(narrow(OVERHEAD)).max(0);
                    let padding = i32::try_from(self.padding).ok();
                    padded - padding.filter(|&it| it <= padded).unwrap_or(0)
                }
            };
            stat.set(Stat::DATA_LENGTH, length);
            if access < Access::Read {
                stat.set(Stat::CHILD_COUNT, narrow(shown));
            }
            out.put(&stat.0);
        }
        self.record_result(context, code::OK);
        Ok(padding)
    }

    fn created(&self, context: &Context, stored: &[u8]) -> Result<PlainPath, Failure> {
        context
            .name_cache
            .decode(&context.bundle.keys.names, stored)
            .ok()
            .filter(|path| match &self.target.kind {
                Kind::Sequential(prefix) => prefix.yields(path),
                _ => *path == self.target.path,
            })
            .ok_or(Failure::Session(WRONG_REPLY))
    }

    /// Returns how many names the client may see.
    fn children(&self, context: &mut Context, listed: &[&[u8]], out: &mut Vec<u8>) -> usize {
        let keys = &context.bundle.keys.names;
        let Target { path, place, .. } = &self.target;
        let (slot, mut count, mut child) = (out.slot(), 0, path.clone());
        let name_start = path.as_str().len() + usize::from(!path.is_root());
        for stored in listed {
            child.return_to(path);
            if context
                .name_cache
                .push_listed(keys, place, stored, &mut child)
                .is_err()
            {
                context
                    .notices
                    .damaged(|| self.target.stored(keys), Some(stored));
            } else if context.rights.access(&child) >= Access::See {
                out.put_bytes(&child.as_str().as_bytes()[name_start..]);
                count += 1;
            }
        }
        out.end_count(slot, count);
        count
    }

    /// The value, and how many bytes of padding it had.
    pub(super) fn data<'a>(
        &self,
        context: &'a mut Context,
        data: Option<&'a [u8]>,
        version: i32,
    ) -> Result<(Option<&'a [u8]>, usize), Failure> {
        // Whether a node is plain follows from the path that the client asked for.
        if self.target.place.is_plain() {
            return Ok((data, 0));
        }
        let keys = &context.bundle.keys;
        match envelope::open(keys, &self.target.path, data, version, context.payload) {
            Ok(Payload { data, padding, .. }) => Ok((data, padding)),
            Err(OpenError::UnknownEpoch(epoch)) if context.bundle.may_lag_behind(epoch) => {
                context.notices.unknown_epoch(epoch);
                Err(Failure::Session(End::Owner(
                    "a payload is of a newer epoch than this replica's bundle",
                )))
            }
            Err(_) => Err(self.damaged(context.bundle, context.notices)),
        }
    }

    fn damaged(&self, bundle: &Bundle, notices: &mut Notices) -> Failure {
        if !self.muted {
            notices.damaged(|| self.target.stored(&bundle.keys.names), None);
        }
        Failure::Call(code::DATA_INCONSISTENCY)
    }
}
