//! A ledger's committed state, encrypted in chunks, from which another ledger can go on.

use super::chain::{Base, Head, Seat};
use super::model::Model;
use super::session::Session;
use super::tree::Node;
use super::{Generation, Keys};
use crate::Fault;
use crate::jute::{Malformed, Reader, Writer};
use crate::random::random;
use aes_siv::KeyInit;
use aes_siv::aead::AeadInOut;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use xaes_256_gcm::Xaes256Gcm;

const VERSION: u8 = 1;
const HEADER: usize = 1 + 16 + 4 + 24;
/// Replies wait for one chunk at a time, and a host's collector stops for each array of 512 KiB.
const CHUNK: usize = 128 << 10;

const SESSION: u8 = 1;
const NODE: u8 = 2;
const END: u8 = 3;

/// Which chunk of which export. It is authenticated, so none can be dropped, moved or swapped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Position {
    export: [u8; 16],
    pub(super) index: u32,
}

/// It gives the state at its first chunk, and the ledger goes on meanwhile.
pub(super) struct Export {
    pub(super) next: Position,
    sessions: BTreeMap<i64, Session>,
}

impl Export {
    pub(super) fn new(model: &mut Model) -> Self {
        model.tree.freeze(true);
        Self {
            next: Position {
                export: random(),
                index: 0,
            },
            sessions: model.sessions.clone(),
        }
    }

    /// Returns the next chunk, and whether it is the last.
    pub(super) fn chunk(&mut self, keys: &Keys, base: &Base, model: &mut Model) -> (Vec<u8>, bool) {
        let nonce = random::<24>();
        let mut out = Vec::from([VERSION]);
        out.put(&self.next.export);
        out.put_u32(self.next.index);
        out.put(&nonce);
        if self.next.index == 0 {
            base.generation.write(&mut out);
            base.head.write(&mut out);
            Seat::write_all(&base.seats, &mut out);
            out.put_i64(model.zxid);
            out.put_i64(model.cutoff);
        }
        let last = self.fill(model, &mut out);
        let (header, body) = out.split_at_mut(HEADER);
        let tag = cipher(keys).encrypt_inout_detached(&nonce.into(), header, body.into());
        out.put(&tag.expect("a chunk is shorter than GCM's limit"));
        self.next.index += 1;
        (out, last)
    }

    fn fill(&mut self, model: &mut Model, out: &mut Vec<u8>) -> bool {
        while let Some((id, session)) = self.sessions.pop_first() {
            out.push(SESSION);
            out.put_i64(id);
            session.write(out);
            if out.len() >= CHUNK {
                return false;
            }
        }
        let last = model.tree.thaw(|id, node| {
            out.push(NODE);
            out.put(id);
            node.write(out);
            out.len() < CHUNK
        });
        out.extend(last.then_some(END));
        last
    }
}

impl Position {
    pub(super) fn following(self) -> Self {
        Self {
            index: self.index + 1,
            ..self
        }
    }
}

pub(super) fn open(keys: &Keys, chunk: &[u8]) -> Result<(Position, Vec<u8>), Fault> {
    let input = &mut Reader::new(chunk);
    let (version, export, index) = (input.array()?, input.array()?, input.u32()?);
    let nonce = input.array::<24>()?;
    let (body, tag) = input.rest().split_last_chunk::<16>().ok_or(Fault::Seal)?;
    let (header, mut plain) = (&chunk[..HEADER], Vec::from(body));
    let body = plain.as_mut_slice().into();
    match cipher(keys).decrypt_inout_detached(&nonce.into(), header, body, tag.into()) {
        Ok(()) if version == [VERSION] => Ok((Position { export, index }, plain)),
        _ => Err(Fault::Seal),
    }
}

/// What the first chunk starts with.
pub(super) fn read_start(input: &mut Reader) -> Result<(Base, Model), Malformed> {
    let base = Base {
        generation: Generation::read(input)?,
        head: Head::read(input)?,
        seats: input.list(Seat::read)?,
    };
    let mut model = Model::default();
    (model.zxid, model.cutoff) = (input.i64()?, input.i64()?);
    Ok((base, model))
}

/// Adds a chunk's sessions and nodes, and returns whether they were the last.
pub(super) fn read_items(input: &mut Reader, model: &mut Model) -> Result<bool, Malformed> {
    while let Ok([kind]) = input.array() {
        match kind {
            SESSION => drop(model.sessions.insert(input.i64()?, Session::read(input)?)),
            NODE => model.tree.restore(input.array()?, Node::read(input)?),
            END => return Ok(true),
            _ => return Err(Malformed),
        }
    }
    Ok(false)
}

fn cipher(keys: &Keys) -> Xaes256Gcm {
    Xaes256Gcm::new((&*keys.derive("export")).into())
}
