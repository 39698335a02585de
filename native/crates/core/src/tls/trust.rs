//! The server's certificate, and the clients that the owner accepts.

use super::subject;
use crate::fault::End;
use crate::jute::{Malformed, Reader, Writer};
use crate::policy::CaId;
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::sync::atomic::{AtomicU64, Ordering};
use core::time::Duration;
use hashbrown::HashSet;
use ring::digest;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, TrustAnchor, UnixTime};
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::time_provider::TimeProvider;
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig};
use webpki::{EndEntityCert, KeyUsage};

const BY_SERIAL: i32 = 1;
const BY_SUBJECT: i32 = 2;

pub(crate) struct Trust {
    pub(super) config: Arc<ServerConfig>,
    clock: Arc<Clock>,
    cas: Vec<(CaId, TrustAnchor<'static>)>,
    revoked: HashSet<(CaId, i32, Vec<u8>)>,
}

/// A client that the current bundle accepts.
pub(crate) struct Principal {
    /// More than one only if a CA's key has several certificates.
    pub(crate) cas: Vec<CaId>,
    pub(crate) subject: String,
    /// The CA's key and the subject. It outlasts the renewal of either certificate.
    pub(crate) id: Vec<u8>,
}

impl Trust {
    pub(crate) fn parse(tls_key: &[u8], input: &mut Reader) -> Result<Self, Malformed> {
        let chain = input.list(|input| Ok(CertificateDer::from(input.bytes()?.to_vec())))?;
        let cas = input.list(|input| {
            let der = CertificateDer::from(input.bytes()?);
            let id = Reader::new(digest::digest(&digest::SHA256, &der).as_ref()).array()?;
            Ok((
                id,
                webpki::anchor_from_trusted_cert(&der)
                    .map_err(|_| Malformed)?
                    .to_owned(),
            ))
        })?;
        let revoked =
            input.list(
                |input| match (*input.fixed()?, input.i32()?, input.bytes()?) {
                    (ca, kind @ (BY_SERIAL | BY_SUBJECT), value) => Ok((ca, kind, value.to_vec())),
                    _ => Err(Malformed),
                },
            )?;

        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but links into an enclave"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let roots: RootCertStore = cas.iter().map(|(_, anchor)| anchor.clone()).collect();
        // This verifier makes a client certificate mandatory.
        let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone())
            .build()
            .map_err(|_| Malformed)?;
        let clock = Arc::new(Clock::default());
        let mut config = ServerConfig::builder_with_details(provider, clock.clone())
            .with_protocol_versions(&[&TLS13, &TLS12])
            .map_err(|_| Malformed)?
            .with_client_cert_verifier(verifier)
            // This also checks that the certificate is for the attested key.
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(tls_key.to_vec()).into())
            .map_err(|_| Malformed)?;
        // No resumption, and so no early data: every connection shows its certificate.
        config.session_storage = Arc::new(NoServerSessionStorage {});
        config.send_tls13_tickets = 0;
        Ok(Self {
            config: config.into(),
            clock,
            cas,
            revoked: revoked.into_iter().collect(),
        })
    }

    pub(crate) fn set_time(&self, now: i64) {
        self.clock
            .0
            .store(now.try_into().unwrap_or(0), Ordering::Relaxed);
    }

    /// Checks a chain whose key the peer has proved to hold. rustls does not say which CA it led
    /// to, and may have checked it under an earlier bundle, so the chain is verified again.
    pub(crate) fn identify(&self, chain: &[CertificateDer]) -> Result<Principal, End> {
        const UNUSABLE: End = End::Client("the client's certificate cannot be read");
        let (leaf, intermediates) = chain.split_first().ok_or(UNUSABLE)?;
        let leaf = EndEntityCert::try_from(leaf).map_err(|_| UNUSABLE)?;
        let subject = subject::spell(leaf.subject()).map_err(|_| UNUSABLE)?;
        let algorithms = self
            .config
            .crypto_provider()
            .signature_verification_algorithms
            .all;

        let mut principal = Principal {
            cas: Vec::new(),
            subject,
            id: Vec::new(),
        };
        for (ca, anchor) in &self.cas {
            let anchors = core::slice::from_ref(anchor);
            let (now, usage) = (self.clock.now(), KeyUsage::client_auth());
            if leaf
                .verify_for_usage(algorithms, anchors, intermediates, now, usage, None, None)
                .is_err()
            {
                continue;
            }
            let listed = |kind, value: &[u8]| self.revoked.contains(&(*ca, kind, value.to_vec()));
            if listed(BY_SERIAL, leaf.serial()) || listed(BY_SUBJECT, principal.subject.as_bytes())
            {
                return Err(End::Owner("the client's certificate is revoked"));
            }
            if principal.cas.is_empty() {
                principal.id.put_bytes(&anchor.subject_public_key_info);
                principal.id.put(principal.subject.as_bytes());
            }
            principal.cas.push(*ca);
        }
        if principal.cas.is_empty() {
            return Err(End::Owner(
                "the client's certificate has ended, or its CA is no longer trusted",
            ));
        }
        Ok(principal)
    }
}

#[derive(Debug, Default)]
struct Clock(AtomicU64);

impl Clock {
    fn now(&self) -> UnixTime {
        UnixTime::since_unix_epoch(Duration::from_secs(self.0.load(Ordering::Relaxed)))
    }
}

impl TimeProvider for Clock {
    fn current_time(&self) -> Option<UnixTime> {
        Some(self.now())
    }
}
