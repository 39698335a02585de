//! Certificates for tests.

use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, IsCa, KeyPair,
    PublicKeyData, SignatureAlgorithm,
};
use ring::digest::{SHA256, digest};
use rustls::pki_types::CertificateDer;

/// With the intermediates that its clients show.
pub struct Ca(
    CertifiedIssuer<'static, KeyPair>,
    Vec<CertificateDer<'static>>,
);

pub struct Identity {
    /// The leaf comes first.
    pub chain: Vec<CertificateDer<'static>>,
    pub key: KeyPair,
}

impl Ca {
    pub fn new(name: &str) -> Self {
        let mut params = named(name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(
            CertifiedIssuer::self_signed(params, new_key()).unwrap(),
            Vec::new(),
        )
    }

    pub fn intermediate(&self, name: &str, edit: impl FnOnce(&mut CertificateParams)) -> Self {
        let mut params = named(name);
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        edit(&mut params);
        let ca = CertifiedIssuer::signed_by(params, new_key(), &self.0).unwrap();
        let shown = [&[ca.der().clone()][..], &self.1].concat();
        Self(ca, shown)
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
        let leaf = params.signed_by(&key, &self.0).unwrap().into();
        Identity {
            chain: [&[leaf][..], &self.1].concat(),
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

/// Adds a critical extension.
pub fn critical(params: &mut CertificateParams, oid: &[u64], content: &[u8]) {
    let mut extension = rcgen::CustomExtension::from_oid_content(oid, content.into());
    extension.set_criticality(true);
    params.custom_extensions.push(extension);
}

/// Adds a critical certificatePolicies with anyPolicy.
pub fn any_policy(params: &mut CertificateParams) {
    critical(
        params,
        &[2, 5, 29, 32],
        b"\x30\x08\x30\x06\x06\x04\x55\x1d\x20\x00",
    );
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
