//! The audit trail: who touched which path, for the owner's eyes only. `docs/audit.md` has the bytes.

use crate::bundle::Bundle;
use crate::jute::Writer;
use crate::random::random;
use crate::tls::Principal;
use alloc::boxed::Box;
use alloc::vec::Vec;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use zeroize::Zeroizing;

const FORMAT: u8 = 2;

/// The host sees a record's length in steps of this many bytes.
const STEP: usize = 64;

/// A client with no rights must not be able to write the trail at the speed of its link.
const MAX_DENIED_PATH: usize = 1024;

/// What one call's requests and replies did in the audited subtrees.
#[derive(Default)]
pub(crate) struct Accesses(pub(crate) Zeroizing<Vec<u8>>);

impl Accesses {
    pub(crate) fn cut(denied_path: &str) -> &str {
        &denied_path[..denied_path.floor_char_boundary(MAX_DENIED_PATH)]
    }

    pub(crate) fn add(&mut self, opcode: i32, result: i32, path: &str) {
        self.0.put_i32(opcode);
        self.0.put_i32(result);
        self.0.put_bytes(path.as_bytes());
    }
}

/// One enclave's records, numbered from 0. No other enclave has its id, and so its keys.
#[derive(Default)]
pub(crate) struct Chain {
    id: Option<[u8; 16]>,
    next: u64,
    key: Option<Box<LessSafeKey>>,
}

impl Chain {
    /// The next record takes the key of whichever epoch is written then.
    pub(crate) fn forget_key(&mut self) {
        self.key = None;
    }

    /// The record of these accesses, or nothing if there were none.
    pub(crate) fn record(
        &mut self,
        bundle: &Bundle,
        client: &Principal,
        millis: i64,
        accesses: &Accesses,
    ) -> Option<Vec<u8>> {
        if accesses.0.is_empty() {
            return None;
        }
        let id = self.id.get_or_insert_with(random);
        let key = self.key.get_or_insert_with(|| {
            let key = UnboundKey::new(&AES_256_GCM, &*bundle.keys.trail_key(id));
            LessSafeKey::new(key.expect("32 bytes")).into()
        });
        let mut nonce = [0; 12];
        nonce[..4].copy_from_slice(&bundle.keys.write_epoch().to_be_bytes());
        nonce[4..].copy_from_slice(&self.next.to_be_bytes());
        self.next += 1;

        let mut record = Vec::with_capacity(256 + accesses.0.len());
        record.push(FORMAT);
        record.put(id);
        record.put(&nonce);
        let header = record.len();
        record.put_i64(millis.max(bundle.not_before(0).saturating_mul(1000)));
        record.put(&client.cas[0]);
        record.put_bytes(client.subject.as_bytes());
        record.put_bytes(&client.serial);
        record.put_bytes(&accesses.0);
        record.resize(header + (record.len() - header).next_multiple_of(STEP), 0);
        let nonce = Nonce::assume_unique_for_key(nonce);
        let tag = key.seal_in_place_separate_tag(nonce, Aad::from([FORMAT]), &mut record[header..]);
        record.put(tag.expect("a record is shorter than GCM's limit").as_ref());
        Some(record)
    }
}
