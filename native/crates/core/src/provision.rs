//! Attestation: fresh keys are bound into evidence, and the owner's answer is opened with them.

use crate::jute::{Reader, Writer};
use crate::random::random;
use crate::{Fault, Platform};
use alloc::vec::Vec;
use hpke::aead::AesGcm256;
use hpke::kdf::HkdfSha256;
use hpke::kem::XWing as Hybrid;
use hpke::{Deserializable, Kem, OpModeR, Serializable};
use ring::digest;
use ring::rand::SystemRandom;
use ring::signature::{
    ECDSA_P256_SHA256_ASN1_SIGNING as P256, ED25519, EcdsaKeyPair, KeyPair, UnparsedPublicKey,
};
use zeroize::Zeroizing;

const CONTEXT: &[u8] = b"securekeeper bundle 1";

/// Evidence that is out with the owner, and the private halves of the keys in it.
pub(crate) struct Attestation {
    owner_key: [u8; 32],
    report_data: [u8; 64],
    /// The seed of the key for X25519 with ML-KEM-768, which is large.
    hybrid_seed: Zeroizing<[u8; 32]>,
    tls_key: Zeroizing<Vec<u8>>,
}

/// The owner's answer, checked and decrypted.
pub(crate) struct Granted {
    pub(crate) cluster_id: [u8; 16],
    /// What is sealed: the owner key, the TLS key and the bundle.
    pub(crate) state: Zeroizing<Vec<u8>>,
}

impl Attestation {
    /// Appends the evidence. The host names the owner key, and a false one gains it nothing:
    /// the key is in the evidence, and the owner answers only to its own.
    pub(crate) fn begin(
        platform: &impl Platform,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<Self, Fault> {
        let (owner_key, nonce, target_info) =
            (*input.fixed::<32>()?, input.fixed::<32>()?, input.bytes()?);
        input.finish()?;

        let hybrid_seed = Zeroizing::new(random::<32>());
        let hybrid_public = Hybrid::derive_keypair(&*hybrid_seed).1.to_bytes();
        let rng = SystemRandom::new();
        let tls_key = EcdsaKeyPair::generate_pkcs8(&P256, &rng).map_err(|_| Fault::Platform)?;
        let tls_pair =
            EcdsaKeyPair::from_pkcs8(&P256, tls_key.as_ref(), &rng).map_err(|_| Fault::Platform)?;

        let claims = [
            b"SKC1",
            &owner_key[..],
            nonce,
            digest::digest(&digest::SHA256, &hybrid_public).as_ref(),
            tls_pair.public_key().as_ref(),
        ]
        .concat();
        let report_data = Reader::new(digest::digest(&digest::SHA512, &claims).as_ref()).array()?;
        let (kind, proof) = platform.prove(target_info, &report_data)?;
        out.put_bytes(&claims);
        out.put_i32(kind.0);
        out.put_bytes(&proof);
        out.put_bytes(&hybrid_public);
        Ok(Self {
            owner_key,
            report_data,
            hybrid_seed,
            tls_key: Zeroizing::new(tls_key.as_ref().into()),
        })
    }

    pub(crate) fn open(&self, grant: &mut Reader) -> Result<Granted, Fault> {
        let (cluster_id, enc) = (*grant.fixed::<16>()?, grant.bytes()?);
        let (ciphertext, signature) = (grant.bytes()?, grant.bytes()?);
        grant.finish()?;

        // Anyone can encrypt to the HPKE key. The signature over the report data is what says
        // that the owner made this bundle, for this very attestation.
        let signed = [CONTEXT, &self.report_data, &cluster_id, enc, ciphertext].concat();
        UnparsedPublicKey::new(&ED25519, self.owner_key)
            .verify(&signed, signature)
            .map_err(|_| Fault::Signature)?;

        let bundle = hpke::single_shot_open::<AesGcm256, HkdfSha256, Hybrid>(
            &OpModeR::Base,
            &Hybrid::derive_keypair(&*self.hybrid_seed).0,
            &Deserializable::from_bytes(enc).map_err(|_| Fault::Bundle)?,
            CONTEXT,
            ciphertext,
            &self.report_data,
        );
        let bundle = bundle.map(Zeroizing::new).map_err(|_| Fault::Bundle)?;

        let mut state = Zeroizing::new(Vec::with_capacity(64 + self.tls_key.len() + bundle.len()));
        state.put_bytes(&self.owner_key);
        state.put_bytes(&self.tls_key);
        state.put(&bundle);
        Ok(Granted { cluster_id, state })
    }
}
