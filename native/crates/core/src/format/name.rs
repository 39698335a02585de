//! Names: each chunk of a path is encrypted deterministically, bound to its parent.

use super::path::{MAX_DEPTH, is_valid_chunk};
use super::secret::Secret;
use super::{Damaged, PlainPath, StoredPath, VERSION};
use aes::Aes256Enc;
use aes_siv::KeyInit;
use aes_siv::siv::CmacSiv;
use alloc::string::String;
use alloc::vec::Vec;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use core::cell::RefCell;

const BLOCK: usize = 16;

/// The library expands a key for each name, and SIV needs only the half that encrypts.
type Aes256Siv = CmacSiv<Aes256Enc>;

pub struct Names {
    siv: RefCell<Aes256Siv>,
}

/// Where a node stands in the tree: all that is needed to encode or decode its children.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Place {
    tag: [u8; BLOCK],
    region: Region,
    in_quota: bool,
    plain: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Region {
    Root,
    Zookeeper,
    Other,
}

impl Place {
    pub const ROOT: Self = Self {
        tag: [0; BLOCK],
        region: Region::Root,
        in_quota: false,
        plain: false,
    };

    /// What `is_plain` says of the node at `path`, which takes no key.
    pub fn is_plain_path(path: &PlainPath) -> bool {
        path.chunks()
            .fold(Self::ROOT, |place, chunk| place.child(chunk, place.tag))
            .plain
    }

    /// Whether ZooKeeper itself reads this node, so that its name and data stay plain.
    pub fn is_plain(&self) -> bool {
        self.plain
    }

    /// The start of the node's tag, which the host can read in its stored name.
    pub(crate) fn tag_bits(&self) -> u64 {
        u64::from_be_bytes(core::array::from_fn(|i| self.tag[i]))
    }

    /// The only names that the host may see. This follows from the plaintext path alone.
    fn leaves_plain(&self, chunk: &[u8]) -> bool {
        match chunk {
            b"zookeeper" => self.region == Region::Root,
            b"config" | b"quota" => self.region == Region::Zookeeper,
            b"zookeeper_limits" | b"zookeeper_stats" => self.in_quota,
            _ => false,
        }
    }

    fn child(&self, chunk: &str, tag: [u8; BLOCK]) -> Self {
        let plain = self.leaves_plain(chunk.as_bytes());
        let (tag, region, in_quota) = match chunk {
            "zookeeper" if plain => (tag, Region::Zookeeper, self.in_quota),
            // ZooKeeper finds a quota by the stored path that follows, so the tree starts again.
            "quota" if plain => (Self::ROOT.tag, Region::Root, true),
            _ => (tag, Region::Other, self.in_quota),
        };
        Self {
            tag,
            region,
            in_quota,
            plain,
        }
    }
}

impl Names {
    pub(super) fn new(secret: &Secret) -> Self {
        let key = secret.derive::<64>(b"name", b"");
        Self {
            siv: RefCell::new(Aes256Siv::new((&*key).into())),
        }
    }

    pub fn encode(&self, path: &PlainPath) -> (StoredPath, Place) {
        let mut stored = String::with_capacity(128);
        let place = self.push_chunks(path.chunks(), &mut stored);
        if path.is_root() {
            stored.push('/');
        }
        (StoredPath(stored), place)
    }

    /// Appends the stored path that leads from the root through `chunks`.
    pub(super) fn push_chunks<'a>(
        &self,
        chunks: impl Iterator<Item = &'a str>,
        stored: &mut String,
    ) -> Place {
        chunks.fold(Place::ROOT, |place, chunk| {
            self.push_child(&place, chunk, stored)
        })
    }

    /// Appends a slash and the stored name of a child.
    pub(super) fn push_child(&self, parent: &Place, chunk: &str, stored: &mut String) -> Place {
        let sealed = self.seal(parent, chunk);
        let place = parent.child(chunk, tag_of(&sealed));
        stored.push('/');
        if place.plain {
            stored.push_str(chunk);
        } else {
            URL_SAFE_NO_PAD.encode_string(sealed, stored);
        }
        place
    }

    pub fn decode(&self, stored: &[u8]) -> Result<(PlainPath, Place), Damaged> {
        let below_root = stored.strip_prefix(b"/").ok_or(Damaged)?;
        let (mut path, mut place) = (PlainPath::root(), Place::ROOT);
        if below_root.is_empty() {
            return Ok((path, place));
        }
        for (depth, stored) in below_root.split(|&byte| byte == b'/').enumerate() {
            if depth == MAX_DEPTH {
                return Err(Damaged);
            }
            let chunk;
            (chunk, place) = self.decode_child(&place, stored)?;
            path.push(&chunk);
        }
        Ok((path, place))
    }

    /// Every name has one stored spelling, and any other is damage.
    pub fn decode_child(&self, parent: &Place, stored: &[u8]) -> Result<(String, Place), Damaged> {
        if parent.leaves_plain(stored) {
            let chunk = str::from_utf8(stored).map_err(|_| Damaged)?;
            return Ok((
                chunk.into(),
                parent.child(chunk, tag_of(&self.seal(parent, chunk))),
            ));
        }
        // This engine refuses padding and stray trailing bits.
        let mut sealed = URL_SAFE_NO_PAD.decode(stored).map_err(|_| Damaged)?;
        let Some(([VERSION, tag @ ..], body)) = sealed.split_first_chunk_mut::<{ 1 + BLOCK }>()
        else {
            return Err(Damaged);
        };
        let tag = *tag;
        self.siv
            .borrow_mut()
            .decrypt_inout_detached([&[VERSION][..], &parent.tag], body.into(), &tag.into())
            .map_err(|_| Damaged)?;
        sealed.drain(..1 + BLOCK);
        let padded = sealed.len();
        while sealed.pop_if(|byte| *byte == 0).is_some() {}
        let chunk = String::from_utf8(sealed).map_err(|_| Damaged)?;
        if padded != padded_length(chunk.len())
            || !is_valid_chunk(&chunk)
            || parent.leaves_plain(chunk.as_bytes())
        {
            return Err(Damaged);
        }
        let place = parent.child(&chunk, tag);
        Ok((chunk, place))
    }

    /// `version | tag | ciphertext`. The parent's tag is associated data, so a name cannot move.
    fn seal(&self, parent: &Place, chunk: &str) -> Vec<u8> {
        let mut sealed = alloc::vec![0; 1 + BLOCK + padded_length(chunk.len())];
        let (head, body) = sealed.split_at_mut(1 + BLOCK);
        body[..chunk.len()].copy_from_slice(chunk.as_bytes());
        let tag = self
            .siv
            .borrow_mut()
            .encrypt_inout_detached([&[VERSION][..], &parent.tag], body.into())
            .expect("SIV takes two headers");
        head[0] = VERSION;
        head[1..].copy_from_slice(&tag);
        sealed
    }
}

fn tag_of(sealed: &[u8]) -> [u8; BLOCK] {
    sealed[1..=BLOCK].try_into().expect("a tag is one block")
}

/// The length of a chunk as far as the host can tell it.
pub(super) fn padded_length(length: usize) -> usize {
    length.next_multiple_of(BLOCK)
}
