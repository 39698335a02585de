//! One enclave of any backend, as a Java handle names it.

use std::panic::{self, AssertUnwindSafe};
use std::slice;
use std::sync::{Mutex, Once};

use securekeeper_boundary::{BOUNDARY, Call, DEAD, Gate};
use securekeeper_core::Platform;
use securekeeper_software::SoftwarePlatform;

use crate::link::Link;
use crate::runtime::SgxEnclave;

pub enum Instance {
    Software(Box<Gate<SoftwarePlatform>>, [u8; 32]),
    Sgx(SgxEnclave),
    Guest(Mutex<Link>),
}

impl Instance {
    pub fn software(measurement: [u8; 32]) -> Self {
        // A panic's message can quote the data that caused it, so only its place is printed.
        static QUIET: Once = Once::new();
        QUIET.call_once(|| {
            panic::set_hook(Box::new(|panic| {
                if let Some(place) = panic.location() {
                    eprintln!("SecureKeeper: an enclave panicked at {place}");
                }
            }))
        });
        Self::Software(Box::default(), measurement)
    }

    /// # Safety
    /// The call's ranges are mapped.
    pub unsafe fn call(&self, call: Call) -> i32 {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Software(gate, measurement) => {
                    contain(gate, || SoftwarePlatform::new(*measurement), call)
                }
                Self::Sgx(enclave) => enclave.call(call),
                Self::Guest(link) => link.lock().map_or(DEAD, |mut link| send(&mut link, call)),
            }
        }
    }
}

/// # Safety
/// The call's ranges are mapped, or null.
unsafe fn send(link: &mut Link, call: Call) -> i32 {
    if (call.input.is_null() && call.input_len > 0)
        || (call.output.is_null() && call.output_len > 0)
    {
        return BOUNDARY;
    }
    let input = match call.input_len {
        0 => &[],
        // SAFETY: the caller's promise.
        length => unsafe { slice::from_raw_parts(call.input, length) },
    };
    match link.call(call.op, input) {
        Ok(output) => {
            if !output.is_empty() && output.len() <= call.output_len {
                // SAFETY: the caller's promise, and the range is long enough.
                unsafe {
                    call.output
                        .copy_from_nonoverlapping(output.as_ptr(), output.len())
                };
            }
            output.len() as i32
        }
        Err(fault) => fault,
    }
}

/// A panic ends this enclave, and not the JVM.
unsafe fn contain<P: Platform>(gate: &Gate<P>, platform: impl FnOnce() -> P, call: Call) -> i32 {
    let all_outside = |_, _| true;
    // SAFETY: the caller's promise. A killed gate shows nobody the state that the panic left.
    let enter = AssertUnwindSafe(|| unsafe { gate.enter(all_outside, platform, call) });
    panic::catch_unwind(enter).unwrap_or_else(|_| {
        gate.kill();
        DEAD
    })
}

/// Burns the cycles that an ecall would take on hardware.
#[cfg(target_arch = "x86_64")]
pub fn spin(cycles: u64) {
    // SAFETY: every x86-64 has a time-stamp counter.
    let now = || unsafe { std::arch::x86_64::_rdtsc() };
    let start = now();
    // No `pause` here: a hypervisor may take it as a cue to run another guest.
    while now().wrapping_sub(start) < cycles {}
}

/// With no cycle counter to read, the clock is taken to be 3 GHz.
#[cfg(not(target_arch = "x86_64"))]
pub fn spin(cycles: u64) {
    let start = std::time::Instant::now();
    while start.elapsed().as_nanos() < u128::from(cycles / 3) {}
}

#[cfg(test)]
mod tests {
    use std::ptr;

    use securekeeper_core::Fault;

    use super::*;

    const CLOSE_NOTHING: Call = Call {
        op: 6,
        input: ptr::null(),
        input_len: 0,
        output: ptr::null_mut(),
        output_len: 0,
    };

    #[test]
    fn a_panic_kills_its_own_enclave_for_good_and_no_other() {
        let (victim, bystander) = (Gate::new(), Gate::new());
        let working = || SoftwarePlatform::new([0; 32]);
        // SAFETY: the ranges are empty.
        unsafe {
            assert_eq!(contain(&victim, || panic!(), CLOSE_NOTHING), DEAD);
            assert_eq!(contain(&victim, working, CLOSE_NOTHING), DEAD);
            assert_eq!(
                contain(&bystander, working, CLOSE_NOTHING),
                Fault::Malformed as i32
            );
        }
    }
}
