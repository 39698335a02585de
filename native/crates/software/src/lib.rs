//! The platform of the `software` backend. It gives NO ISOLATION: its seal key follows from the
//! measurement, which is public, and anyone can make its evidence. It exists so that the same
//! provisioning runs on every backend.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

use alloc::vec::Vec;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SecureRandom, SystemRandom};
use securekeeper_core::{Fault, Platform, ProofKind};
use zeroize::Zeroizing;

const SALT: usize = 32;

pub struct SoftwarePlatform {
    measurement: [u8; 32],
}

impl SoftwarePlatform {
    pub fn new(measurement: [u8; 32]) -> Self {
        Self { measurement }
    }

    /// Each file has a salt and so a key of its own, which is why the nonce can be constant.
    fn key(&self, salt: &[u8; SALT]) -> Result<(LessSafeKey, Nonce), Fault> {
        let secret = Salt::new(HKDF_SHA256, salt).extract(&self.measurement);
        let key = secret
            .expand(&[b"securekeeper software seal"], &AES_256_GCM)
            .map_err(|_| Fault::Platform)?;
        Ok((
            LessSafeKey::new(UnboundKey::from(key)),
            Nonce::assume_unique_for_key([0; 12]),
        ))
    }
}

impl Platform for SoftwarePlatform {
    fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut salt = [0; SALT];
        SystemRandom::new()
            .fill(&mut salt)
            .map_err(|_| Fault::Platform)?;
        let (key, nonce) = self.key(&salt)?;
        let mut sealed = [&salt, plain].concat();
        let tag = key
            .seal_in_place_separate_tag(nonce, Aad::empty(), &mut sealed[SALT..])
            .map_err(|_| Fault::Platform)?;
        sealed.extend_from_slice(tag.as_ref());
        Ok(sealed)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        let (salt, body) = sealed.split_first_chunk().ok_or(Fault::Seal)?;
        let (key, nonce) = self.key(salt)?;
        let mut plain = Zeroizing::new(body.to_vec());
        let length = key
            .open_in_place(nonce, Aad::empty(), &mut plain)
            .map_err(|_| Fault::Seal)?
            .len();
        plain.truncate(length);
        Ok(plain)
    }

    fn prove(
        &self,
        _target_info: &[u8],
        report_data: &[u8; 64],
    ) -> Result<(ProofKind, Vec<u8>), Fault> {
        Ok((
            ProofKind::Software,
            [&self.measurement[..], report_data].concat(),
        ))
    }
}
