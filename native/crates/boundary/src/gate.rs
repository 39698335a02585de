//! Lets one checked call at a time through to the core.

use alloc::vec::Vec;
use core::cell::UnsafeCell;
use core::ptr;
use core::sync::atomic::{AtomicU8, Ordering};

use securekeeper_core::{Enclave, Fault, Platform, max_input};

/// The enclave panicked or ran out of heap.
pub const DEAD: i32 = Fault::Dead as i32;
/// A pointer or length is wrong, or another thread is inside.
pub const BOUNDARY: i32 = Fault::Boundary as i32;

const IDLE: u8 = 0;
const BUSY: u8 = 1;
const KILLED: u8 = 2;

/// The arguments of an ecall, as the host chose them.
#[derive(Clone, Copy)]
pub struct Call {
    pub op: u32,
    pub input: *const u8,
    pub input_len: usize,
    pub output: *mut u8,
    pub output_len: usize,
}

/// Whether no byte of a range, which is not empty and does not wrap, is the enclave's own.
pub type IsOutside = fn(start: *const u8, len: usize) -> bool;

/// One enclave's core, and the only way to it.
pub struct Gate<P: Platform> {
    state: AtomicU8,
    core: UnsafeCell<Option<Enclave<P>>>,
}

// SAFETY: only the thread that moved `state` from IDLE to BUSY touches `core`.
unsafe impl<P: Platform> Sync for Gate<P> where Enclave<P>: Send {}

impl<P: Platform> Gate<P> {
    pub const fn new() -> Self {
        Self {
            state: AtomicU8::new(IDLE),
            core: UnsafeCell::new(None),
        }
    }

    /// Runs a call, and returns its output's length or a fault. The first call makes the core.
    ///
    /// A call that panics never frees the gate, so nothing runs on half-changed state.
    ///
    /// # Safety
    /// What is outside must be mapped, or else fault in a way that ends the call.
    pub unsafe fn enter(
        &self,
        is_outside: IsOutside,
        platform: impl FnOnce() -> P,
        call: Call,
    ) -> i32 {
        if let Err(state) = self.change(IDLE, BUSY) {
            return if state == KILLED { DEAD } else { BOUNDARY };
        }
        // SAFETY: this thread holds the gate.
        let core = unsafe { &mut *self.core.get() };
        let core = core.get_or_insert_with(|| Enclave::new(platform()));
        // SAFETY: the caller's promise.
        let result = unsafe { run(core, is_outside, call) };
        match self.change(BUSY, IDLE) {
            Ok(_) => result.unwrap_or_else(|fault| fault),
            Err(_) => DEAD,
        }
    }

    /// Refuses every call from now on.
    pub fn kill(&self) {
        self.state.store(KILLED, Ordering::Release);
    }

    fn change(&self, from: u8, to: u8) -> Result<u8, u8> {
        self.state
            .compare_exchange(from, to, Ordering::AcqRel, Ordering::Acquire)
    }
}

impl<P: Platform> Default for Gate<P> {
    fn default() -> Self {
        Self::new()
    }
}

unsafe fn run<P: Platform>(
    core: &mut Enclave<P>,
    is_outside: IsOutside,
    call: Call,
) -> Result<i32, i32> {
    // An input inside the enclave would feed it its own secrets; an output would overwrite them.
    if !is_hosts(is_outside, call.input, call.input_len)
        || !is_hosts(is_outside, call.output, call.output_len)
    {
        return Err(BOUNDARY);
    }
    if call.input_len > max_input(call.op) {
        return Err(Fault::Malformed as i32);
    }
    stop_speculation();

    // The host can change its memory at any time, so each byte is read once, into a copy.
    // Under SGX both copies are the SDK's memcpy, which guards against stale-data leaks.
    let mut input = Vec::with_capacity(call.input_len);
    if call.input_len > 0 {
        // SAFETY: the range is checked, and the copy fills the capacity that it claims.
        unsafe {
            ptr::copy_nonoverlapping(call.input, input.as_mut_ptr(), call.input_len);
            input.set_len(call.input_len);
        }
    }

    let output = core.call(call.op, &input).map_err(|fault| fault as i32)?;
    if !output.is_empty() && output.len() <= call.output_len {
        stop_speculation();
        // SAFETY: the range is checked, and long enough.
        unsafe { ptr::copy_nonoverlapping(output.as_ptr(), call.output, output.len()) };
    }
    i32::try_from(output.len()).map_err(|_| BOUNDARY)
}

fn is_hosts(is_outside: IsOutside, start: *const u8, len: usize) -> bool {
    len == 0
        || !start.is_null() && start.addr().checked_add(len).is_some() && is_outside(start, len)
}

/// Keeps the CPU from running ahead of a check with a pointer that will fail it.
fn stop_speculation() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2.
    unsafe {
        core::arch::x86_64::_mm_lfence()
    }
}
