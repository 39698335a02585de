//! The node that a request names, and the path that ZooKeeper gets for it.

use super::Context;
use crate::format::name::{Names, Place};
use crate::format::sequential::{PLACEHOLDER, Prefix};
use crate::format::{PlainPath, StoredPath};
use crate::jute::Writer;
use crate::policy::Access;
use alloc::vec::Vec;

/// A chunk that ZooKeeper rejects, with or without a number after it.
const BAD_CHUNK: &str = "\u{1}";

#[derive(Clone)]
pub(super) struct Target {
    /// The path on which the request is authorised: the node, else its parent, else the root.
    pub(super) path: PlainPath,
    pub(super) place: Place,
    pub(super) kind: Kind,
}

/// The policy refuses a request for what would have been this target.
pub(super) struct Denied {
    pub(super) path: PlainPath,
    pub(super) kind: Kind,
}

#[derive(Clone)]
pub(super) enum Kind {
    Node,
    /// `path` is the parent.
    Sequential(Prefix),
    /// The path breaks ZooKeeper's rules, so no node has it.
    Bad,
}

impl Target {
    /// Appends the stored path of `asked`, if the client has the access that it `needs` there.
    pub(super) fn write(
        context: &mut Context,
        asked: &[u8],
        sequential: bool,
        needs: Access,
        out: &mut Vec<u8>,
    ) -> Result<Self, Denied> {
        let (path, kind, shown, suffix) = classify(asked, sequential);
        if context.rights.access(&path) < needs {
            // The path is not even encoded: its stored form would tell a host that helps the
            // client which ciphertext belongs to a guessed name.
            return Err(Denied { path, kind });
        }
        let (names, cache) = (&context.bundle.keys.names, &mut context.name_cache);
        let (stored, place) = match kind {
            Kind::Sequential(_) => cache.encode_parent(names, &path),
            Kind::Node | Kind::Bad => cache.encode(names, &path),
        };
        let slot = out.slot();
        if shown {
            out.put(stored.as_bytes());
        }
        suffix.iter().for_each(|part| out.put(part.as_bytes()));
        out.end_bytes(slot);
        Ok(Self { path, place, kind })
    }

    /// Appends a stored path that the host knows, or that lies above one which the client may name.
    pub(super) fn own(context: &mut Context, path: PlainPath, out: &mut Vec<u8>) -> Self {
        let (stored, place) = context.name_cache.encode(&context.bundle.keys.names, &path);
        out.put_bytes(stored.as_bytes());
        let kind = Kind::Node;
        Self { path, place, kind }
    }

    pub(super) fn stored(&self, names: &Names) -> StoredPath {
        names.encode(&self.path).0
    }
}

/// Gives the target's path and kind, whether that path starts the stored one, and constant text
/// to follow it.
///
/// Which error a bad path gets depends on the opcode, on whether its parent exists and on what
/// came before it in a multi. So ZooKeeper gets a stand-in that is bad in the same way, with none
/// of the client's text, and works the error out as it always does.
fn classify(asked: &[u8], sequential: bool) -> (PlainPath, Kind, bool, [&'static str; 2]) {
    let root = PlainPath::root;
    if sequential {
        if let Some(prefix) = Prefix::new(asked) {
            let parent = prefix.parent();
            return (parent, Kind::Sequential(prefix), true, ["/", PLACEHOLDER]);
        }
    } else if let Some(path) = PlainPath::new(asked) {
        return (path, Kind::Node, true, ["", ""]);
    } else if asked.is_empty() {
        // ZooKeeper reads the root for the empty path, and refuses to write it.
        return (root(), Kind::Node, false, ["", ""]);
    }

    if asked.contains(&0) {
        return (root(), Kind::Bad, false, ["/", "\0"]);
    }
    let Some(slash) = asked.iter().rposition(|&byte| byte == b'/') else {
        return (root(), Kind::Bad, false, ["", BAD_CHUNK]);
    };
    match (&asked[..slash], PlainPath::new(&asked[..slash])) {
        (_, Some(parent)) => (parent, Kind::Bad, true, ["/", BAD_CHUNK]),
        ([], None) => (root(), Kind::Bad, false, ["/", BAD_CHUNK]),
        (_, None) => (root(), Kind::Bad, false, ["/\u{1}/", BAD_CHUNK]),
    }
}
