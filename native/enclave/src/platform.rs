//! Sealing and reports, by the SDK.

use alloc::vec;
use alloc::vec::Vec;
use core::ptr;

use securekeeper_boundary::sealed;
use securekeeper_core::{Fault, Platform, ProofKind};
use zeroize::Zeroizing;

use crate::sdk::{self, Aligned, Attributes};

pub struct Sgx;

const SIMULATED: ProofKind = ProofKind(2);
const DCAP: ProofKind = ProofKind(3);

// The SDK reads a sealed blob in place, so it needs 8-byte alignment. Every block of its heap has it.
impl Platform for Sgx {
    fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut blob = vec![0; sealed::HEADER_LEN + plain.len()];
        let blob_len = u32::try_from(blob.len()).map_err(|_| Fault::Platform)?;
        let mask = Attributes {
            flags: sealed::FLAGS_MASK,
            xfrm: sealed::XFRM_MASK,
        };
        // SAFETY: both ranges are whole slices.
        let status = unsafe {
            sdk::sgx_seal_data_ex(
                sealed::TO_MEASUREMENT,
                mask,
                sealed::MISC_MASK,
                0,
                ptr::null(),
                plain.len() as u32,
                plain.as_ptr(),
                blob_len,
                blob.as_mut_ptr(),
            )
        };
        (status == sdk::SUCCESS)
            .then_some(blob)
            .ok_or(Fault::Platform)
    }

    fn unseal(&self, blob: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        // A report starts with the CPU's security version.
        let report = report(None, &[0; 64])?;
        let cpu_svn = report.first_chunk().ok_or(Fault::Platform)?;
        let mut len = sealed::plain_len(blob, cpu_svn).ok_or(Fault::Seal)?;
        let blob = blob.to_vec();
        let mut plain = Zeroizing::new(vec![0; len as usize]);
        let none = ptr::null_mut();
        // SAFETY: `plain_len` has checked the lengths in the header against the blob's own.
        let status = unsafe {
            sdk::sgx_unseal_data(
                blob.as_ptr(),
                none,
                none.cast(),
                plain.as_mut_ptr(),
                &mut len,
            )
        };
        (status == sdk::SUCCESS).then_some(plain).ok_or(Fault::Seal)
    }

    fn prove(&self, target: &[u8], data: &[u8; 64]) -> Result<(ProofKind, Vec<u8>), Fault> {
        if sdk::securekeeper_simulated {
            // Not even the shape of a report leaves the simulator, so nothing can be quoted from it.
            let report = report(None, data)?;
            let proof = [&report[sdk::REPORT_MEASUREMENT], data].concat();
            return Ok((SIMULATED, proof));
        }
        let target = Aligned(target.try_into().map_err(|_| Fault::Malformed)?);
        Ok((DCAP, report(Some(&target), data)?.to_vec()))
    }
}

fn report(
    target: Option<&Aligned<{ sdk::TARGET_INFO_LEN }>>,
    data: &[u8; 64],
) -> Result<[u8; sdk::REPORT_LEN], Fault> {
    let mut report = Aligned([0; sdk::REPORT_LEN]);
    match sdk::sgx_create_report(target, data, &mut report) {
        sdk::SUCCESS => Ok(report.0),
        _ => Err(Fault::Platform),
    }
}
