//! Verifies the attestation document of an AWS Nitro enclave, and reads it.

use std::time::Duration;

use coset::cbor::{self, Value};
use coset::{Algorithm, CborSerializable, CoseSign1, iana};
use ring::digest::{SHA256, digest};
use ring::signature::{ECDSA_P384_SHA384_FIXED, UnparsedPublicKey};
use rustls_pki_types::{CertificateDer, UnixTime};
use webpki::{EndEntityCert, KeyUsage};

use crate::refusal::Refusal;

/// The SHA-256 of the DER of `aws.nitro-enclaves`, the root of AWS's commercial regions.
const AWS_ROOT: &str = "641a0321a3e244efe456463195d606317ed7cdcc3c1756e09893f3c68f79bb5b";
/// How the `SubjectPublicKeyInfo` of an uncompressed P-384 point starts.
const P384_KEY: &[u8] =
    b"\x30\x76\x30\x10\x06\x07\x2a\x86\x48\xce\x3d\x02\x01\x06\x05\x2b\x81\x04\x00\x22\x03\x62\x00";

/// With an empty `root` the chain must end at AWS's. Without `now` it must have held when the
/// document was made.
pub fn verify(document: &[u8], root: &[u8], now: Option<u64>) -> Result<String, Refusal> {
    let signed = CoseSign1::from_slice(document).map_err(Refusal::format)?;
    let payload = signed.payload.as_deref().unwrap_or_default();
    let payload: Value = cbor::from_reader(payload).map_err(Refusal::format)?;
    let missing = |name| Refusal::format(format!("it has no usable {name}"));
    let field = |name: &'static str| only(&payload, &name.into()).ok_or_else(|| missing(name));
    let bytes = |name| field(name)?.as_bytes().ok_or_else(|| missing(name));

    if signed.protected.header.alg != Some(Algorithm::Assigned(iana::Algorithm::ES384))
        || field("digest")?.as_text() != Some("SHA384")
    {
        return Err(Refusal::format("it does not use ES384 and SHA-384"));
    }
    let made = field("timestamp")?.as_integer().map(u64::try_from);
    let made = made.and_then(Result::ok).ok_or(missing("timestamp"))? / 1000;
    let bundle = field("cabundle")?.as_array().and_then(|all| {
        let certificates = all.iter().map(|it| Some(it.as_bytes()?[..].into()));
        certificates.collect::<Option<Vec<CertificateDer>>>()
    });
    let bundle = bundle.ok_or(missing("cabundle"))?;

    let leaf = bytes("certificate")?[..].into();
    let key = certified_key(&leaf, &bundle, root, now.unwrap_or(made))?;
    let key = UnparsedPublicKey::new(&ECDSA_P384_SHA384_FIXED, key);
    signed
        .verify_signature(&[], |signature, data| key.verify(data, signature))
        .map_err(|_| Refusal::quote("the document's signature is wrong"))?;

    let user_data = bytes("user_data").map(hex::encode).unwrap_or_default();
    let mut lines = format!("made={made}\nuserData={user_data}\n");
    for index in [0, 1, 2, 4] {
        let pcr = only(field("pcrs")?, &index.into()).and_then(Value::as_bytes);
        let pcr = pcr.filter(|it| it.len() == 48).ok_or(missing("PCR"))?;
        lines += &format!("pcr{index}={}\n", hex::encode(pcr));
    }
    Ok(lines)
}

fn only<'a>(map: &'a Value, key: &Value) -> Option<&'a Value> {
    let mut found = map.as_map()?.iter().filter(|(name, _)| name == key);
    Some(&found.next()?.1).filter(|_| found.next().is_none())
}

fn certified_key(
    leaf: &CertificateDer,
    bundle: &[CertificateDer],
    root: &[u8],
    at: u64,
) -> Result<Vec<u8>, Refusal> {
    let hash = |der: &[u8]| hex::encode(digest(&SHA256, der));
    let pinned = match root {
        [] => AWS_ROOT.into(),
        _ => hash(root),
    };
    let (first, between) = (bundle.split_first())
        .filter(|(first, _)| hash(first) == pinned)
        .ok_or_else(|| Refusal::quote("the document's chain does not start at AWS's root"))?;

    let refused = |error| match error {
        webpki::Error::CertExpired { .. } => Refusal::quote(
            "the document's certificate has ended. It lasts three hours, so answer a fresh request",
        ),
        webpki::Error::CertNotValidYet { .. } => {
            Refusal::quote("the document's certificate has not begun. Check this machine's clock")
        }
        _ => Refusal::quote(format!("the document's chain is refused: {error:?}")),
    };
    let anchors = [webpki::anchor_from_trusted_cert(first).map_err(refused)?];
    let leaf = EndEntityCert::try_from(leaf).map_err(refused)?;
    // AWS's certificates name no usage, and webpki lets such a one pass for any.
    leaf.verify_for_usage(
        &[webpki::ring::ECDSA_P384_SHA384],
        &anchors,
        between,
        UnixTime::since_unix_epoch(Duration::from_secs(at)),
        KeyUsage::server_auth(),
        None,
        None,
    )
    .map_err(refused)?;
    let key = leaf.subject_public_key_info();
    (key.strip_prefix(P384_KEY).map(Vec::from))
        .ok_or_else(|| Refusal::quote("the document's key is not on P-384"))
}
