//! The cluster's storage keys, derived from the owner's secrets.

use super::credential::Credentials;
use super::name::Names;
use super::secret::Secret;
use crate::jute::{Malformed, Reader};
use aes_siv::KeyInit;
use alloc::collections::BTreeMap;
use xaes_256_gcm::Xaes256Gcm;
use zeroize::Zeroizing;

pub struct Keyset {
    pub cluster_id: [u8; 16],
    pub names: Names,
    pub credentials: Credentials,
    name_secret: Secret,
    write_epoch: u32,
    /// Epochs pile up over the years and most are rarely read, so only the secrets are kept.
    secrets: BTreeMap<u32, Zeroizing<[u8; 32]>>,
    /// The write epoch's keys, whose schedules nearly every call needs.
    payload: Xaes256Gcm,
    pending: Xaes256Gcm,
}

/// The two keys of an epoch. What is sealed for one purpose never opens for the other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Payload = 1,
    Pending = 2,
}

impl Keyset {
    pub fn parse(encoded: &[u8]) -> Result<Self, Malformed> {
        let mut input = Reader::new(encoded);
        let cluster_id = *input.fixed()?;
        let name_secret = Secret::new(&cluster_id, input.fixed()?);
        let write_epoch = input.u32()?;
        let mut secrets = BTreeMap::new();
        for _ in 0..input.count()? {
            let (epoch, secret) = (input.u32()?, Zeroizing::new(*input.fixed()?));
            if epoch == 0 || secrets.insert(epoch, secret).is_some() {
                return Err(Malformed);
            }
        }
        input.finish()?;
        let secret = secrets.get(&write_epoch).ok_or(Malformed)?;
        Ok(Self {
            payload: cipher(&cluster_id, secret, Purpose::Payload, write_epoch),
            pending: cipher(&cluster_id, secret, Purpose::Pending, write_epoch),
            names: Names::new(&name_secret),
            credentials: Credentials::new(&name_secret),
            name_secret,
            cluster_id,
            write_epoch,
            secrets,
        })
    }

    pub fn write_epoch(&self) -> u32 {
        self.write_epoch
    }

    /// It outlasts every rotation, as the stored paths that the ledger follows do.
    pub fn ledger_secret(&self) -> Zeroizing<[u8; 32]> {
        self.name_secret.derive(b"ledger", b"")
    }

    /// The key of one chain of the audit trail, under the write epoch.
    pub(crate) fn trail_key(&self, chain: &[u8; 16]) -> Zeroizing<[u8; 32]> {
        Secret::new(&self.cluster_id, &self.secrets[&self.write_epoch]).derive(b"trail", chain)
    }

    /// What a client's values carry. It is keyed, so nobody can pick a subject that has another's.
    pub fn writer(&self, ca: &[u8; 32], subject: &str) -> u32 {
        let client = [ca, subject.as_bytes()].concat();
        u32::from_be_bytes(*self.name_secret.derive(b"writer", &client)).max(1)
    }

    /// Hides a value's padding in the nonce that starts with these bytes. It is of no use at another
    /// path, where a host that plants the ledger could put that nonce.
    pub(super) fn padding_mask(&self, start: &[u8], path: &[u8]) -> u64 {
        u64::from_be_bytes(*self.name_secret.derive(b"padding", &[start, path].concat()))
    }

    /// In rising order.
    pub fn epochs(&self) -> impl DoubleEndedIterator<Item = u32> + ExactSizeIterator {
        self.secrets.keys().copied()
    }

    /// Runs `work` with one of an epoch's keys, if the keyset has that epoch.
    pub(super) fn with_key<T>(
        &self,
        purpose: Purpose,
        epoch: u32,
        work: impl FnOnce(&Xaes256Gcm) -> T,
    ) -> Option<T> {
        if epoch == self.write_epoch {
            return Some(work(match purpose {
                Purpose::Payload => &self.payload,
                Purpose::Pending => &self.pending,
            }));
        }
        let secret = self.secrets.get(&epoch)?;
        Some(work(&cipher(&self.cluster_id, secret, purpose, epoch)))
    }
}

fn cipher(cluster_id: &[u8; 16], secret: &[u8; 32], purpose: Purpose, epoch: u32) -> Xaes256Gcm {
    let label: &[u8] = match purpose {
        Purpose::Payload => b"payload",
        Purpose::Pending => b"pending",
    };
    let key = Secret::new(cluster_id, secret).derive::<32>(label, &epoch.to_be_bytes());
    Xaes256Gcm::new((&*key).into())
}
