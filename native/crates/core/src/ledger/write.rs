//! Runs one transaction on the tree, as ZooKeeper's `PrepRequestProcessor` and `DataTree` would.

use super::entry::Claim;
use super::ticket::{Data, Mode, Part, Stamp};
use super::tree::{Node, Tree};
use super::voucher::{Outcome, Stat, Verdict};
use super::{Keys, NodeId, Sum, code, event};
use alloc::vec::Vec;

/// Why a part cannot succeed.
#[derive(PartialEq, Eq)]
enum Failure {
    Code(i32),
    /// A bad path, for which ZooKeeper has several errors.
    Any,
    /// A sequential create with no stamp, or with another number than its parent's.
    Misnumbered,
}

pub(super) struct Write<'a> {
    tree: &'a mut Tree,
    keys: &'a Keys,
    zxid: i64,
    time: i64,
    /// The type and node of each watch event.
    pub(super) events: Vec<(i32, NodeId)>,
    written: Vec<(NodeId, Stat)>,
    /// Each node before each change to it.
    undo: Vec<(NodeId, Option<Node>)>,
}

impl<'a> Write<'a> {
    pub(super) fn new(tree: &'a mut Tree, keys: &'a Keys, zxid: i64, time: i64) -> Self {
        Self {
            tree,
            keys,
            zxid,
            time,
            events: Vec::new(),
            written: Vec::new(),
            undo: Vec::new(),
        }
    }

    /// Leaves the tree changed only if the host claims success and the model agrees.
    pub(super) fn run(&mut self, session: i64, parts: &[Part], claim: &Claim) -> Outcome {
        let honest = self.agrees(session, parts, claim);
        if !honest || claim.code != 0 {
            self.roll_back();
        }
        Outcome {
            verdict: if honest { Verdict::Ran } else { Verdict::Lie },
            code: claim.code,
            index: claim.index,
            written: core::mem::take(&mut self.written),
        }
    }

    fn agrees(&mut self, session: i64, parts: &[Part], claim: &Claim) -> bool {
        let succeeded = match (claim.code, usize::try_from(claim.index)) {
            (0, Ok(0)) => parts.len(),
            (..0, Ok(index)) if index <= parts.len() => index,
            _ => return false,
        };
        let keys = self.keys;
        let stamps = claim.stamps.chunks(Stamp::LENGTH);
        let stamps = &mut stamps.filter_map(|stamp| Stamp::open(keys, stamp).ok());
        let mut run = |part| self.part(session, part, stamps);
        // A failed multi tells the client that the parts before the failure would have succeeded.
        parts[..succeeded].iter().all(|part| run(part).is_ok())
            && (!code::is_about_tree(claim.code)
                || parts.get(succeeded).is_some_and(|part| match run(part) {
                    Err(failure) => [Failure::Code(claim.code), Failure::Any].contains(&failure),
                    Ok(()) => *part == Part::Outside,
                }))
    }

    fn part(
        &mut self,
        session: i64,
        part: &Part,
        stamps: &mut impl Iterator<Item = Stamp>,
    ) -> Result<(), Failure> {
        match *part {
            Part::Create {
                node,
                parent,
                mode,
                data,
            } => self.create(session, node, parent, mode, data),
            Part::Sequential { parent, mode, blob } => {
                let number = self.find(&parent, -1)?.created;
                let stamp = stamps.find(|stamp| stamp.blob == blob);
                let stamp = stamp
                    .filter(|stamp| stamp.number == number)
                    .ok_or(Failure::Misnumbered)?;
                self.create(session, stamp.node, parent, mode, stamp.data)
            }
            Part::Delete { node, version } => match self.find(&node, version)? {
                found if found.children == 0 && found.parent != node => {
                    self.delete(node);
                    Ok(())
                }
                _ => Err(Failure::Code(code::NOT_EMPTY)),
            },
            Part::Set {
                node,
                version,
                data,
            } => {
                self.find(&node, version)?;
                let (zxid, time) = (self.zxid, self.time);
                let set = self.edit(node);
                (set.data, set.mzxid, set.mtime) = (data, zxid, time);
                set.version = set.version.wrapping_add(1);
                let stat = set.stat();
                self.written.push((node, stat));
                self.events.push((event::DATA_CHANGED, node));
                Ok(())
            }
            Part::Check { node, version } => self.find(&node, version).map(drop),
            Part::Raise { node, created } => {
                let created = self.find(&node, -1)?.created.max(created);
                self.edit(node).created = created;
                Ok(())
            }
            Part::Outside => Ok(()),
            Part::Bad => Err(Failure::Any),
        }
    }

    fn find(&self, id: &NodeId, version: i32) -> Result<&Node, Failure> {
        match self.tree.get(id) {
            None => Err(Failure::Code(code::NO_NODE)),
            Some(node) if version == -1 || version == node.version => Ok(node),
            Some(_) => Err(Failure::Code(code::BAD_VERSION)),
        }
    }

    fn create(
        &mut self,
        session: i64,
        id: NodeId,
        parent: NodeId,
        mode: Mode,
        data: Data,
    ) -> Result<(), Failure> {
        if self.find(&parent, -1)?.mode == Mode::Ephemeral {
            return Err(Failure::Code(code::NO_CHILDREN_FOR_EPHEMERALS));
        }
        if self.tree.get(&id).is_some() {
            return Err(Failure::Code(code::NODE_EXISTS));
        }
        let (zxid, time) = (self.zxid, self.time);
        let above = self.edit(parent);
        // ZooKeeper's counter stops at its largest value, and leaves pzxid alone from then on.
        if let Some(created) = above.created.checked_add(1) {
            (above.created, above.pzxid) = (created, zxid);
        }
        let node = Node {
            parent,
            mode,
            owner: if mode == Mode::Ephemeral { session } else { 0 },
            data,
            czxid: zxid,
            mzxid: zxid,
            pzxid: zxid,
            ctime: time,
            mtime: time,
            version: 0,
            created: 0,
            children: 0,
            descendants: 0,
            sum: Sum::default(),
        };
        self.undo.push((id, None));
        self.tree.insert(self.keys, id, node);
        self.written.push((id, node.stat()));
        self.events
            .extend([(event::CREATED, id), (event::CHILDREN_CHANGED, parent)]);
        Ok(())
    }

    /// Takes away a leaf that is there.
    pub(super) fn delete(&mut self, id: NodeId) {
        let (node, zxid) = (*self.tree.get(&id).expect("the node was found"), self.zxid);
        let above = self.edit(node.parent);
        above.pzxid = above.pzxid.max(zxid);
        self.undo.push((id, Some(node)));
        self.tree.remove(self.keys, id);
        self.events
            .extend([(event::DELETED, id), (event::CHILDREN_CHANGED, node.parent)]);
    }

    fn edit(&mut self, id: NodeId) -> &mut Node {
        let node = self.tree.get_mut(&id).expect("the node was found");
        self.undo.push((id, Some(*node)));
        node
    }

    fn roll_back(&mut self) {
        while let Some((id, before)) = self.undo.pop() {
            match (before, self.tree.get_mut(&id)) {
                (Some(before), Some(node)) => *node = before,
                (Some(before), None) => self.tree.insert(self.keys, id, before),
                (None, _) => self.tree.remove(self.keys, id),
            }
        }
        self.events.clear();
        self.written.clear();
    }
}
