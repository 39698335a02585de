//! Leaves an ecall from a panic. The SDK's `abort` would take the whole JVM down in simulation.

use core::arch::naked_asm;

use securekeeper_boundary::{Call, DEAD};

/// Where `guarded` saved the registers of the call under way.
static mut STACK: usize = 0;

/// Returns what `work` returns, or `DEAD` if it ends in `leave_dead`.
///
/// # Safety
/// Calls must not overlap.
#[unsafe(naked)]
pub unsafe extern "C" fn guarded(call: &Call, work: extern "C" fn(&Call) -> i32) -> i32 {
    naked_asm!(
        "push rbx; push rbp; push r12; push r13; push r14; push r15",
        "push rax", // Aligns the stack.
        "mov [rip + {stack}], rsp",
        "call rsi",
        "jmp {finish}",
        stack = sym STACK,
        finish = sym finish,
    )
}

/// # Safety
/// Only under `guarded`. No destructor runs, so what the abandoned frames used must stay unused.
#[unsafe(naked)]
pub unsafe extern "C" fn leave_dead() -> ! {
    naked_asm!("mov eax, {dead}", "jmp {finish}", dead = const DEAD, finish = sym finish)
}

#[unsafe(naked)]
unsafe extern "C" fn finish() {
    naked_asm!(
        "mov rsp, [rip + {stack}]",
        "pop rcx",
        "pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx",
        "ret",
        stack = sym STACK,
    )
}

// Rust's prebuilt `alloc` names these two, though nothing unwinds here.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() -> ! {
    unreachable!()
}

#[unsafe(no_mangle)]
extern "C" fn _Unwind_Resume() -> ! {
    unreachable!()
}
