//! Randomness: the CPU's in an SGX enclave, the kernel's on the other backends.

use ring::rand::{SecureRandom, SystemRandom};

/// Panics if there is none, which kills the enclave: nothing is safe without it.
pub(crate) fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("no randomness");
    bytes
}
