//! RDRAND is the one source of randomness that the host can neither see nor choose.

#![no_std]

use core::arch::x86_64::_rdrand64_step;

/// Intel counts ten failures in a row as a broken generator.
const TRIES: usize = 10;

#[derive(Debug)]
pub struct Error;

pub fn getrandom(bytes: &mut [u8]) -> Result<(), Error> {
    for chunk in bytes.chunks_mut(8) {
        let word = (0..TRIES).find_map(|_| rdrand()).ok_or(Error)?;
        chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
    }
    Ok(())
}

fn rdrand() -> Option<u64> {
    let mut word = 0;
    // SAFETY: the enclave is built for CPUs that have it.
    let ready = unsafe { _rdrand64_step(&mut word) } == 1;
    // Faulty firmware has been known to report success with a constant.
    (ready && word != 0 && word != u64::MAX).then_some(word)
}
