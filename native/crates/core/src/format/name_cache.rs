//! Spares one client the cipher for names that it has just used.
//!
//! A hit shows in the timing. So the cache holds only names whose stored form the host may know:
//! a path must pass the policy before it is encoded here, and listed names are found by that form.

use super::name::{Names, Place};
use super::{Damaged, PlainPath};
use alloc::borrow::ToOwned;
use alloc::boxed::Box;
use alloc::string::String;
use hashbrown::HashMap;

/// What a listed name takes besides its two spellings.
const ENTRY_BYTES: usize = 128;
/// Once full, the listed names start afresh after this many times their room has missed. So a
/// listing that is too large does not pay for filling them again and again.
const PATIENCE: usize = 16;
/// A longer stored parent is not kept.
const MAX_PARENT: usize = 1024;

pub struct NameCache {
    /// The parent of the last path that was encoded, and its stored form. The root is empty.
    parent: String,
    stored_parent: String,
    place: Place,
    /// By stored name: the parent under which it opened, and what it opened to.
    listed: HashMap<Box<[u8]>, (Place, String)>,
    room: usize,
    /// The bytes of all names that `listed` has missed since it was empty.
    missed: usize,
}

impl NameCache {
    /// A cache with this many bytes of room for listed names.
    pub fn new(room: usize) -> Self {
        Self {
            parent: String::new(),
            stored_parent: String::new(),
            place: Place::ROOT,
            listed: HashMap::new(),
            room,
            missed: 0,
        }
    }

    pub(crate) fn clear(&mut self) {
        *self = Self::new(self.room);
    }

    /// As [`Names::encode`].
    pub fn encode(&mut self, names: &Names, path: &PlainPath) -> (String, Place) {
        let Some((parent, chunk)) = path.split_last() else {
            return ("/".into(), Place::ROOT);
        };
        let (mut stored, parent) = self.enter(names, parent);
        let place = names.push_child(&parent, chunk, &mut stored);
        (stored, place)
    }

    /// As `encode`, for a path whose child comes next. The root gives the empty text.
    pub fn encode_parent(&mut self, names: &Names, path: &PlainPath) -> (String, Place) {
        self.enter(names, path.as_str().trim_end_matches('/'))
    }

    fn enter(&mut self, names: &Names, parent: &str) -> (String, Place) {
        let mut stored = String::with_capacity(self.stored_parent.len() + 128);
        if parent == self.parent {
            stored.push_str(&self.stored_parent);
            return (stored, self.place);
        }
        let place = names.push_chunks(parent.split('/').skip(1), &mut stored);
        if stored.len() <= MAX_PARENT {
            parent.clone_into(&mut self.parent);
            self.stored_parent.clone_from(&stored);
            self.place = place;
        }
        (stored, place)
    }

    /// As [`Names::decode`].
    pub fn decode(&self, names: &Names, stored: &[u8]) -> Result<PlainPath, Damaged> {
        match stored.strip_prefix(self.stored_parent.as_bytes()) {
            Some([b'/', child @ ..]) if !child.is_empty() && !child.contains(&b'/') => {
                let (name, _) = names.decode_child(&self.place, child)?;
                Ok(PlainPath::join(&self.parent, &name))
            }
            _ => names.decode(stored).map(|(path, _)| path),
        }
    }

    /// As [`Names::decode_child`]. Appends the name to `path`, which must be the parent's.
    pub fn push_listed(
        &mut self,
        names: &Names,
        parent: &Place,
        stored: &[u8],
        path: &mut PlainPath,
    ) -> Result<(), Damaged> {
        if let Some((_, name)) = self.listed.get(stored).filter(|(under, _)| under == parent) {
            path.push(name);
            return Ok(());
        }
        let (name, _) = names.decode_child(parent, stored)?;
        path.push(&name);
        self.missed += ENTRY_BYTES + 2 * stored.len();
        if self.missed <= self.room {
            self.listed.insert(stored.into(), (*parent, name));
        } else if self.missed > PATIENCE * self.room {
            (self.listed, self.missed) = (HashMap::new(), 0);
        }
        Ok(())
    }
}
