//! A client's certificates, checked by webpki.
//!
//! webpki refuses the extensions on certificate policies where they are critical, as company CAs
//! often make them. We ask for no policy, so they cannot fail a chain (RFC 5280, section 6.1). So
//! webpki reads a copy in which they are not critical, and signatures are checked on the original.

use super::element::elements;
use super::refusal;
use super::signatures::ALGORITHMS;
use alloc::vec::Vec;
use der::Decode;
use der::asn1::{GeneralizedTime, UtcTime};
use rustls::pki_types::{
    AlgorithmIdentifier, CertificateDer, InvalidSignature, SignatureVerificationAlgorithm,
    TrustAnchor, UnixTime,
};
use rustls::{CertificateError, Error};
use webpki::{EndEntityCert, KeyUsage, VerifiedPath};

const MAX_CERTIFICATES: usize = 32;

pub(super) struct Chain<'a> {
    /// The leaf comes first.
    copies: Vec<CertificateDer<'static>>,
    /// The signed part of each certificate, as copied and as it came.
    signed: Vec<(Vec<u8>, &'a [u8])>,
    /// The OID of a critical extension that webpki will refuse.
    unsupported: &'a [u8],
}

impl<'a> Chain<'a> {
    pub(super) fn new(
        leaf: &'a CertificateDer,
        intermediates: &'a [CertificateDer],
    ) -> Result<Self, Error> {
        if intermediates.len() >= MAX_CERTIFICATES {
            return Err(CertificateError::BadEncoding.into());
        }
        let mut chain = Self {
            copies: Vec::new(),
            signed: Vec::new(),
            unsupported: &[],
        };
        for original in core::iter::once(leaf).chain(intermediates) {
            let mut copy = original.to_vec();
            // What has no extensions, or does not parse, is left to webpki as it is.
            chain.relax(original, &mut copy);
            chain.copies.push(copy.into());
        }
        Ok(chain)
    }

    fn relax(&mut self, original: &'a [u8], copy: &mut [u8]) -> Option<()> {
        const EXTENSIONS: u8 = 0xa3;
        let first = |list| elements(list)?.first().copied();
        let offset = |part: &[u8]| part.as_ptr().addr() - original.as_ptr().addr();
        let signed = first(first(original)?.content)?;
        let last = elements(signed.content)?.pop();
        let extensions = first(last.filter(|last| last.tag == EXTENSIONS)?.content)?;
        for extension in elements(extensions.content)? {
            let [id, critical, _] = elements(extension.content).unwrap_or_default()[..] else {
                continue;
            };
            match (id.content, critical.content) {
                // certificatePolicies, policyMappings, inhibitAnyPolicy. Not policyConstraints,
                // which can demand a policy.
                ([85, 29, 32 | 33 | 54], [0xff]) => copy[offset(critical.content)] = 0,
                ([85, 29, 15 | 17 | 19 | 30 | 31 | 37], _) => {}
                (other, [0xff]) => self.unsupported = other,
                _ => {}
            }
        }
        let copied = &copy[offset(signed.encoded)..][..signed.encoded.len()];
        self.signed.push((copied.into(), signed.encoded));
        Some(())
    }

    pub(super) fn leaf(&self) -> &CertificateDer<'static> {
        &self.copies[0]
    }

    /// Returns the leaf, if it leads to one of `cas` by certificates that are not `revoked`. That
    /// is asked with each one's issuer and serial number.
    pub(super) fn verify(
        &self,
        cas: &[TrustAnchor],
        now: UnixTime,
        revoked: impl Fn(&TrustAnchor, &[u8]) -> bool,
    ) -> Result<EndEntityCert<'_>, Error> {
        let refuse = |error| refusal::of_chain(error, self.unsupported);
        let on_originals: Vec<_> = (ALGORITHMS.all.iter())
            .map(|&algorithm| OnOriginal(algorithm, &self.signed))
            .collect();
        let algorithms: Vec<_> = on_originals.iter().map(|each| each as _).collect();
        let leaf = EndEntityCert::try_from(self.leaf()).map_err(refuse)?;
        let usage = KeyUsage::client_auth();
        let unrevoked = |path: &VerifiedPath| {
            let mut serial = path.end_entity().serial();
            let mut any = false;
            for issuer in path.intermediate_certificates() {
                any |= revoked(&webpki::anchor_from_trusted_cert(&issuer.der())?, serial);
                serial = issuer.serial();
            }
            match any || revoked(path.anchor(), serial) {
                true => Err(webpki::Error::CertRevoked),
                false => Ok(()),
            }
        };
        let others = &self.copies[1..];
        leaf.verify_for_usage(&algorithms, cas, others, now, usage, None, Some(&unrevoked))
            .map_err(refuse)?;
        Ok(leaf)
    }
}

/// The last second of a certificate, which webpki does not keep for a trust anchor.
pub(super) fn not_after(certificate: &[u8]) -> Option<u64> {
    const VERSION: u8 = 0xa0;
    let signed = *elements(elements(certificate)?.first()?.content)?.first()?;
    let fields = elements(signed.content)?.into_iter();
    let validity = fields.filter(|field| field.tag != VERSION).nth(3)?;
    let end = elements(validity.content)?.pop()?.encoded;
    let short = UtcTime::from_der(end).map(|time| time.to_unix_duration());
    let end = short.or_else(|_| GeneralizedTime::from_der(end).map(|time| time.to_unix_duration()));
    Some(end.ok()?.as_secs())
}

#[derive(Debug)]
struct OnOriginal<'a>(
    &'static dyn SignatureVerificationAlgorithm,
    &'a [(Vec<u8>, &'a [u8])],
);

impl SignatureVerificationAlgorithm for OnOriginal<'_> {
    fn verify_signature(
        &self,
        key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let found = self.1.iter().find(|(copied, _)| copied == message);
        let original = found.map_or(message, |(_, original)| original);
        self.0.verify_signature(key, original, signature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        self.0.public_key_alg_id()
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.0.signature_alg_id()
    }
}
