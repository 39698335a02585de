//! The signatures that a client's chain and handshake may use. ring lacks ECDSA with SHA-512 and on
//! P-521, both of which company CAs use, so RustCrypto's curves verify those.

use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::SignatureScheme as Scheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};
use webpki::ring::*;

#[rustfmt::skip]
pub(super) static ALGORITHMS: WebPkiSupportedAlgorithms = WebPkiSupportedAlgorithms {
    // In certificates.
    all: &[
        ECDSA_P256_SHA256, ECDSA_P256_SHA384, &P256_SHA512,
        ECDSA_P384_SHA256, ECDSA_P384_SHA384, &P384_SHA512,
        &P521_SHA256, &P521_SHA384, &P521_SHA512,
        ED25519,
        RSA_PSS_2048_8192_SHA256_LEGACY_KEY, RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_2048_8192_SHA256_ABSENT_PARAMS,
        RSA_PSS_2048_8192_SHA384_LEGACY_KEY, RSA_PKCS1_2048_8192_SHA384, RSA_PKCS1_2048_8192_SHA384_ABSENT_PARAMS,
        RSA_PSS_2048_8192_SHA512_LEGACY_KEY, RSA_PKCS1_2048_8192_SHA512, RSA_PKCS1_2048_8192_SHA512_ABSENT_PARAMS,
    ],
    // In the handshake. TLS 1.3 takes only the first of each row. Java shows no chain whose
    // signatures are missing here.
    mapping: &[
        (Scheme::ECDSA_NISTP384_SHA384, &[ECDSA_P384_SHA384, ECDSA_P256_SHA384, &P521_SHA384]),
        (Scheme::ECDSA_NISTP256_SHA256, &[ECDSA_P256_SHA256, ECDSA_P384_SHA256, &P521_SHA256]),
        (Scheme::ECDSA_NISTP521_SHA512, &[&P521_SHA512, &P256_SHA512, &P384_SHA512]),
        (Scheme::ED25519,               &[ED25519]),
        (Scheme::RSA_PSS_SHA512,        &[RSA_PSS_2048_8192_SHA512_LEGACY_KEY]),
        (Scheme::RSA_PSS_SHA384,        &[RSA_PSS_2048_8192_SHA384_LEGACY_KEY]),
        (Scheme::RSA_PSS_SHA256,        &[RSA_PSS_2048_8192_SHA256_LEGACY_KEY]),
        (Scheme::RSA_PKCS1_SHA512,      &[RSA_PKCS1_2048_8192_SHA512]),
        (Scheme::RSA_PKCS1_SHA384,      &[RSA_PKCS1_2048_8192_SHA384]),
        (Scheme::RSA_PKCS1_SHA256,      &[RSA_PKCS1_2048_8192_SHA256]),
    ],
};

type Verify = fn(key: &[u8], hash: &[u8], signature: &[u8]) -> Option<()>;

#[derive(Debug)]
struct Ecdsa {
    curve: AlgorithmIdentifier,
    signature: AlgorithmIdentifier,
    hash: &'static digest::Algorithm,
    verify: Verify,
}

macro_rules! ecdsa {
    ($library:ident, $curve:ident, $signature:ident, $hash:ident) => {
        Ecdsa {
            curve: alg_id::$curve,
            signature: alg_id::$signature,
            hash: &$hash,
            verify: |key, hash, signature| {
                use $library::ecdsa::{
                    Signature, VerifyingKey, signature::hazmat::PrehashVerifier,
                };
                let key = VerifyingKey::from_sec1_bytes(key).ok()?;
                key.verify_prehash(hash, &Signature::from_der(signature).ok()?)
                    .ok()
            },
        }
    };
}

static P256_SHA512: Ecdsa = ecdsa!(p256, ECDSA_P256, ECDSA_SHA512, SHA512);
static P384_SHA512: Ecdsa = ecdsa!(p384, ECDSA_P384, ECDSA_SHA512, SHA512);
static P521_SHA256: Ecdsa = ecdsa!(p521, ECDSA_P521, ECDSA_SHA256, SHA256);
static P521_SHA384: Ecdsa = ecdsa!(p521, ECDSA_P521, ECDSA_SHA384, SHA384);
static P521_SHA512: Ecdsa = ecdsa!(p521, ECDSA_P521, ECDSA_SHA512, SHA512);

impl SignatureVerificationAlgorithm for Ecdsa {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let hash = digest::digest(self.hash, message);
        (self.verify)(key, hash.as_ref(), signature).ok_or(InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.curve
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.signature
    }
}
