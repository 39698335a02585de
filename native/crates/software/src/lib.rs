//! The platform of the `software` backend. It gives NO ISOLATION: its seal key follows from the
//! measurement, which is public, and anyone can make its evidence. It exists so that the same
//! provisioning runs on every backend.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

mod seal_key;

use alloc::vec::Vec;
use securekeeper_core::{Fault, Platform, ProofKind};
use zeroize::Zeroizing;

pub use seal_key::SealKey;

const SOFTWARE: ProofKind = ProofKind(1);

pub struct SoftwarePlatform {
    measurement: [u8; 32],
}

impl SoftwarePlatform {
    pub fn new(measurement: [u8; 32]) -> Self {
        Self { measurement }
    }
}

impl Platform for SoftwarePlatform {
    fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault> {
        SealKey::new(self.measurement).seal(plain)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        SealKey::new(self.measurement).unseal(sealed)
    }

    fn prove(
        &self,
        _target_info: &[u8],
        report_data: &[u8; 64],
    ) -> Result<(ProofKind, Vec<u8>), Fault> {
        Ok((SOFTWARE, [&self.measurement[..], report_data].concat()))
    }
}
