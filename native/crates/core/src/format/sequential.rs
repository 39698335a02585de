//! Sequential creates. Only the leader knows the number, and both the name and the envelope depend
//! on it, so the entry enclave sends a pending blob that the counter enclave finishes.

use super::envelope::{self, OpenError, Payload};
use super::keyset::Purpose;
use super::name::padded_length;
use super::{Keyset, NameCache, PlainPath};
use crate::Fault;
use crate::jute::{Reader, Writer};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// The name that ZooKeeper sees in place of the prefix.
pub const PLACEHOLDER: &str = "_";

const DIGITS: usize = 10;

/// The path that a sequential create asks for, to which ZooKeeper would append the number.
#[derive(Clone)]
pub struct Prefix {
    /// The prefix with number 0. No other number changes whether the path is valid.
    first: PlainPath,
}

impl Prefix {
    pub fn new(prefix: &[u8]) -> Option<Self> {
        PlainPath::new(&[prefix, &[b'0'; DIGITS]].concat()).map(|first| Self { first })
    }

    pub fn parent(&self) -> PlainPath {
        self.first.parent()
    }

    /// Whether `path` is this prefix and a number, spelt as ZooKeeper spells it.
    pub fn yields(&self, path: &PlainPath) -> bool {
        path.as_str()
            .strip_prefix(self.text())
            .and_then(|number| number.parse().ok())
            .is_some_and(|number| self.numbered(number) == *path)
    }

    pub(crate) fn text(&self) -> &str {
        let first = self.first.as_str();
        &first[..first.len() - DIGITS]
    }

    fn numbered(&self, number: i32) -> PlainPath {
        PlainPath::new(format!("{}{number:010}", self.text()).as_bytes())
            .expect("digits keep a path valid")
    }
}

/// Appends the pending blob, under the write epoch.
pub fn seal_pending(keys: &Keyset, prefix: &Prefix, payload: &Payload, out: &mut Vec<u8>) {
    // The blob's length must tell no more than the stored path will.
    let room: usize = prefix
        .first
        .chunks()
        .map(|chunk| 1 + padded_length(chunk.len()))
        .sum();
    envelope::encrypt(
        keys,
        Purpose::Pending,
        keys.write_epoch(),
        crate::random::random(),
        b"",
        out,
        |out| {
            out.put_bytes(prefix.text().as_bytes());
            out.put_count(room - prefix.text().len());
            out.resize(out.len() + room - prefix.text().len(), 0);
            payload.write(out);
        },
    );
}

/// The counter role: appends the stored chunk and the envelope that `blob` has with `number`.
/// Returns the whole stored path.
pub fn finish(
    keys: &Keyset,
    cache: &mut NameCache,
    number: i32,
    blob: &[u8],
    out: &mut Vec<u8>,
) -> Result<String, Fault> {
    let mut plain = zeroize::Zeroizing::new(Vec::with_capacity(blob.len()));
    // Only the pending key is tried, so stored data cannot be renamed through here.
    let epoch =
        envelope::decrypt(keys, Purpose::Pending, b"", blob, &mut plain).map_err(|error| {
            match error {
                OpenError::Damaged => Fault::Pending,
                OpenError::UnknownEpoch(_) => Fault::Epoch,
            }
        })?;
    let mut input = Reader::new(&plain);
    let path = Prefix::new(input.bytes()?)
        .ok_or(Fault::Pending)?
        .numbered(number);
    input.bytes()?;
    let payload = Payload::read(&mut input)?;

    let (stored, _) = cache.encode(&keys.names, &path);
    out.put_bytes(stored.rsplit('/').next().unwrap_or_default().as_bytes());
    let slot = out.slot();
    // The blob's epoch, not the newest: an old bundle must not be a way to write new values.
    envelope::seal_in_epoch(keys, epoch, &path, &payload, out);
    out.end_bytes(slot);
    Ok(stored)
}
