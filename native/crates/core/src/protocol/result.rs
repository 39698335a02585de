//! The result of a request on one path, on its way to the client: parsed, checked, then written.

use super::acl::{self, Entry};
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

/// What the client may be told. Only `check` makes one, and only this is written.
pub(super) enum Checked<'a> {
    Nothing,
    Int(i32),
    Echo,
    Created(PlainPath),
    /// The names are encoded already, which spares an allocation for each.
    Children {
        count: usize,
        names: Vec<u8>,
    },
    Acl(Vec<Entry<'a>>),
    Data {
        data: Option<&'a [u8]>,
        padding: usize,
    },
}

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
        let checked = self.check(context, access, stored)?;
        self.write(&checked, out);
        if let Some(stat) = stat {
            self.write_stat(stat, &checked, access, out);
        }
        let padding = match checked {
            Checked::Data { padding, .. } => padding,
            _ => 0,
        };
        self.record_result(context, code::OK);
        Ok(padding)
    }

    fn check<'a>(
        &self,
        context: &'a mut Context,
        access: Access,
        stored: Stored<'a>,
    ) -> Result<Checked<'a>, Failure> {
        match stored {
            Stored::Nothing => Ok(Checked::Nothing),
            Stored::Int(value) => Ok(Checked::Int(value)),
            Stored::Echo => Ok(Checked::Echo),
            _ if matches!(self.target.kind, Kind::Bad) => Err(Failure::Session(WRONG_REPLY)),
            Stored::Created(path) => self.created(context, path),
            Stored::Children(names) => Ok(self.children(context, &names)),
            _ if access < Access::Read => Err(Failure::Call(code::NO_AUTH)),
            Stored::Acl(entries) => acl::recover(context.bundle, entries)
                .map(Checked::Acl)
                .map_err(|_| self.damaged(context.bundle, context.notices)),
            Stored::Data { data, version } => self.data(context, data, version),
        }
    }

    fn created(&self, context: &Context, stored: &[u8]) -> Result<Checked<'static>, Failure> {
        context
            .name_cache
            .decode(&context.bundle.keys.names, stored)
            .ok()
            .filter(|path| match &self.target.kind {
                Kind::Sequential(prefix) => prefix.yields(path),
                _ => *path == self.target.path,
            })
            .map(Checked::Created)
            .ok_or(Failure::Session(WRONG_REPLY))
    }

    fn children(&self, context: &mut Context, listed: &[&[u8]]) -> Checked<'static> {
        let keys = &context.bundle.keys.names;
        let Target { path, place, .. } = &self.target;
        let (mut count, mut names, mut child) = (0, Vec::new(), path.clone());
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
                names.put_bytes(&child.as_str().as_bytes()[name_start..]);
                count += 1;
            }
        }
        Checked::Children { count, names }
    }

    pub(super) fn data<'a>(
        &self,
        context: &'a mut Context,
        data: Option<&'a [u8]>,
        version: i32,
    ) -> Result<Checked<'a>, Failure> {
        // Whether a node is plain follows from the path that the client asked for.
        if self.target.place.is_plain() {
            return Ok(Checked::Data { data, padding: 0 });
        }
        let keys = &context.bundle.keys;
        match envelope::open(keys, &self.target.path, data, version, context.payload) {
            Ok(Payload { data, padding, .. }) => Ok(Checked::Data { data, padding }),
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

    fn write(&self, checked: &Checked, out: &mut Vec<u8>) {
        match checked {
            Checked::Nothing => {}
            Checked::Int(value) => out.put_i32(*value),
            Checked::Echo => out.put_bytes(&self.echo),
            Checked::Created(path) => out.put_bytes(path.as_str().as_bytes()),
            Checked::Children { count, names } => {
                out.put_count(*count);
                out.put(names);
            }
            Checked::Acl(entries) => acl::write(entries, out),
            Checked::Data { data, .. } => out.put_nullable(*data),
        }
    }

    /// The length includes the padding, unless the data comes too or the client has just written it.
    fn write_stat(&self, mut stat: Stat, checked: &Checked, access: Access, out: &mut Vec<u8>) {
        let stored = stat.get(Stat::DATA_LENGTH);
        let length = match (checked, self.written) {
            _ if access < Access::Read => 0,
            (Checked::Data { data, .. }, _) => narrow(data.map_or(0, <[u8]>::len)),
            (_, Some(written)) => narrow(written),
            _ if self.target.place.is_plain() => stored,
            _ => stored.saturating_sub(narrow(OVERHEAD)).max(0),
        };
        stat.set(Stat::DATA_LENGTH, length);
        if access < Access::Read {
            let shown = match checked {
                Checked::Children { count, .. } => *count,
                _ => 0,
            };
            stat.set(Stat::CHILD_COUNT, narrow(shown));
        }
        out.put(&stat.0);
    }
}
