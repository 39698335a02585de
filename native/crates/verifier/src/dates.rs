//! Reads, without verifying it, how old collateral says it is. No quote is accepted by this.

use crate::refusal::Refusal;
use serde_json::Value;

pub fn describe(tcb_info: &[u8], qe_identity: &[u8]) -> Result<String, Refusal> {
    let (tcb_number, tcb_ends) = age(tcb_info, "tcbInfo")?;
    let (qe_number, qe_ends) = age(qe_identity, "enclaveIdentity")?;
    Ok(format!(
        "evaluation={}\ntcbInfoEnds={}\nqeIdentityEnds={}\n",
        tcb_number.min(qe_number),
        tcb_ends.escape_default(),
        qe_ends.escape_default(),
    ))
}

fn age(json: &[u8], key: &str) -> Result<(u32, String), Refusal> {
    let read = || {
        let outer: Value = serde_json::from_slice(json).ok()?;
        let document = outer.get(key)?;
        let number = document.get("tcbEvaluationDataNumber")?.as_u64()?;
        let ends = document.get("nextUpdate")?.as_str()?;
        Some((u32::try_from(number).ok()?, ends.to_owned()))
    };
    read().ok_or_else(|| Refusal::collateral(format!("expected JSON with {key} and its dates")))
}
