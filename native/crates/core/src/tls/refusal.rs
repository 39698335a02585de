//! Why TLS failed. rustls's own messages can quote the peer, so the host gets a constant sentence,
//! and at most the OID of an algorithm or extension.

use super::element::{OID, elements};
use crate::fault::End;
use alloc::string::ToString;
use der::asn1::ObjectIdentifier;
use rustls::{CertificateError, Error, PeerIncompatible};

pub(super) const NO_GROUP: End =
    End::Client("the client offers no key exchange on X25519, P-256 or P-384");
pub(super) const NOT_TLS13: End = End::Owner(
    "the client offers no TLS 1.3: the owner requires it, or the client has no TLS 1.2 either",
);

const NAMES: &[(&str, &str)] = &[
    ("1.2.840.113549.1.1.4", "MD5 with RSA"),
    ("1.2.840.113549.1.1.5", "SHA-1 with RSA"),
    (
        "1.2.840.113549.1.1.10",
        "an RSASSA-PSS key, or unusual PSS parameters",
    ),
    ("1.2.840.113549.1.1.14", "SHA-224 with RSA"),
    ("1.2.840.10045.4.1", "SHA-1 with ECDSA"),
    ("1.2.840.10045.4.3.1", "SHA-224 with ECDSA"),
    ("1.3.101.113", "Ed448"),
    ("1.3.132.0.10", "the curve secp256k1"),
    ("1.3.36.3.3.2.8.1.1.", "a Brainpool curve"),
    ("2.5.29.36", "a critical policyConstraints"),
];

/// webpki's error as rustls's, which picks the alert. `extension` is the one that webpki lacks.
pub(super) fn of_chain(error: webpki::Error, extension: &[u8]) -> Error {
    use webpki::Error::*;
    Error::InvalidCertificate(match error {
        UnsupportedCriticalExtension => return lacking(extension),
        UnsupportedSignatureAlgorithmContext(about) => {
            return lacking_algorithm(&about.signature_algorithm_id);
        }
        UnsupportedSignatureAlgorithmForPublicKeyContext(about) => {
            return lacking_algorithm(&about.public_key_algorithm_id);
        }
        UnknownIssuer => CertificateError::UnknownIssuer,
        CertRevoked => CertificateError::Revoked,
        InvalidSignatureForPublicKey => CertificateError::BadSignature,
        CertExpired { .. } | CertNotValidYet { .. } | InvalidCertValidity => {
            CertificateError::Expired
        }
        NameConstraintViolation | UnsupportedNameType => CertificateError::NotValidForName,
        RequiredEkuNotFoundContext(_) | EmptyEkuExtension => CertificateError::InvalidPurpose,
        CaUsedAsEndEntity | EndEntityUsedAsCa | PathLenConstraintViolated => {
            CertificateError::ApplicationVerificationFailure
        }
        _ => CertificateError::BadEncoding,
    })
}

/// An algorithm goes by its last OID, which for a key is its curve.
fn lacking_algorithm(identifier: &[u8]) -> Error {
    let parts = elements(identifier).unwrap_or_default();
    let oid = parts.iter().rfind(|part| part.tag == OID);
    lacking(oid.map_or(&[], |oid| oid.content))
}

/// Text is the only way through rustls for an OID.
fn lacking(oid: &[u8]) -> Error {
    match ObjectIdentifier::from_bytes(oid) {
        Ok(oid) => Error::General(oid.to_string()),
        Err(_) => CertificateError::UnhandledCriticalExtension.into(),
    }
}

pub(super) fn explain(error: &Error) -> End {
    use CertificateError::*;
    End::Client(match error {
        Error::General(text) if let Ok(oid) = ObjectIdentifier::new(text) => {
            let kind =
                |start: &str| text == start || start.ends_with('.') && text.starts_with(start);
            let known = NAMES.iter().find(|(start, _)| kind(start));
            let name = known.map_or("an algorithm or critical extension", |(_, name)| name);
            return End::Unsupported(name, oid);
        }
        Error::NoCertificatesPresented => {
            "the client sent no certificate: it has none, or it holds back one that is from another CA or uses an algorithm other than RSA, ECDSA on P-256, P-384 or P-521, Ed25519, and SHA-256 to SHA-512"
        }
        Error::InvalidCertificate(error) => match error {
            UnsupportedSignatureAlgorithmForPublicKeyContext {
                public_key_algorithm_id: key,
                ..
            } => return explain(&lacking_algorithm(key)),
            UnknownIssuer => {
                "the client's certificate is not from a CA that the owner trusts, or came without its intermediates"
            }
            BadSignature => {
                "a signature of the client's does not verify: its certificate is not from a CA that the owner trusts but from a namesake, or an RSA key in its chain is not of 2048 to 8192 bits"
            }
            Expired => "a certificate in the client's chain has ended or not yet begun",
            NotValidForName => {
                "the client's chain breaks its nameConstraints, or has some on names other than DNS names and addresses, which the enclave cannot check"
            }
            InvalidPurpose => "an extendedKeyUsage in the client's chain does not allow clientAuth",
            ApplicationVerificationFailure => {
                "the client's chain breaks its basicConstraints: the client's own certificate must not be a CA, and each above it must be one, within its path length"
            }
            UnhandledCriticalExtension => {
                "the client's chain has a critical extension that the enclave does not support"
            }
            _ => {
                "the client's chain cannot be read: it must be of X.509 v3 certificates without unique identifiers, with at most 6 intermediates"
            }
        },
        Error::AlertReceived(_) => {
            "the client broke off TLS; it may not trust the server's certificate"
        }
        Error::PeerIncompatible(PeerIncompatible::NoKxGroupsInCommon) => return NO_GROUP,
        Error::PeerIncompatible(
            PeerIncompatible::SupportedVersionsExtensionRequired
            | PeerIncompatible::Tls12NotOfferedOrEnabled,
        ) => return NOT_TLS13,
        Error::PeerIncompatible(_) => {
            "the client offers no TLS 1.3 or 1.2 with ECDSA and an AEAD cipher"
        }
        _ => "the client's bytes are not valid TLS",
    })
}
