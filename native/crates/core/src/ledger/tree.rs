//! ZooKeeper's tree, with no names and no payloads.

use super::ticket::{Data, Mode};
use super::voucher::{Fact, Stat, State};
use super::{Keys, NodeId, Sum, value_of};
use crate::jute::{Malformed, Reader, Writer};
use alloc::boxed::Box;
use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::ops::Bound::{self, Excluded, Unbounded};
use core::ops::RangeBounds;

/// A counter that has come this far is rare, and could freeze soon.
const HIGH_COUNTER: i32 = 1 << 30;
/// What a replica's report to the owner has room for.
const MAX_LISTED: usize = 48 << 10;

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// The root is its own parent.
    pub(super) parent: NodeId,
    pub(super) mode: Mode,
    /// An ephemeral's session, else 0.
    pub(super) owner: i64,
    pub(super) data: Data,
    pub(super) czxid: i64,
    pub(super) mzxid: i64,
    pub(super) pzxid: i64,
    pub(super) ctime: i64,
    pub(super) mtime: i64,
    pub(super) version: i32,
    /// How many children were ever created, which is the next sequence number.
    pub(super) created: i32,
    pub(super) children: i32,
    pub(super) descendants: i32,
    pub(super) sum: Sum,
}

/// A B-tree never stops to grow, and an export can go through it in pieces. Its pages are a third
/// empty, so they hold only pointers.
#[derive(Default)]
pub(super) struct Tree {
    nodes: BTreeMap<NodeId, Box<Node>>,
    ephemerals: BTreeMap<i64, BTreeSet<NodeId>>,
    /// For the owner, while the tree is only a host's word: how many nodes are notable, and the
    /// first that were planted. They are counted as they come, so that no import hides them.
    notable: i64,
    listed: Vec<u8>,
    frozen: Option<Frozen>,
}

/// What an export needs to give the tree of the moment at which it began.
struct Frozen {
    /// The ids that it has yet to pass, unless it has passed all.
    ahead: Option<(Bound<NodeId>, Bound<NodeId>)>,
    /// Those of them that have changed since, as they were.
    before: BTreeMap<NodeId, Option<Box<Node>>>,
}

impl Tree {
    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn get(&self, id: &NodeId) -> Option<&Node> {
        self.nodes.get(id).map(|node| &**node)
    }

    pub(super) fn get_mut(&mut self, id: &NodeId) -> Option<&mut Node> {
        self.keep(id);
        self.nodes.get_mut(id).map(|node| &mut **node)
    }

    pub(super) fn freeze(&mut self, on: bool) {
        self.frozen = on.then(|| Frozen {
            ahead: Some((Unbounded, Unbounded)),
            before: BTreeMap::new(),
        });
    }

    /// Call this before any change to a node.
    fn keep(&mut self, id: &NodeId) {
        if let Some(Frozen { ahead, before }) = &mut self.frozen
            && ahead.is_some_and(|ahead| ahead.contains(id))
        {
            before
                .entry(*id)
                .or_insert_with(|| self.nodes.get(id).cloned());
        }
    }

    /// Gives the next nodes of the frozen tree while `take` wants more. Returns whether it got all.
    pub(super) fn thaw(&mut self, mut take: impl FnMut(&NodeId, &Node) -> bool) -> bool {
        let Frozen { ahead, before } = self.frozen.as_mut().expect("an export has frozen it");
        for (id, node) in ahead
            .take()
            .into_iter()
            .flat_map(|ids| self.nodes.range(ids))
        {
            if !before.contains_key(id) && !take(id, node) {
                *ahead = Some((Excluded(*id), Unbounded));
                return false;
            }
        }
        while let Some((id, node)) = before.pop_first() {
            if node.is_some_and(|node| !take(&id, &node)) {
                return false;
            }
        }
        true
    }

    pub(super) fn ephemerals(&self, session: i64) -> impl Iterator<Item = NodeId> {
        self.ephemerals.get(&session).into_iter().flatten().copied()
    }

    pub(super) fn fact(&self, keys: &Keys, id: NodeId) -> Fact {
        let state = self.get(&id).map(|node| State {
            stat: node.stat(),
            value: node.data.value,
            listing: keys.listing(node.sum),
            descendants: node.descendants,
        });
        Fact { node: id, state }
    }

    /// Adds a node that its ancestors already count.
    pub(super) fn restore(&mut self, id: NodeId, node: Node) {
        if node.mode == Mode::Ephemeral {
            self.ephemerals.entry(node.owner).or_default().insert(id);
        }
        self.keep(&id);
        self.notable += i64::from(node.is_notable());
        self.nodes.insert(id, Box::new(node));
    }

    /// Adds a leaf.
    pub(super) fn insert(&mut self, keys: &Keys, id: NodeId, node: Node) {
        self.count(id, node.parent, 1, |sum| keys.add(sum, &id));
        self.restore(id, node);
    }

    /// Takes a leaf away.
    pub(super) fn remove(&mut self, keys: &Keys, id: NodeId) {
        self.keep(&id);
        let Some(node) = self.nodes.remove(&id) else {
            return;
        };
        self.count(id, node.parent, -1, |sum| keys.subtract(sum, &id));
        if let Some(owned) = self.ephemerals.get_mut(&node.owner)
            && owned.remove(&id)
            && owned.is_empty()
        {
            self.ephemerals.remove(&node.owner);
        }
    }

    fn count(&mut self, leaf: NodeId, parent: NodeId, change: i32, sum: impl Fn(Sum) -> Sum) {
        let (mut below, mut id) = (leaf, parent);
        while id != below
            && let Some(node) = self.get_mut(&id)
        {
            if below == leaf {
                node.children += change;
                node.sum = sum(node.sum);
            }
            node.descendants += change;
            (below, id) = (id, node.parent);
        }
    }

    /// Adds a node of the tree as the host has it, when the ledger is turned on.
    pub(super) fn plant(&mut self, keys: &Keys, input: &mut Reader) -> Result<(), Malformed> {
        let (path, node) = Node::described(keys, input)?;
        let id = keys.node(path);
        let has_place = match self.get(&node.parent) {
            Some(parent) => {
                // ZooKeeper's own node was never created. Its old versions let a counter wrap round.
                let own = i64::from(parent.parent == node.parent);
                let is_counted = i64::from(parent.children) - own < parent.created.into();
                let fits = is_counted || parent.created < 0;
                fits && parent.mode != Mode::Ephemeral && self.get(&id).is_none()
            }
            None => path == b"/" && node.mode == Mode::Persistent,
        };
        if !has_place || (node.mode == Mode::Ephemeral) != (node.owner != 0) {
            return Err(Malformed);
        }
        if node.is_notable() && self.listed.len() + 9 + path.len() <= MAX_LISTED {
            self.listed.push((node.mode == Mode::Reapable).into());
            self.listed.put_i32(node.created);
            self.listed.put_bytes(path);
        }
        self.insert(keys, id, node);
        Ok(())
    }

    pub(super) fn write_notable(&self, out: &mut Vec<u8>) {
        out.put_i64(self.notable);
        out.put(&self.listed);
    }
}

impl Node {
    /// A node as a host has it, with its stored path. It counts no children yet.
    pub(super) fn described<'a>(
        keys: &Keys,
        input: &mut Reader<'a>,
    ) -> Result<(&'a [u8], Self), Malformed> {
        let path = input.bytes()?;
        let node = Self {
            parent: keys.parent(path),
            czxid: input.i64()?,
            mzxid: input.i64()?,
            pzxid: input.i64()?,
            ctime: input.i64()?,
            mtime: input.i64()?,
            version: input.i32()?,
            created: input.i32()?,
            mode: Mode::of(input.i32()?)?,
            owner: input.i64()?,
            data: Data {
                length: input.i32()?,
                value: value_of(input.bytes()?),
            },
            children: 0,
            descendants: 0,
            sum: Sum::default(),
        };
        Ok((path, node))
    }

    /// Whether a host that has planted it falsely could do harm later, and with no alarm.
    fn is_notable(&self) -> bool {
        self.mode == Mode::Reapable || !(0..HIGH_COUNTER).contains(&self.created)
    }

    pub(super) fn stat(&self) -> Stat {
        // Clients see deletions counted too.
        let cversion = self.created.wrapping_mul(2).wrapping_sub(self.children);
        let fields: [&[u8]; 11] = [
            &self.czxid.to_be_bytes(),
            &self.mzxid.to_be_bytes(),
            &self.ctime.to_be_bytes(),
            &self.mtime.to_be_bytes(),
            &self.version.to_be_bytes(),
            &cversion.to_be_bytes(),
            &[0; 4],
            &self.owner.to_be_bytes(),
            &self.data.length.to_be_bytes(),
            &self.children.to_be_bytes(),
            &self.pzxid.to_be_bytes(),
        ];
        let (mut stat, mut at) = ([0; 68], 0);
        for field in fields {
            stat[at..at + field.len()].copy_from_slice(field);
            at += field.len();
        }
        stat
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put(&self.parent);
        out.push(self.mode as u8);
        self.data.write(out);
        for field in [
            self.owner, self.czxid, self.mzxid, self.pzxid, self.ctime, self.mtime,
        ] {
            out.put_i64(field);
        }
        for field in [self.version, self.created, self.children, self.descendants] {
            out.put_i32(field);
        }
        out.put(&self.sum.0);
    }

    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            parent: input.array()?,
            mode: Mode::read(input)?,
            data: Data::read(input)?,
            owner: input.i64()?,
            czxid: input.i64()?,
            mzxid: input.i64()?,
            pzxid: input.i64()?,
            ctime: input.i64()?,
            mtime: input.i64()?,
            version: input.i32()?,
            created: input.i32()?,
            children: input.i32()?,
            descendants: input.i32()?,
            sum: Sum(input.array()?),
        })
    }
}
