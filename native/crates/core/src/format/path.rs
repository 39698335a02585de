//! The two kinds of path. They are different types, so one cannot be sent in place of the other.

use alloc::string::String;

/// The most levels that a path can have.
pub const MAX_DEPTH: usize = 1024;

/// A client's path that meets ZooKeeper's rules. It is secret, so it has no `Debug`.
#[derive(Clone, PartialEq, Eq)]
pub struct PlainPath(String);

/// A path as the host sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StoredPath(pub(super) String);

impl PlainPath {
    pub fn root() -> Self {
        Self("/".into())
    }

    /// ZooKeeper sees only well-formed ciphertext, so its path rules are applied here.
    pub fn new(path: &[u8]) -> Option<Self> {
        let path = str::from_utf8(path).ok()?;
        let below_root = path.strip_prefix('/')?;
        let valid = below_root.is_empty()
            || below_root
                .split('/')
                .enumerate()
                .all(|(depth, chunk)| depth < MAX_DEPTH && is_valid_chunk(chunk));
        valid.then(|| Self(path.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.len() == 1
    }

    pub fn chunks(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|chunk| !chunk.is_empty())
    }

    /// The root is its own parent.
    pub fn parent(&self) -> Self {
        let end = self.0.rfind('/').unwrap_or(0).max(1);
        Self(self.0[..end].into())
    }

    /// The text before and after the last slash, unless this is the root.
    pub(crate) fn split_last(&self) -> Option<(&str, &str)> {
        self.0.rsplit_once('/').filter(|_| !self.is_root())
    }

    /// Undoes `split_last`, with a chunk that is known to be valid.
    pub(super) fn join(parent: &str, chunk: &str) -> Self {
        Self([parent, "/", chunk].concat())
    }

    /// Goes back up to `ancestor`.
    pub(crate) fn return_to(&mut self, ancestor: &Self) {
        self.0.truncate(ancestor.0.len());
    }

    /// Goes down to a child whose name was decrypted, and so was valid when it was encrypted.
    pub(crate) fn push(&mut self, chunk: &str) {
        if !self.is_root() {
            self.0.push('/');
        }
        self.0.push_str(chunk);
    }
}

impl StoredPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

pub(super) fn is_valid_chunk(chunk: &str) -> bool {
    // Java sees a character past U+FFFF as two surrogates, which ZooKeeper forbids.
    let forbidden = |c| matches!(c, '\0'..='\x1f' | '/' | '\x7f'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' | '\u{fff0}'..);
    // Most names are printable ASCII, which is much quicker to check than to decode.
    let usual = |byte| matches!(byte, b' '..=b'~') && byte != b'/';
    !matches!(chunk, "" | "." | "..") && (chunk.bytes().all(usual) || !chunk.contains(forbidden))
}
