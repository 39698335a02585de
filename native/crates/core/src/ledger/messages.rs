//! What ledgers, witnesses and the owner tell each other. The hosts carry these, and can read them.

use super::chain::{Base, Chain, Endorsement, Head, LedgerId, Seat};
use super::keys::Key;
use super::model::Model;
use super::witness::Note;
use super::{Generation, Keys};
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;
use ring::hmac;

pub(super) fn write_endorsement(keys: &Keys, endorsement: &Endorsement, out: &mut Vec<u8>) {
    keys.endorsement.sign(out, |out| {
        out.put(&endorsement.ledger);
        endorsement.head.write(out);
        endorsement.committed.write(out);
    });
}

pub(super) fn open_endorsement(keys: &Keys, signed: &[u8]) -> Result<Endorsement, Malformed> {
    let input = &mut keys.endorsement.open(signed).ok_or(Malformed)?;
    Ok(Endorsement {
        ledger: input.array()?,
        head: Head::read(input)?,
        committed: Head::read(input)?,
    })
}

/// It holds in every generation, also in one that its ledger was to found and never heard of.
pub(super) fn write_resignation(keys: &Keys, ledger: &LedgerId, head: Head, out: &mut Vec<u8>) {
    Key::new(&keys.derive("resignation")).sign(out, |out| {
        out.put(ledger);
        head.write(out);
    });
}

pub(super) fn open_resignation(keys: &Keys, signed: &[u8]) -> Result<(LedgerId, Head), Malformed> {
    let key = Key::new(&keys.derive("resignation"));
    let input = &mut key.open(signed).ok_or(Malformed)?;
    Ok((input.array()?, Head::read(input)?))
}

/// All that the owner needs to found the next generation on this ledger.
pub(super) fn statement(keys: &Keys, chain: &Chain, model: &Model, head_zxid: i64) -> Vec<u8> {
    let mut out = Vec::from(b"SKH1");
    out.put(&chain.id());
    chain.base().generation.write(&mut out);
    for (head, zxid) in [(chain.base().head, model.zxid), (chain.head(), head_zxid)] {
        out.put_i64(head.height);
        out.put_i64(zxid);
        out.put(&head.hash);
    }
    out.put_i64(model.cutoff);
    out.put_i64(model.tree.len() as i64);
    out.put_i32(chain.is_clean().into());
    Seat::write_all(&chain.base().seats, &mut out);
    if chain.base().generation.number == 0 {
        model.tree.write_notable(&mut out);
    }
    let mac = hmac::sign(&owners_key(keys, "statement"), &out);
    out.put(mac.as_ref());
    out
}

/// What a statement says is committed.
pub(super) fn open_statement(keys: &Keys, signed: &[u8]) -> Result<(Generation, Head), Malformed> {
    let message = open_owners(keys, "statement", signed)?;
    let input = &mut Reader::new(message.strip_prefix(b"SKH1").ok_or(Malformed)?);
    let (_, generation) = (input.take(size_of::<LedgerId>())?, Generation::read(input)?);
    let (height, _, hash) = (input.i64()?, input.i64()?, input.array()?);
    Ok((generation, Head { height, hash }))
}

/// Says that the service's nonce is committed just here. So all that was acknowledged before the
/// service made it lies below.
pub(super) fn date(keys: &Keys, base: &Base, nonce: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    base.generation.write(&mut out);
    out.put_i64(base.head.height);
    out.put(nonce);
    let mac = hmac::sign(&owners_key(keys, "date"), &out);
    out.put(mac.as_ref());
    out
}

pub(super) fn open_note(keys: &Keys, signed: &[u8]) -> Result<Note, Malformed> {
    let input = &mut Reader::new(open_owners(keys, "note", signed)?);
    Ok(Note {
        witness: input.array()?,
        generation: Generation::read(input)?,
        head: Head::read(input)?,
    })
}

fn open_owners<'a>(keys: &Keys, label: &str, signed: &'a [u8]) -> Result<&'a [u8], Malformed> {
    let (message, mac) = signed.split_last_chunk::<32>().ok_or(Malformed)?;
    hmac::verify(&owners_key(keys, label), message, mac).map_err(|_| Malformed)?;
    Ok(message)
}

/// The key for a kind of message that the owner's service makes or checks too.
fn owners_key(keys: &Keys, label: &str) -> hmac::Key {
    hmac::Key::new(hmac::HMAC_SHA256, &*keys.derive(label))
}
