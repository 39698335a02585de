//! Sealing where no CPU does it.

use alloc::vec::Vec;
use ring::aead::{AES_256_GCM, Aad, LessSafeKey, Nonce, UnboundKey};
use ring::hkdf::{HKDF_SHA256, Salt};
use ring::rand::{SecureRandom, SystemRandom};
use securekeeper_core::Fault;
use zeroize::Zeroizing;

const SALT: usize = 32;

pub struct SealKey([u8; 32]);

impl SealKey {
    pub fn new(secret: [u8; 32]) -> Self {
        Self(secret)
    }

    pub fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault> {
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

    pub fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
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

    /// Each file has a salt and so a key of its own, which is why the nonce can be constant.
    fn key(&self, salt: &[u8; SALT]) -> Result<(LessSafeKey, Nonce), Fault> {
        let secret = Salt::new(HKDF_SHA256, salt).extract(&self.0);
        let key = secret
            .expand(&[b"securekeeper software seal"], &AES_256_GCM)
            .map_err(|_| Fault::Platform)?;
        Ok((
            LessSafeKey::new(UnboundKey::from(key)),
            Nonce::assume_unique_for_key([0; 12]),
        ))
    }
}
