//! The ciphers and key exchanges on offer: rustls's own, with room for padding in TLS 1.3's records.

use super::hybrid::X25519MlKem768;
use alloc::boxed::Box;
use alloc::sync::Arc;
use rustls::crypto::cipher::{
    AeadKey, Iv, MessageDecrypter, MessageEncrypter, OutboundChunks, OutboundOpaqueMessage,
    OutboundPlainMessage, Tls13AeadAlgorithm, UnsupportedOperationError,
};
use rustls::crypto::ring::{self, cipher_suite::*, kx_group};
use rustls::crypto::{CipherSuiteCommon, CryptoProvider, KeyProvider, SupportedKxGroup};
use rustls::pki_types::PrivateKeyDer;
use rustls::sign::SigningKey;
use rustls::{
    ConnectionTrafficSecrets, ContentType, Error, SupportedCipherSuite as Suite, Tls12CipherSuite,
    Tls13CipherSuite,
};

/// Clients send a key share for one of these, and rustls prefers the first. It would prefer P-384
/// to the other two whenever both sides have it, and spend a round trip to ask for that share.
pub(super) static USUAL_GROUPS: &[&dyn SupportedKxGroup] =
    &[&X25519MlKem768, kx_group::X25519, kx_group::SECP256R1];
/// For a client that has none of the usual ones.
pub(super) static OTHER_GROUPS: &[&dyn SupportedKxGroup] = &[kx_group::SECP384R1];

pub(super) fn provider(groups: &[&'static dyn SupportedKxGroup]) -> CryptoProvider {
    static TLS13: [Tls13CipherSuite; 3] = [
        Padded::of(&TLS13_AES_256_GCM_SHA384).suite(),
        Padded::of(&TLS13_AES_128_GCM_SHA256).suite(),
        Padded::of(&TLS13_CHACHA20_POLY1305_SHA256).suite(),
    ];
    static TLS12: [Tls12CipherSuite; 3] = [
        uncounted(&TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384),
        uncounted(&TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
        uncounted(&TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256),
    ];
    let (tls13, tls12) = (
        TLS13.iter().map(Suite::Tls13),
        TLS12.iter().map(Suite::Tls12),
    );
    #[allow(
        deprecated,
        reason = "ring links into an enclave, and `hybrid` adds the key exchange that it lacks"
    )]
    CryptoProvider {
        cipher_suites: tls13.chain(tls12).collect(),
        kx_groups: groups.into(),
        key_provider: &OnlyEcdsa,
        ..ring::default_provider()
    }
}

/// The server's key is always P-256, and rustls's own loader would bring an RSA signer along.
#[derive(Debug)]
struct OnlyEcdsa;

impl KeyProvider for OnlyEcdsa {
    fn load_private_key(&self, key: PrivateKeyDer<'static>) -> Result<Arc<dyn SigningKey>, Error> {
        ring::sign::any_ecdsa_type(&key)
    }
}

/// rustls counts each record against the key as if it were full. [`super::records::Wear`] counts
/// what the records hold.
const fn uncounted(suite: &Suite) -> Tls12CipherSuite {
    let Suite::Tls12(suite) = *suite else {
        unreachable!()
    };
    Tls12CipherSuite {
        common: CipherSuiteCommon {
            confidentiality_limit: u64::MAX,
            ..suite.common
        },
        ..*suite
    }
}

/// One of rustls's suites, which takes application data as [`super::records::padded`] makes it.
struct Padded(&'static Tls13CipherSuite);

impl Padded {
    const fn of(suite: &Suite) -> Self {
        let Suite::Tls13(suite) = *suite else {
            unreachable!()
        };
        Self(suite)
    }

    const fn suite(&'static self) -> Tls13CipherSuite {
        Tls13CipherSuite {
            common: CipherSuiteCommon { ..self.0.common },
            aead_alg: self,
            quic: None,
            ..*self.0
        }
    }
}

impl Tls13AeadAlgorithm for Padded {
    fn encrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageEncrypter> {
        Box::new(PaddedEncrypter(self.0.aead_alg.encrypter(key, iv)))
    }

    fn decrypter(&self, key: AeadKey, iv: Iv) -> Box<dyn MessageDecrypter> {
        self.0.aead_alg.decrypter(key, iv)
    }

    fn key_len(&self) -> usize {
        self.0.aead_alg.key_len()
    }

    fn extract_keys(
        &self,
        _: AeadKey,
        _: Iv,
    ) -> Result<ConnectionTrafficSecrets, UnsupportedOperationError> {
        Err(UnsupportedOperationError)
    }
}

struct PaddedEncrypter(Box<dyn MessageEncrypter>);

impl MessageEncrypter for PaddedEncrypter {
    /// rustls seals a record's content and then its type. Application data comes with its type and
    /// padding in place, so its last byte is passed off as the type.
    fn encrypt(
        &mut self,
        mut record: OutboundPlainMessage,
        number: u64,
    ) -> Result<OutboundOpaqueMessage, Error> {
        if record.typ == ContentType::ApplicationData {
            let OutboundChunks::Single([before @ .., last]) = record.payload else {
                return Err(Error::EncryptError);
            };
            (record.payload, record.typ) = (before.into(), ContentType::from(*last));
        }
        self.0.encrypt(record, number)
    }

    fn encrypted_payload_len(&self, length: usize) -> usize {
        self.0.encrypted_payload_len(length)
    }
}
