//! All that the owner gave this replica.

use crate::Fault;
use crate::format::Keyset;
use crate::jute::{Malformed, Reader, Writer};
use crate::ledger::{Founding, Switch};
use crate::pages::Pages;
use crate::policy::Policy;
use crate::tls::Trust;
use alloc::string::String;
use alloc::vec::Vec;

/// An enclave refuses every other format, so no host can drop a setting by running another image.
const FORMAT: i32 = 4;

/// No replica falls this many rotations behind, so an epoch further ahead is damage.
const MAX_LAG: u32 = 1 << 16;

pub(crate) struct Bundle {
    owner_key: [u8; 32],
    pub(crate) serial: i64,
    issued: i64,
    not_after: i64,
    pub(crate) keys: Keyset,
    pub(crate) ledger: Option<Switch>,
    pub(crate) trust: Trust,
    open_schemes: Vec<String>,
    /// Once sealed, it has no client's rules. Those are on the pages.
    pub(crate) policy: Policy,
    pub(crate) pages: Pages,
    /// Epochs that the host says were never made. A lie changes only which error a client gets.
    pub(crate) dismissed: Vec<u32>,
}

impl Bundle {
    /// Reads the state that provisioning made, fresh from a grant or from a sealed file. Returns
    /// its encoded policy too.
    pub(crate) fn parse(pages: Pages, state: &[u8]) -> Result<(Self, &[u8]), Malformed> {
        let mut input = Reader::new(state);
        let (owner_key, tls_key, format) = (*input.fixed()?, input.bytes()?, input.i32()?);
        if format != FORMAT {
            return Err(Malformed);
        }
        let tls13_only = input.flag()?;
        // No founding means that the ledger is off.
        let founding = Some(input.bytes()?)
            .filter(|it| !it.is_empty())
            .map(Founding::parse);
        let (serial, issued, not_after) = (input.i64()?, input.i64()?, input.i64()?);
        let keys = Keyset::parse(input.bytes()?)?;
        let policy;
        let bundle = Self {
            owner_key,
            serial,
            issued,
            not_after,
            ledger: founding.transpose()?.map(|it| Switch::new(it, &keys)),
            keys,
            trust: Trust::parse(tls_key, tls13_only, &mut input)?,
            open_schemes: input.list(|input| input.string().map(String::from))?,
            policy: {
                policy = input.bytes()?;
                Policy::parse(policy)?
            },
            pages,
            dismissed: Vec::new(),
        };
        input.finish()?;
        Ok((bundle, policy))
    }

    /// An enclave serves one cluster for life, and never goes back to an older bundle.
    pub(crate) fn check_follows(&self, held: &Self) -> Result<(), Fault> {
        if self.owner_key != held.owner_key || self.keys.cluster_id != held.keys.cluster_id {
            Err(Fault::Foreign)
        } else if (self.serial, self.issued) < (held.serial, held.issued) {
            Err(Fault::Stale)
        } else {
            Ok(())
        }
    }

    /// Sets the clock, unless the certificate has ended. The host can lie about the time, but
    /// cannot turn it back past the bundle's issue.
    pub(crate) fn tick(&self, host_time: i64) -> Result<(), Fault> {
        let now = self.not_before(host_time);
        self.trust.set_time(now);
        if now > self.not_after {
            Err(Fault::Expired)
        } else {
            Ok(())
        }
    }

    pub(crate) fn not_before(&self, host_time: i64) -> i64 {
        host_time.max(self.issued)
    }

    /// Whether the owner lets the host see this auth scheme's exchange and ids.
    pub(crate) fn opens(&self, scheme: &[u8]) -> bool {
        self.open_schemes
            .iter()
            .any(|open| open.as_bytes() == scheme)
    }

    /// Whether a newer bundle could have this epoch, which this one lacks.
    pub(crate) fn may_lag_behind(&self, epoch: u32) -> bool {
        let newest = self.keys.epochs().next_back().unwrap_or(0);
        epoch > newest && epoch - newest <= MAX_LAG && !self.dismissed.contains(&epoch)
    }

    pub(crate) fn write_status(&self, out: &mut Vec<u8>) {
        out.put_bytes(&self.keys.cluster_id);
        out.put_bytes(&self.owner_key);
        out.put_i64(self.serial);
        out.put_i64(self.issued);
        out.put_i64(self.not_after);
        out.put_u32(self.keys.write_epoch());
        out.put_count(self.keys.epochs().len());
        self.keys.epochs().for_each(|epoch| out.put_u32(epoch));
        out.put_i32(self.policy.is_restricted().into());
        if let Some(ledger) = &self.ledger {
            out.put_bytes(&ledger.founding.encode());
        }
    }
}
