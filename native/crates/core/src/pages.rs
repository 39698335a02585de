//! The clients' rules, on encrypted pages that the host keeps. An enclave asks for one page when a
//! client connects, so it holds no other client's rules.
//!
//! A subject has a number, and all its rules are on the page of that number. Each page also says
//! which number the next one has, so the host can prove that a subject has no rules, and cannot
//! claim it. Without a genuine page, a client gets nothing.

use crate::Fault;
use crate::jute::{Reader, Writer};
use crate::policy::{Policy, Rights, Rules};
use crate::tls::Principal;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::hmac;
use zeroize::Zeroizing;

/// The host sees a page's length in steps of this many bytes.
const STEP: usize = 64;

pub(crate) struct Pages {
    key: LessSafeKey,
    numbering: hmac::Key,
}

impl Pages {
    pub(crate) fn new(secret: &[u8; 64]) -> Self {
        let (key, numbering) = secret.split_at(32);
        Self {
            key: LessSafeKey::new(UnboundKey::new(&AES_256_GCM, key).expect("32 bytes")),
            numbering: hmac::Key::new(hmac::HMAC_SHA256, numbering),
        }
    }

    /// It is positive as an `i32`. Subjects that share a number share a page.
    pub(crate) fn number(&self, subject: &str) -> u32 {
        let mac = hmac::sign(&self.numbering, subject.as_bytes());
        u32::from_be_bytes(core::array::from_fn(|i| mac.as_ref()[i])) >> 1
    }

    /// All pages in rising order, from page 0.
    pub(crate) fn write(&self, clients: &[Rules]) -> Vec<u8> {
        let mut pages = BTreeMap::from([(0, Vec::new())]);
        for rules in clients {
            pages
                .entry(self.number(rules.subject))
                .or_default()
                .push(rules);
        }
        let mut out = Vec::new();
        let next_numbers = pages.keys().skip(1).chain([&u32::MAX]);
        for ((&number, clients), &next) in pages.iter().zip(next_numbers) {
            let mut page = Zeroizing::new(Vec::new());
            page.put_u32(next);
            page.put_bytes(&Policy::join(clients));
            let padded = page.len().next_multiple_of(STEP);
            page.resize(padded, 0);
            self.key
                .seal_in_place_append_tag(nonce(number), Aad::empty(), &mut *page)
                .expect("a page is shorter than GCM's limit");
            out.put_u32(number);
            out.put_bytes(&page);
        }
        out
    }

    /// A client's rights, from what the host says is the last page whose number is at most its own.
    pub(crate) fn rights(&self, client: &Principal, page: &mut Reader) -> Result<Rights, Fault> {
        let (number, mut sealed) = (page.u32()?, Zeroizing::new(page.bytes()?.to_vec()));
        page.finish()?;
        let opened = self
            .key
            .open_in_place(nonce(number), Aad::empty(), &mut sealed);
        let mut page = Reader::new(opened.map_err(|_| Fault::Seal)?);
        let wanted = self.number(&client.subject);
        if !(number..page.u32()?).contains(&wanted) {
            Err(Fault::Seal)
        } else if number == wanted {
            Ok(Policy::parse(page.bytes()?)?.rights(&client.cas, &client.subject))
        } else {
            Ok(Rights::default())
        }
    }
}

fn nonce(number: u32) -> Nonce {
    let mut nonce = [0; 12];
    nonce[..4].copy_from_slice(&number.to_be_bytes());
    Nonce::assume_unique_for_key(nonce)
}
