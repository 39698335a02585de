//! What the handshake asks of a client: a chain to one of the owner's CAs, and proof of its key.

use super::chain::Chain;
use super::signatures::ALGORITHMS;
use alloc::vec::Vec;
use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, TrustAnchor, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, Error, SignatureScheme};

#[derive(Debug)]
pub(super) struct Verifier {
    cas: Vec<TrustAnchor<'static>>,
    hints: Vec<DistinguishedName>,
}

impl Verifier {
    pub(super) fn new(cas: Vec<TrustAnchor<'static>>) -> Self {
        let name = |ca: &TrustAnchor| DistinguishedName::in_sequence(&ca.subject);
        let hints = cas.iter().map(name).collect();
        Self { cas, hints }
    }
}

/// The trait's defaults make a client certificate mandatory.
impl ClientCertVerifier for Verifier {
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &self.hints
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        ALGORITHMS.supported_schemes()
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer,
        intermediates: &[CertificateDer],
        now: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        Chain::new(leaf, intermediates)?.verify(&self.cas, now, |_, _| false)?;
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(
            message,
            Chain::new(leaf, &[])?.leaf(),
            signature,
            &ALGORITHMS,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(
            message,
            Chain::new(leaf, &[])?.leaf(),
            signature,
            &ALGORITHMS,
        )
    }
}
