//! `setWatches`, with which a client sets its watches again and learns what it has missed.

use super::watches::{CHILD, DATA, ENTRY_BYTES, PERSISTENT, RECURSIVE, STEP};
use super::{Answered, Cover, group_size};
use crate::fault::End;
use crate::format::PlainPath;
use crate::jute::{Malformed, Reader, Writer};
use crate::ledger::event::{CREATED, DATA_CHANGED, DELETED};
use crate::protocol::answer::Stat;
use crate::protocol::event::NO_ZXID;
use crate::protocol::expected::Expected;
use crate::protocol::request::{BODY, Request};
use crate::protocol::step::Step;
use crate::protocol::{Context, code, opcode};
use alloc::string::String;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// The watches in each list. The first is for nodes that existed, the second for those that did not.
const LISTS: [u8; 5] = [DATA, DATA, CHILD, PERSISTENT, RECURSIVE];

/// Each waits in the heap for its fetch.
const MAX_RECHECKS: usize = 16 << 10;

/// The host gives this version of the ACL with a node that it has read in spite of the ACL.
const FORBIDDEN: i32 = -1;

/// The watches that count once ZooKeeper has answered: for each path, a bit for each list.
#[derive(Default)]
pub(super) struct Restoring {
    lists: HashMap<String, u8>,
    pub(super) held: usize,
}

/// A one-time watch on a covered node, with what the client last knew of that node.
#[derive(Clone, Copy)]
pub(super) struct Recheck {
    existed: bool,
    zxid: i64,
}

impl Restoring {
    /// ZooKeeper has sent an event in place of setting a watch.
    pub(super) fn fired(&mut self, kind: i32, path: &PlainPath) {
        if let Some(lists) = self.lists.get_mut(path.as_str()) {
            *lists &= !match kind {
                DATA_CHANGED => 0b001,
                CREATED => 0b010,
                DELETED => 0b101,
                _ => 0b100,
            };
        }
    }
}

impl Cover {
    /// Takes the covered nodes out of the request, and gives what is left. A one-time watch on such
    /// a node costs a fetch, to learn whether the client has missed a change.
    pub(super) fn restore(&mut self, context: &mut Context, frame: &[u8]) -> Result<Vec<u8>, End> {
        let rest = self.split(context, frame).expect("it was written here");
        rest.ok_or(End::Client(
            "one setWatches has over 16,384 watches on covered nodes",
        ))
    }

    fn split(&mut self, context: &mut Context, frame: &[u8]) -> Result<Option<Vec<u8>>, Malformed> {
        let input = &mut Reader::new(&frame[BODY..]);
        let (zxid, mut rest) = (input.i64()?, Vec::from(&frame[..BODY + 8]));
        let lists = input.until_end(|input| input.list(Reader::bytes))?;
        for (list, paths) in lists.iter().enumerate() {
            let (slot, mut kept) = (rest.slot(), 0);
            for stored in paths {
                let (path, _) = context
                    .bundle
                    .keys
                    .names
                    .decode(stored)
                    .map_err(|_| Malformed)?;
                let mut frame = Vec::from([0; BODY]);
                let step = Step::own(context, opcode::EXISTS, path, &mut frame);
                let covered = LISTS[list] != CHILD && group_size(context, &step.target).is_some();
                if covered {
                    self.subscribe(context, &step.target.path);
                } else {
                    rest.put_bytes(stored);
                    kept += 1;
                }
                if covered && LISTS[list] == DATA {
                    if self.jobs.len() > MAX_RECHECKS {
                        return Ok(None);
                    }
                    let request = Request::own(opcode::EXISTS, Expected::Step(step));
                    let existed = list == 0;
                    self.push(request, frame, Some(Recheck { existed, zxid }));
                } else {
                    let path = step.target.path.as_str().into();
                    *self.restoring.lists.entry(path).or_default() |= 1 << list;
                    self.restoring.held += (ENTRY_BYTES + stored.len()).next_multiple_of(STEP);
                }
            }
            rest.end_count(slot, kept);
        }
        Ok(Some(rest))
    }

    pub(super) fn restored(&mut self, context: &Context) {
        for (path, lists) in core::mem::take(&mut self.restoring).lists {
            let path = PlainPath::new(path.as_bytes()).expect("it was one");
            for list in (0..LISTS.len()).filter(|list| lists & 1 << list != 0) {
                self.watches.add(context, &path, LISTS[list]);
            }
        }
    }

    pub(super) fn recheck(
        &mut self,
        context: &Context,
        known: Recheck,
        answered: &Answered,
    ) -> Result<(), End> {
        let path = &answered
            .expected
            .steps()
            .next()
            .expect("an exists")
            .target
            .path;
        let stat = Stat::parse(&mut Reader::new(&answered.body)).ok();
        let missed = match (&stat, known.existed) {
            (Some(stat), true) => (stat.zxid(Stat::MZXID) > known.zxid).then_some(DATA_CHANGED),
            (Some(_), false) => Some(CREATED),
            (None, existed) if answered.error == code::NO_NODE => existed.then_some(DELETED),
            (None, _) => {
                return Err(End::Host(
                    "a watch on a covered node could not be set again",
                ));
            }
        };
        if missed.is_none() {
            self.watches.add(context, path, DATA);
        }
        let forbidden = stat.is_some_and(|stat| stat.get(Stat::ACL_VERSION) == FORBIDDEN);
        self.tell(context, missed.filter(|_| !forbidden), NO_ZXID, path);
        Ok(())
    }
}
