//! Certificates for tests.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
    PublicKeyData, SignatureAlgorithm,
};
use ring::digest::{SHA256, digest};
use rustls::pki_types::CertificateDer;

pub struct Ca(CertifiedIssuer<'static, KeyPair>);

pub struct Identity {
    pub certificate: CertificateDer<'static>,
    pub key: KeyPair,
}

impl Ca {
    pub fn new(name: &str) -> Self {
        let mut params = named(name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, new_key()).unwrap())
    }

    pub fn der(&self) -> &CertificateDer<'static> {
        self.0.der()
    }

    pub fn id(&self) -> [u8; 32] {
        digest(&SHA256, self.der()).as_ref().try_into().unwrap()
    }

    pub fn issue(&self, name: &str) -> Identity {
        self.issue_with(name, |_| {})
    }

    pub fn issue_with(&self, name: &str, edit: impl FnOnce(&mut CertificateParams)) -> Identity {
        let (mut params, key) = (named(name), new_key());
        edit(&mut params);
        Identity {
            certificate: params.signed_by(&key, &self.0).unwrap().into(),
            key,
        }
    }

    /// A certificate for `localhost` and this P-256 point.
    pub(crate) fn certify_server(&self, point: &[u8]) -> Vec<u8> {
        struct Point<'a>(&'a [u8]);
        impl PublicKeyData for Point<'_> {
            fn der_bytes(&self) -> &[u8] {
                self.0
            }
            fn algorithm(&self) -> &'static SignatureAlgorithm {
                &rcgen::PKCS_ECDSA_P256_SHA256
            }
        }
        let params = CertificateParams::new(["localhost".to_owned()]).unwrap();
        params
            .signed_by(&Point(point), &self.0)
            .unwrap()
            .der()
            .to_vec()
    }
}

/// rcgen's default is P-384, whose handshakes would take most of a fuzzer's time.
fn new_key() -> KeyPair {
    KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap()
}

fn named(name: &str) -> CertificateParams {
    let mut params = CertificateParams::default();
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::CommonName, name);
    params
}
