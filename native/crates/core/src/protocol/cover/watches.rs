//! A watch on a covered node would name it. So ZooKeeper gets one recursive watch on the rule's
//! path, and this file keeps the client's own watches there, as ZooKeeper would have. Each event
//! makes a record for the client, which holds a filler if the client is not to get the event.

use super::Cover;
use crate::format::PlainPath;
use crate::jute::Writer;
use crate::ledger::event::{CHILDREN_CHANGED, CREATED, DELETED};
use crate::policy::{Access, prefixes};
use crate::protocol::event::{CONNECTED, Event, NO_ZXID, write_ping};
use crate::protocol::expected::Expected;
use crate::protocol::request::{BODY, Request};
use crate::protocol::step::Step;
use crate::protocol::target::{Kind, Target};
use crate::protocol::{Context, Reply, code, opcode};
use alloc::string::String;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// The kinds of watch on one path, and the mark of a rule's path that ZooKeeper watches for us.
pub(super) const CHILD: u8 = 1;
pub(super) const DATA: u8 = 2;
pub(super) const PERSISTENT: u8 = 4;
pub(super) const RECURSIVE: u8 = 8;
const SUBSCRIBED: u8 = 16;

/// By the number of `addWatch`'s mode, and of a watcher's type less one.
const MODES: [u8; 2] = [PERSISTENT, RECURSIVE];
const TYPES: [u8; 5] = [
    CHILD,
    DATA,
    CHILD | DATA | PERSISTENT | RECURSIVE,
    PERSISTENT,
    RECURSIVE,
];
const RECURSIVE_MODE: i32 = 1;

/// The host adds these to an event's state if ACLs forbid the client its node, or that node's parent.
const HIDDEN: i32 = 0x100;
const PARENT_HIDDEN: i32 = 0x200;

/// A record's length shows that of an event in steps of this many bytes.
pub(super) const STEP: usize = 256;
pub(super) const ENTRY_BYTES: usize = 96;
const LEAST_HELD: usize = 16 << 10;

#[derive(Default)]
pub(super) struct Watches {
    by_path: HashMap<String, u8>,
    held: usize,
    most_held: usize,
}

/// Whether the watches on this step's path are kept here.
pub(super) fn keeps(context: &Context, step: &Step) -> bool {
    can_fire(step) && top(context, &step.target.path).is_some()
}

fn can_fire(step: &Step) -> bool {
    matches!(step.target.kind, Kind::Node) && !step.blank
}

/// The path of the outermost rule at or above `path`.
fn top<'a>(context: &Context, path: &'a PlainPath) -> Option<&'a str> {
    let mut rules = context.bundle.policy.cover_rules(path.as_str());
    rules.next().map(|(top, _)| top)
}

/// The kinds of watch that a call names, unless ZooKeeper would not know its mode or type.
fn named(step: &Step) -> Option<u8> {
    let number = usize::try_from(step.tail).ok()?;
    match step.node.opcode {
        opcode::ADD_WATCH => MODES.get(number).copied(),
        _ => TYPES.get(number.checked_sub(1)?).copied(),
    }
}

impl Watches {
    /// The host can probe this. So it does not fall when a watch fires, and rises only by doubling.
    pub(super) fn held(&self) -> usize {
        self.most_held.max(LEAST_HELD).next_power_of_two()
    }

    /// ZooKeeper's error code for an `addWatch`, `checkWatches` or `removeWatches`.
    pub(super) fn judge(&self, step: &Step) -> i32 {
        match named(step) {
            None => code::MARSHALLING_ERROR,
            Some(_) if step.node.opcode == opcode::ADD_WATCH => code::OK,
            Some(kinds) if self.has(step.target.path.as_str(), kinds) => code::OK,
            Some(_) => code::NO_WATCHER,
        }
    }

    fn has(&self, path: &str, kinds: u8) -> bool {
        self.by_path.get(path).is_some_and(|set| set & kinds != 0)
    }

    /// A recursive watch outside the rules may reach into them.
    pub(super) fn add(&mut self, context: &Context, path: &PlainPath, kind: u8) {
        if kind == RECURSIVE || top(context, path).is_some() {
            let set = self.by_path.entry(path.as_str().into()).or_insert_with(|| {
                self.held += ENTRY_BYTES + path.as_str().len();
                0
            });
            *set |= kind;
            self.most_held = self.most_held.max(self.held);
        }
    }

    /// Returns whether there was such a watch.
    fn remove(&mut self, path: &str, kinds: u8) -> bool {
        let Some(set) = self.by_path.get_mut(path) else {
            return false;
        };
        let had = *set & kinds != 0;
        *set &= !kinds;
        if *set == 0 {
            self.by_path.remove(path);
            self.held -= ENTRY_BYTES + path.len();
        }
        had
    }

    /// Uses up the watches that an event of ZooKeeper's fires, and says whether there were any.
    fn fire(&mut self, kind: i32, path: &str, covered: bool) -> bool {
        if kind == CHILDREN_CHANGED {
            return self.remove(path, CHILD) | (!covered && self.has(path, PERSISTENT));
        }
        self.remove(path, if kind == DELETED { DATA | CHILD } else { DATA })
            | self.has(path, PERSISTENT)
            | prefixes(path).any(|above| self.has(above, RECURSIVE))
    }
}

impl Cover {
    /// Has ZooKeeper report every change under the rule that covers `path`.
    pub(super) fn subscribe(&mut self, context: &mut Context, path: &PlainPath) {
        let top = top(context, path).filter(|top| !self.watches.has(top, SUBSCRIBED));
        if let Some(top) = top.and_then(|top| PlainPath::new(top.as_bytes())) {
            self.watches.add(context, &top, SUBSCRIBED);
            let mut frame = Vec::from([0; BODY]);
            Target::own(context, top, &mut frame);
            frame.put_i32(RECURSIVE_MODE);
            self.push(
                Request::own(opcode::ADD_WATCH, Expected::Subscribe),
                frame,
                None,
            );
        }
    }

    /// Follows a reply that goes to the client with this error code.
    pub(in crate::protocol) fn observe(&mut self, context: &Context, step: &Step, error: i32) {
        let (path, watches) = (&step.target.path, &mut self.watches);
        match (step.node.opcode, error, named(step)) {
            _ if !can_fire(step) => {}
            (opcode::ADD_WATCH, code::OK, Some(kind)) => watches.add(context, path, kind),
            (opcode::REMOVE_WATCHES, code::OK, Some(kinds)) => {
                watches.remove(path.as_str(), kinds);
            }
            _ if step.tail == 0 => {}
            (opcode::GET_DATA | opcode::EXISTS, code::OK, _)
            | (opcode::EXISTS, code::NO_NODE, _) => {
                watches.add(context, path, DATA);
            }
            (opcode::GET_CHILDREN | opcode::GET_CHILDREN2, code::OK, _) => {
                watches.add(context, path, CHILD);
            }
            _ => {}
        }
    }

    /// Takes the host's marks off an event, and gives them.
    pub(in crate::protocol) fn unmark(event: &mut Event) -> i32 {
        let marks = event.state & (HIDDEN | PARENT_HIDDEN);
        event.state ^= marks;
        marks
    }

    /// Returns whether the event goes to the client in the usual way.
    pub(in crate::protocol) fn event(
        &mut self,
        context: &Context,
        event: &Event,
        marks: i32,
    ) -> bool {
        let decoded = context.bundle.keys.names.decode(event.path).ok();
        let is_change = (CREATED..=CHILDREN_CHANGED).contains(&event.kind);
        let Some((path, _)) = decoded.filter(|(path, _)| is_change && top(context, path).is_some())
        else {
            return marks & HIDDEN == 0;
        };
        if event.zxid == NO_ZXID {
            self.restoring.fired(event.kind, &path);
            return marks & HIDDEN == 0;
        }
        let is_covered = |path| context.bundle.policy.group_size(path).is_some();
        let fires = self
            .watches
            .fire(event.kind, path.as_str(), is_covered(&path))
            && marks & HIDDEN == 0;
        if !top(context, &path).is_some_and(|top| self.watches.has(top, SUBSCRIBED)) {
            return fires;
        }
        self.tell(context, fires.then_some(event.kind), event.zxid, &path);

        // A recursive watch does not report changed children, which a persistent one must.
        let parent = path.parent();
        if matches!(event.kind, CREATED | DELETED) && is_covered(&parent) {
            let fires = self.watches.has(parent.as_str(), PERSISTENT);
            self.watches
                .remove(parent.as_str(), if fires { CHILD } else { 0 });
            let kind = (fires && marks & PARENT_HIDDEN == 0).then_some(CHILDREN_CHANGED);
            self.tell(context, kind, event.zxid, &parent);
        }
        false
    }

    /// Makes an event of this kind, or a filler of the same length. A filler is the reply to a ping:
    /// TLS libraries refuse a run of empty records, and kazoo would wait for the rest of a frame.
    pub(super) fn tell(
        &mut self,
        context: &Context,
        kind: Option<i32>,
        zxid: i64,
        path: &PlainPath,
    ) {
        let mut reply = Reply::default();
        let event = Event {
            zxid,
            kind: kind.unwrap_or_default(),
            state: CONNECTED,
            path: path.as_str().as_bytes(),
        };
        event.write(&mut reply.frame);
        let room = reply.frame.len().next_multiple_of(STEP);
        if kind.is_none() || context.rights.access(path) < Access::See {
            reply.frame.clear();
            write_ping(NO_ZXID, &mut reply.frame);
        }
        reply.pad_to(room);
        self.outbox.push(reply);
    }
}
