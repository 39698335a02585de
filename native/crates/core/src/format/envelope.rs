//! Payloads: each is encrypted under an epoch's key, bound to its path and, where known, its version.

use super::keyset::Purpose;
use super::{Damaged, Keyset, PlainPath};
use crate::jute::{Malformed, Reader, Writer};
use crate::random::random;
use aes_siv::aead::AeadInOut;
use alloc::vec::Vec;
use core::ops::Range;

const NONCE: usize = 24;
pub(crate) const NONCE_AT: usize = 1 + 4;
/// The part of a padded value's nonce that tells its padding. The rest stays random.
const HINT: Range<usize> = 10..16;
const HEADER: usize = NONCE_AT + NONCE;
const RESERVED: usize = 16;
const INNER: usize = 16 + RESERVED;
const TAG: usize = 16;

/// How much longer an envelope is than its data and padding.
pub const OVERHEAD: usize = HEADER + INNER + TAG;

const NULL: u32 = 1;
const VERSION_BOUND: u32 = 2;
/// A reader must understand these flags. The upper half is for those that it may ignore.
const CRITICAL: u32 = 0xffff;

/// What an envelope holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Payload<'a> {
    pub data: Option<&'a [u8]>,
    /// The version that the node has while it holds this value, if the writer knew it.
    pub version: Option<i32>,
    /// How many zeros follow the data.
    pub padding: usize,
    /// By [`Keyset::writer`], or 0 if that is not known.
    pub writer: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OpenError {
    Damaged,
    /// Not damage by itself: this keyset may be behind.
    UnknownEpoch(u32),
}

impl From<Damaged> for OpenError {
    fn from(_: Damaged) -> Self {
        Self::Damaged
    }
}

impl From<Malformed> for OpenError {
    fn from(_: Malformed) -> Self {
        Self::Damaged
    }
}

/// Appends the envelope of `payload` at `path`, under the write epoch.
pub fn seal(keys: &Keyset, path: &PlainPath, payload: &Payload, out: &mut Vec<u8>) {
    seal_in_epoch(keys, keys.write_epoch(), path, payload, out);
}

pub(super) fn seal_in_epoch(
    keys: &Keyset,
    epoch: u32,
    path: &PlainPath,
    payload: &Payload,
    out: &mut Vec<u8>,
) {
    let bound_to = path.as_str().as_bytes();
    let mut nonce = random::<NONCE>();
    if payload.padding > 0 {
        let hint = keys.padding_mask(&nonce[..HINT.start], bound_to) ^ payload.padding as u64;
        nonce[HINT].copy_from_slice(&hint.to_be_bytes()[8 - HINT.len()..]);
    }
    let write = |out: &mut Vec<u8>| payload.write(out);
    encrypt(keys, Purpose::Payload, epoch, nonce, bound_to, out, write);
}

/// The padding of the envelope whose nonce starts so. A ledger vouches for these bytes, so a Stat
/// can be true without the envelope. A nonce with no hint all but surely gives more than any length.
pub(crate) fn padding_by_nonce(keys: &Keyset, path: &PlainPath, start: &[u8; HINT.end]) -> u64 {
    let told = u64::from_be_bytes(*start.last_chunk().expect("16 bytes"));
    let mask = keys.padding_mask(&start[..HINT.start], path.as_str().as_bytes());
    (told ^ mask) & (u64::MAX >> (64 - 8 * HINT.len()))
}

/// Opens what the host says is stored at `path`, at `version`. The data is borrowed from `scratch`.
pub fn open<'a>(
    keys: &Keyset,
    path: &PlainPath,
    stored: Option<&[u8]>,
    version: i32,
    scratch: &'a mut Vec<u8>,
) -> Result<Payload<'a>, OpenError> {
    // ZooKeeper makes the root itself, with no envelope. Any other blank node is damage.
    if path.is_root() && version == 0 && stored.is_none_or(<[u8]>::is_empty) {
        return Ok(Payload {
            data: stored.map(|_| &[][..]),
            version: None,
            padding: 0,
            writer: 0,
        });
    }
    let bound_to = path.as_str().as_bytes();
    decrypt(
        keys,
        Purpose::Payload,
        bound_to,
        stored.ok_or(Damaged)?,
        scratch,
    )?;
    let payload = Payload::read(&mut Reader::new(scratch))?;
    if payload.version.is_some_and(|bound| bound != version) {
        return Err(OpenError::Damaged);
    }
    Ok(payload)
}

impl<'a> Payload<'a> {
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        let null = if self.data.is_none() { NULL } else { 0 };
        out.put_u32(null | self.version.map_or(0, |_| VERSION_BOUND));
        out.put_i32(self.version.unwrap_or(0));
        out.put_count(self.padding);
        out.put_u32(self.writer);
        out.put(&[0; RESERVED]);
        let data = self.data.unwrap_or_default();
        out.reserve(data.len() + self.padding + TAG);
        out.put(data);
        out.resize(out.len() + self.padding, 0);
    }

    pub(super) fn read(input: &mut Reader<'a>) -> Result<Self, Malformed> {
        let (flags, version, padding) = (input.u32()?, input.i32()?, input.u32()? as usize);
        let (writer, _) = (input.u32()?, input.take(RESERVED)?);
        let padded = input.rest();
        let data = &padded[..padded.len().checked_sub(padding).ok_or(Malformed)?];
        let null = flags & NULL != 0;
        if flags & CRITICAL & !(NULL | VERSION_BOUND) != 0 || (null && !data.is_empty()) {
            return Err(Malformed);
        }
        Ok(Self {
            data: (!null).then_some(data),
            version: (flags & VERSION_BOUND != 0).then_some(version),
            padding,
            writer,
        })
    }
}

/// Appends `purpose | epoch | nonce | ciphertext | tag`. `out` is bound for the host, so this either
/// encrypts what `plaintext` wrote there or panics.
pub(super) fn encrypt(
    keys: &Keyset,
    purpose: Purpose,
    epoch: u32,
    nonce: [u8; NONCE],
    bound_to: &[u8],
    out: &mut Vec<u8>,
    plaintext: impl FnOnce(&mut Vec<u8>),
) {
    let start = out.len();
    out.push(purpose as u8);
    out.put_u32(epoch);
    out.put(&nonce);
    plaintext(out);
    let (header, body) = out[start..].split_at_mut(HEADER);
    let associated = [header, bound_to].concat();
    let tag = keys
        .with_key(purpose, epoch, |key| {
            key.encrypt_inout_detached(&nonce.into(), &associated, body.into())
        })
        .expect("the keyset has the epoch")
        .expect("a frame is shorter than GCM's limit");
    out.put(&tag);
}

/// Leaves the plaintext in `scratch`, and returns the epoch.
pub(super) fn decrypt(
    keys: &Keyset,
    purpose: Purpose,
    bound_to: &[u8],
    sealed: &[u8],
    scratch: &mut Vec<u8>,
) -> Result<u32, OpenError> {
    let mut input = Reader::new(sealed);
    let (kind, epoch, nonce) = (input.array()?, input.u32()?, input.array::<NONCE>()?);
    let (body, tag) = input.rest().split_last_chunk::<TAG>().ok_or(Damaged)?;
    if kind != [purpose as u8] {
        return Err(OpenError::Damaged);
    }
    let associated = [&sealed[..HEADER], bound_to].concat();
    scratch.clear();
    scratch.put(body);
    keys.with_key(purpose, epoch, |key| {
        key.decrypt_inout_detached(
            &nonce.into(),
            &associated,
            scratch.as_mut_slice().into(),
            tag.into(),
        )
    })
    .ok_or(OpenError::UnknownEpoch(epoch))?
    .map_err(|_| Damaged)?;
    Ok(epoch)
}
