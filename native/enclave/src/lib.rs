//! The enclave's one ecall. The same library is linked for hardware and for the simulator.

#![no_std]
#![deny(clippy::undocumented_unsafe_blocks)]

extern crate alloc;

mod cpu;
mod escape;
mod heap;
mod platform;
mod sdk;
mod sdk_crypto;
mod traces;

use securekeeper_boundary::{Call, Gate};

use crate::platform::Sgx;

static GATE: Gate<Sgx> = Gate::new();

/// The ecall of enclave-edl/securekeeper.edl.
///
/// # Safety
/// None is asked of the host: the gate checks its pointers, and an unmapped one faults the enclave.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn securekeeper_call(
    op: u32,
    input: *const u8,
    input_len: usize,
    output: *mut u8,
    output_len: usize,
) -> i32 {
    extern "C" fn enter(call: &Call) -> i32 {
        // SAFETY: the SDK's answer is pure arithmetic on the enclave's bounds.
        let is_outside = |start, len| unsafe { sdk::sgx_is_outside_enclave(start, len) } == 1;
        // SAFETY: see above.
        unsafe { GATE.enter(is_outside, || Sgx, *call) }
    }
    let call = Call {
        op,
        input,
        input_len,
        output,
        output_len,
    };
    // SAFETY: the enclave has one thread and makes no ocall, so no other call is under way.
    let result = unsafe { escape::guarded(&call, enter) };
    if traces::must_go_after(op) {
        // SAFETY: `guarded` cannot be inlined, and has returned.
        unsafe { traces::wipe() };
    }
    result
}

/// A full heap comes here too. The message is dropped, since it may quote plaintext.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    GATE.kill();
    // SAFETY: all of the core runs under `guarded`, and the killed gate keeps it from running again.
    unsafe { escape::leave_dead() }
}
