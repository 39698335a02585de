//! What the core needs from the backend that it runs on.

use crate::Fault;
use alloc::vec::Vec;
use zeroize::Zeroizing;

/// What vouches for an enclave. Each backend has its number in `docs/formats.md`.
pub struct ProofKind(pub i32);

pub trait Platform {
    /// Encrypts and authenticates `plain` for enclaves of this measurement.
    fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault>;

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault>;

    /// Ties `report_data` to this enclave's measurement.
    fn prove(
        &self,
        target_info: &[u8],
        report_data: &[u8; 64],
    ) -> Result<(ProofKind, Vec<u8>), Fault>;
}
