//! Hands a quote and its collateral to dcap-qvl.

use crate::refusal::Refusal;
use dcap_qvl::{QuoteCollateralV3, QuotePolicy, intel, quote::Quote, verify::QuoteVerifier};
use serde_json::Value;

pub struct Input<'a> {
    pub quote: &'a [u8],
    /// Empty for Intel's root, which is compiled in. Only tests pass another, in DER.
    pub root: &'a [u8],
    pub root_crl: &'a [u8],
    pub pck_crl: &'a [u8],
    /// The certificates, in PEM, that sign the next two.
    pub signers: &'a [u8],
    /// As a caching service sends it: JSON that holds the document and its signature.
    pub tcb_info: &'a [u8],
    pub qe_identity: &'a [u8],
}

/// Reads, without verifying them, the platform's id, its family and the CA that certified it.
pub fn identify(quote: &[u8]) -> Result<String, Refusal> {
    let quote = Quote::parse(quote).map_err(Refusal::format)?;
    let chain = intel::extract_cert_chain(&quote).map_err(Refusal::format)?;
    let leaf = chain
        .first()
        .ok_or_else(|| Refusal::format("it carries no PCK certificate"))?;
    let pck = intel::parse_pck_extension(leaf).map_err(Refusal::format)?;
    let ca = intel::pck_ca(leaf).map_err(Refusal::format)?;
    Ok(format!(
        "platform={}\nfmspc={}\nca={}\n",
        hex::encode(pck.ppid),
        hex::encode(pck.fmspc),
        ca.as_id_str()
    ))
}

pub fn verify(input: &Input, now: u64) -> Result<String, Refusal> {
    let verifier = match input.root {
        [] => QuoteVerifier::new_prod(),
        root => QuoteVerifier::new(root.to_vec()),
    };
    // The debug flag is reported with the other attributes, and Java always refuses it by name.
    let claims = verifier
        .allow_debug(true)
        .verify_with_policy(
            input.quote,
            collateral(input)?,
            now,
            &QuotePolicy::claims_only(now),
        )
        .map_err(Refusal::sort)?;
    let report = claims
        .report
        .as_sgx()
        .ok_or_else(|| Refusal::format("it is from a TDX machine, not from an enclave"))?;
    // dcap-qvl names none of these: CET_ATTRIBUTES, ISVEXTPRODID, CONFIGID, CONFIGSVN, ISVFAMILYID.
    let extras = [
        &report.reserved1[..1],
        &report.reserved1[12..],
        &report.reserved3[32..],
        &report.reserved4[..2],
        &report.reserved4[44..],
    ];
    let attributes = u128::from_le_bytes(report.attributes);
    Ok([
        ("measurement", hex::encode(report.mr_enclave)),
        ("reportData", hex::encode(report.report_data)),
        ("flags", (attributes as u64).to_string()),
        ("xfrm", (attributes >> 64).to_string()),
        ("miscSelect", report.misc_select.to_string()),
        (
            "extras",
            extras.concat().iter().any(|&b| b != 0).to_string(),
        ),
        ("platform", hex::encode(&claims.platform.pck.ppid)),
        ("status", claims.tcb.status.to_string()),
        ("advisories", claims.tcb.advisory_ids.join(",")),
        // The lower of the TCB info's number and the QE identity's.
        ("evaluation", claims.tcb.eval_data_number.to_string()),
    ]
    .map(|(key, value)| format!("{key}={value}\n"))
    .concat())
}

fn collateral(input: &Input) -> Result<QuoteCollateralV3, Refusal> {
    let (tcb_info, tcb_info_signature) = signed(input.tcb_info, "tcbInfo")?;
    let (qe_identity, qe_identity_signature) = signed(input.qe_identity, "enclaveIdentity")?;
    let signers = String::from_utf8_lossy(input.signers).into_owned();
    Ok(QuoteCollateralV3 {
        // The CRL's issuer is found in the quote's own chain.
        pck_crl_issuer_chain: String::new(),
        root_ca_crl: input.root_crl.to_vec(),
        pck_crl: input.pck_crl.to_vec(),
        tcb_info_issuer_chain: signers.clone(),
        tcb_info,
        tcb_info_signature,
        qe_identity_issuer_chain: signers,
        qe_identity,
        qe_identity_signature,
        pck_certificate_chain: None,
    })
}

/// Intel signs the document without white space, so one that was pretty-printed still verifies.
fn signed(json: &[u8], key: &str) -> Result<(String, Vec<u8>), Refusal> {
    let split = || {
        let outer: Value = serde_json::from_slice(json).ok()?;
        let signature = hex::decode(outer.get("signature")?.as_str()?).ok()?;
        Some((outer.get(key)?.to_string(), signature))
    };
    split().ok_or_else(|| Refusal::collateral(format!("expected JSON with {key} and signature")))
}
