//! The server's certificate, and the clients that the owner accepts.

use super::chain::{self, Chain};
use super::verifier::Verifier;
use super::{refusal, subject, suites};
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
use rustls::server::NoServerSessionStorage;
use rustls::time_provider::TimeProvider;
use rustls::version::{TLS12, TLS13};
use rustls::{CertificateError, CommonState, DistinguishedName, ProtocolVersion, ServerConfig};

const BY_SERIAL: i32 = 1;
const BY_SUBJECT: i32 = 2;
const BY_ISSUER: i32 = 3;

/// The owner's own client has this subject under the bundle's first CA, which gives others only a CN.
const OWNER: &str = "OU=SecureKeeper owner";

pub(crate) struct Trust {
    pub(super) config: Arc<ServerConfig>,
    /// The same, for a client that has none of the usual key exchanges.
    pub(super) fallback: Arc<ServerConfig>,
    tls13_only: bool,
    clock: Arc<Clock>,
    /// Each with its last second.
    cas: Vec<(CaId, TrustAnchor<'static>, u64)>,
    revoked: HashSet<(CaId, i32, Vec<u8>)>,
}

/// A client that the current bundle accepts.
pub(crate) struct Principal {
    /// More than one only if a CA's key has several certificates.
    pub(crate) cas: Vec<CaId>,
    pub(crate) subject: String,
    /// The CA's key and the subject. It outlasts the renewal of either certificate.
    pub(crate) id: Vec<u8>,
    /// Of the certificate that it has shown.
    pub(crate) serial: Vec<u8>,
}

/// A client is the same under any of its certificates.
impl PartialEq for Principal {
    fn eq(&self, other: &Self) -> bool {
        self.cas == other.cas && self.subject == other.subject
    }
}

impl Trust {
    pub(crate) fn parse(
        tls_key: &[u8],
        tls13_only: bool,
        input: &mut Reader,
    ) -> Result<Self, Malformed> {
        let chain = input.list(|input| Ok(CertificateDer::from(input.bytes()?.to_vec())))?;
        let cas = input.list(|input| {
            let der = CertificateDer::from(input.bytes()?);
            let id = Reader::new(digest::digest(&digest::SHA256, &der).as_ref()).array()?;
            Ok((
                id,
                webpki::anchor_from_trusted_cert(&der)
                    .map_err(|_| Malformed)?
                    .to_owned(),
                // Such a CA admits nobody, and the other CAs' clients go on.
                chain::not_after(&der).unwrap_or(0),
            ))
        })?;
        let revoked =
            input.list(
                |input| match (*input.fixed()?, input.i32()?, input.bytes()?) {
                    (ca, kind @ (BY_SERIAL..=BY_ISSUER), value) => Ok((ca, kind, value.to_vec())),
                    _ => Err(Malformed),
                },
            )?;

        let anchors = cas.iter().map(|(_, anchor, _)| anchor.clone());
        let verifier = Arc::new(Verifier::new(anchors.collect()));
        let clock = Arc::new(Clock::default());
        let versions = if tls13_only {
            &[&TLS13][..]
        } else {
            &[&TLS13, &TLS12]
        };
        let builder = |groups| {
            ServerConfig::builder_with_details(suites::provider(groups).into(), clock.clone())
                .with_protocol_versions(versions)
                .map(|builder| builder.with_client_cert_verifier(verifier.clone()))
                .map_err(|_| Malformed)
        };
        // This also checks that the certificate is for the attested key.
        let config = builder(suites::USUAL_GROUPS)?
            .with_single_cert(chain, PrivatePkcs8KeyDer::from(tls_key.to_vec()).into())
            .map_err(|_| Malformed)?;
        let fallback =
            builder(suites::OTHER_GROUPS)?.with_cert_resolver(config.cert_resolver.clone());
        // No resumption, and so no early data: every connection shows its certificate.
        let [config, fallback] = [config, fallback].map(|mut config| {
            config.session_storage = Arc::new(NoServerSessionStorage {});
            config.send_tls13_tickets = 0;
            Arc::new(config)
        });
        Ok(Self {
            config,
            fallback,
            tls13_only,
            clock,
            cas,
            revoked: revoked.into_iter().collect(),
        })
    }

    pub(crate) fn is_owner(&self, client: &Principal) -> bool {
        client.subject == OWNER && client.cas[0] == self.cas[0].0
    }

    pub(crate) fn set_time(&self, now: i64) {
        self.clock
            .0
            .store(now.try_into().unwrap_or(0), Ordering::Relaxed);
    }

    /// Judges a peer that has proved to hold its key. rustls does not say which CA its chain led
    /// to, and the handshake may have been under an earlier bundle, so all is checked again.
    pub(crate) fn identify(&self, peer: &CommonState) -> Result<Principal, End> {
        const UNREADABLE: End = End::Client("the client's certificate cannot be read");
        const REVOKED: End = End::Owner("the client's certificate, or a CA above it, is revoked");
        if self.tls13_only && peer.protocol_version() != Some(ProtocolVersion::TLSv1_3) {
            return Err(refusal::NOT_TLS13);
        }
        let certificates = peer.peer_certificates().unwrap_or_default();
        let (leaf, intermediates) = certificates.split_first().ok_or(UNREADABLE)?;
        let chain = Chain::new(leaf, intermediates).map_err(|_| UNREADABLE)?;

        let (mut principal, now) = (None, self.clock.now());
        let mut refusal = End::Owner(
            "the client's certificate has ended, or its CA has ended or is no longer trusted",
        );
        for (ca, anchor, _) in self.cas.iter().filter(|(.., end)| now.as_secs() <= *end) {
            let revoked = |issuer: &TrustAnchor, serial: &[u8]| {
                (self.revoked).contains(&(issuer_id(issuer), BY_ISSUER, serial.to_vec()))
            };
            let leaf = match chain.verify(core::slice::from_ref(anchor), now, revoked) {
                Ok(leaf) => leaf,
                Err(error) => {
                    if error == CertificateError::Revoked.into() {
                        refusal = REVOKED;
                    }
                    continue;
                }
            };
            let subject = subject::spell(leaf.subject()).ok_or(UNREADABLE)?;
            let listed = |kind, value: &[u8]| self.revoked.contains(&(*ca, kind, value.to_vec()));
            if listed(BY_SERIAL, leaf.serial()) || listed(BY_SUBJECT, subject.as_bytes()) {
                return Err(REVOKED);
            }
            let known = principal.get_or_insert_with(|| {
                let mut id = Vec::new();
                id.put_bytes(&anchor.subject_public_key_info);
                id.put(subject.as_bytes());
                Principal {
                    cas: Vec::new(),
                    subject,
                    id,
                    serial: leaf.serial().into(),
                }
            });
            known.cas.push(*ca);
        }
        principal.ok_or(refusal)
    }
}

/// A serial number means something only together with its issuer's name and key.
fn issuer_id(issuer: &TrustAnchor) -> CaId {
    let mut hash = digest::Context::new(&digest::SHA256);
    for content in [&issuer.subject, &issuer.subject_public_key_info] {
        hash.update(DistinguishedName::in_sequence(content).as_ref());
    }
    hash.finish().as_ref().try_into().expect("32 bytes")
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
