//! The ledger's keys. Each has one use, so no message can pass for one of another kind.

use super::NodeId;
use crate::format::Keyset;
use crate::jute::{Reader, Writer};
use aes::Aes256Enc;
use alloc::vec::Vec;
use cmac::digest::common::InnerInit;
use cmac::{Cmac, KeyInit, Mac};
use ring::hmac;
use zeroize::Zeroizing;

pub struct Keys {
    secret: hmac::Key,
    node: Key,
    listing: Key,
    pub(super) stamp: Key,
    /// These three belong to one generation.
    pub(super) ticket: Key,
    pub(super) voucher: Key,
    pub(super) endorsement: Key,
}

pub(super) struct Key(Aes256Enc);

/// A set of nodes, as the sum of a secret number for each. Whoever saw enough sums could solve for
/// another set with the same one, so only its [`Listing`] leaves the enclave.
#[derive(Clone, Copy, Default)]
pub struct Sum(pub(super) [u8; 16]);

/// Equal for equal sets of nodes.
pub type Listing = [u8; 16];

impl Keys {
    pub fn new(keyset: &Keyset, generation: &[u8; 16]) -> Self {
        let secret = hmac::Key::new(hmac::HMAC_SHA256, &*keyset.ledger_secret());
        let key = |label, context| Key::new(&derive(&secret, label, context));
        Self {
            node: key("node", b""),
            listing: key("listing", b""),
            stamp: key("stamp", b""),
            ticket: key("ticket", generation),
            voucher: key("voucher", generation),
            endorsement: key("endorsement", generation),
            secret,
        }
    }

    /// A generation with witnesses has a voucher key of its own. So a ledger that does not know of
    /// them, such as one with an old bundle or image, makes no voucher that an entry enclave takes.
    pub(super) fn witnessed(keyset: &Keyset, generation: &[u8; 16]) -> Self {
        let mut keys = Self::new(keyset, generation);
        keys.voucher = Key::new(&derive(&keys.secret, "witnessed voucher", generation));
        keys
    }

    pub fn node(&self, stored_path: &[u8]) -> NodeId {
        self.node.mac(stored_path)
    }

    /// The ids of the names that are listed under this stored path.
    pub fn children(&self, stored_parent: &[u8]) -> impl Fn(&[u8]) -> NodeId {
        let parent = stored_parent.strip_suffix(b"/").unwrap_or(stored_parent);
        let start = self.node.start().chain_update(parent).chain_update(b"/");
        move |name| {
            start
                .clone()
                .chain_update(name)
                .finalize()
                .into_bytes()
                .into()
        }
    }

    /// The id of this stored path's parent. The root is its own.
    pub fn parent(&self, stored_path: &[u8]) -> NodeId {
        match stored_path.iter().rposition(|&byte| byte == b'/') {
            None | Some(0) => self.node(b"/"),
            Some(slash) => self.node(&stored_path[..slash]),
        }
    }

    pub fn listing_of(&self, nodes: impl IntoIterator<Item = NodeId>) -> Listing {
        let add = |sum, node| self.add(sum, &node);
        self.listing(nodes.into_iter().fold(Sum::default(), add))
    }

    pub fn add(&self, sum: Sum, node: &NodeId) -> Sum {
        Sum(u128::from_be_bytes(sum.0)
            .wrapping_add(self.term(node))
            .to_be_bytes())
    }

    pub(super) fn subtract(&self, sum: Sum, node: &NodeId) -> Sum {
        Sum(u128::from_be_bytes(sum.0)
            .wrapping_sub(self.term(node))
            .to_be_bytes())
    }

    pub fn listing(&self, sum: Sum) -> Listing {
        self.marked(1, &sum.0)
    }

    fn term(&self, node: &NodeId) -> u128 {
        u128::from_be_bytes(self.marked(0, node))
    }

    fn marked(&self, mark: u8, block: &[u8; 16]) -> [u8; 16] {
        let mut message = [mark; 17];
        message[1..].copy_from_slice(block);
        self.listing.mac(&message)
    }

    /// A key that is too rarely used to keep.
    pub(super) fn derive(&self, label: &str) -> Zeroizing<[u8; 32]> {
        derive(&self.secret, label, b"")
    }
}

fn derive(secret: &hmac::Key, label: &str, context: &[u8]) -> Zeroizing<[u8; 32]> {
    let tag = hmac::sign(secret, &[label.as_bytes(), context].concat());
    Zeroizing::new(tag.as_ref().try_into().expect("SHA-256 gives 32 bytes"))
}

impl Key {
    pub(super) fn new(key: &[u8; 32]) -> Self {
        Self(Aes256Enc::new(key.into()))
    }

    /// It borrows the cipher, whose keys take a kilobyte.
    fn start(&self) -> Cmac<&Aes256Enc> {
        Cmac::inner_init(&self.0)
    }

    fn mac(&self, message: &[u8]) -> [u8; 16] {
        self.start()
            .chain_update(message)
            .finalize()
            .into_bytes()
            .into()
    }

    /// Appends what `write` writes, and its MAC.
    pub(super) fn sign(&self, out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        write(out);
        let mac = self.mac(&out[start..]);
        out.put(&mac);
    }

    /// The message without its MAC, if that is good.
    pub(super) fn open<'a>(&self, signed: &'a [u8]) -> Option<Reader<'a>> {
        let (message, mac) = signed.split_last_chunk::<16>()?;
        let good = self.start().chain_update(message).verify(mac.into());
        good.ok().map(|()| Reader::new(message))
    }
}
