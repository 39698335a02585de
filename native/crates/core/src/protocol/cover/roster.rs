//! A parent's children, and how they fall into groups.

use crate::format::PlainPath;
use crate::protocol::Context;
use crate::protocol::target::Target;
use alloc::string::String;
use alloc::vec::Vec;
use hashbrown::HashMap;

/// What a name takes besides its text.
const ENTRY_BYTES: usize = 64;
/// Past this, a connection forgets its other rosters.
const ROOM: usize = 1 << 20;

/// The start of a child's tag, and its name.
type Child = (u64, String);

pub(super) struct Roster {
    /// The parent's `pzxid` when it had these children.
    pub(super) version: i64,
    /// In the order of their tags.
    children: Vec<Child>,
    held: usize,
}

#[derive(Default)]
pub(super) struct Rosters {
    by_parent: HashMap<String, Roster>,
    held: usize,
}

impl Roster {
    /// Only genuine names count, and each once. So whatever the host lists, it cannot make groups
    /// smaller, and learn more of a tag, with children that never were.
    pub(super) fn new(
        context: &mut Context,
        parent: &Target,
        version: i64,
        listed: &[&[u8]],
    ) -> Self {
        let names = &context.bundle.keys.names;
        let (mut children, mut held) = (Vec::new(), ENTRY_BYTES + parent.path.as_str().len());
        for stored in listed {
            match names.decode_child(&parent.place, stored) {
                Ok((_, place)) if place.is_plain() => {}
                Ok((name, place)) => {
                    children.push((place.tag_bits(), name));
                    held += ENTRY_BYTES + stored.len();
                }
                Err(_) => context
                    .notices
                    .damaged(|| parent.stored(names), Some(stored)),
            }
        }
        children.sort_unstable();
        children.dedup();
        Self {
            version,
            children,
            held,
        }
    }

    /// The group that a child with this tag is in, or would be. The children are halved by one bit
    /// of their tags after another, as long as both halves keep two thirds of `size`.
    pub(super) fn group(&self, tag: u64, size: usize) -> impl Iterator<Item = &str> {
        let mut group = &self.children[..];
        for bit in (0..u64::BITS).rev().map(|place| 1 << place) {
            let (zeros, ones) = group.split_at(group.partition_point(|(tag, _)| tag & bit == 0));
            if 3 * zeros.len().min(ones.len()) < 2 * size {
                break;
            }
            group = if tag & bit == 0 { zeros } else { ones };
        }
        group.iter().map(|(_, name)| name.as_str())
    }
}

impl Rosters {
    pub(super) fn get(&self, parent: &PlainPath) -> Option<&Roster> {
        self.by_parent.get(parent.as_str())
    }

    pub(super) fn insert(&mut self, parent: &PlainPath, roster: Roster) {
        self.held += roster.held;
        let old = self.by_parent.insert(parent.as_str().into(), roster);
        self.held -= old.map_or(0, |old| old.held);
    }

    /// Keeps at least the rosters that the read at hand needs.
    pub(super) fn trim(&mut self, is_needed: impl Fn(&str) -> bool) {
        if self.held > ROOM {
            self.by_parent.retain(|parent, _| is_needed(parent));
            self.by_parent.shrink_to_fit();
            self.held = self.by_parent.values().map(|roster| roster.held).sum();
        }
    }

    pub(super) fn held(&self) -> usize {
        self.held
    }
}
