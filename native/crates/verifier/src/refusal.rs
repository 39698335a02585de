//! Why a quote was refused. The checks are named as in Java's `Check`.

use std::fmt::Display;

/// Words in dcap-qvl's errors, which have no types, and the check that they belong to. The first
/// match wins. Only the label depends on this table: every error refuses the quote.
const WORDING: &[(&str, &str)] = &[
    ("tcb status is invalid", "TCB"),
    ("no matching tcb level", "TCB"),
    ("qe isvsvn", "TCB"),
    ("tcbinfo", "COLLATERAL"),
    ("tcb info", "COLLATERAL"),
    ("tcb_info", "COLLATERAL"),
    ("qeidentity", "COLLATERAL"),
    ("qe identity", "COLLATERAL"),
    ("qe_identity", "COLLATERAL"),
    ("crl", "COLLATERAL"),
    ("revocationstatus", "COLLATERAL"),
    ("fmspc mismatch", "COLLATERAL"),
];

pub struct Refusal {
    check: &'static str,
    reason: String,
}

impl Refusal {
    pub fn format(why: impl Display) -> Self {
        Self {
            check: "FORMAT",
            reason: format!("the quote cannot be read: {why:#}"),
        }
    }

    pub fn quote(reason: impl Into<String>) -> Self {
        Self {
            check: "QUOTE",
            reason: reason.into(),
        }
    }

    pub fn collateral(reason: String) -> Self {
        Self {
            check: "COLLATERAL",
            reason,
        }
    }

    pub fn sort(error: impl Display) -> Self {
        let reason = format!("{error:#}");
        let lower = reason.to_lowercase();
        let check = WORDING
            .iter()
            .find(|(words, _)| lower.contains(words))
            .map_or("QUOTE", |(_, check)| check);
        Self { check, reason }
    }

    /// A reason may quote the host's bytes, which must add no line to the answer or to a log.
    pub fn lines(&self) -> String {
        let reason: String = self
            .reason
            .chars()
            .map(|c| if c.is_ascii_graphic() { c } else { ' ' })
            .take(500)
            .collect();
        format!("check={}\nreason={reason}\n", self.check)
    }
}
