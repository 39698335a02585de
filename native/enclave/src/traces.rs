//! Wipes what a call leaves outside the heap, which is wiped as it is freed.

use core::arch::naked_asm;

use securekeeper_core::op;

use crate::sdk::{self, ThreadData};

/// The SDK fills a new stack with this.
const UNUSED_STACK: u8 = 0xCC;

/// At each interrupt the CPU saves the registers in the first of two frames, and those of the SDK's
/// exception handler in the second. Without AMX, which the image turns off, a frame is one page.
const FRAME_LEN: usize = 4096;
/// The general registers end the frame. After them come the host's RSP and RBP, which the SDK needs.
const GENERAL_REGISTERS_LEN: usize = 18 * 8;

/// These end a client's session or handle the seal key. Requests are spared the cost.
pub fn must_go_after(operation: u32) -> bool {
    matches!(operation, op::CLOSE | op::INSTALL | op::LOAD)
}

/// Wipes the registers, the stack below the caller, and the registers that interrupts saved.
///
/// # Safety
/// The stack below the caller holds nothing live, so the work to hide must not be inlined into it.
pub unsafe fn wipe() {
    // SAFETY: the SDK keeps a thread's data in the enclave, and sets it before each ecall. The CPU
    // reads a frame only to end an interrupt, and has then written it anew.
    unsafe {
        let ThreadData {
            stack_limit,
            saved_registers,
            ..
        } = *sdk::get_thread_data();
        // First, so that an interrupt from here on saves nothing of worth.
        wipe_registers_and_stack(stack_limit);
        let frame = saved_registers.map_addr(|address| address & !(FRAME_LEN - 1));
        frame.write_bytes(
            0,
            saved_registers.addr() - frame.addr() + GENERAL_REGISTERS_LEN,
        );
        frame.add(FRAME_LEN).write_bytes(0, FRAME_LEN);
    }
}

#[unsafe(naked)]
unsafe extern "C" fn wipe_registers_and_stack(limit: *mut u8) {
    naked_asm!(
        "vzeroall",
        "xor edx, edx; xor esi, esi; xor r8d, r8d; xor r9d, r9d; xor r10d, r10d; xor r11d, r11d",
        "mov rcx, rsp",
        "sub rcx, rdi",
        "mov eax, {fill}",
        "rep stosb",
        "ret",
        fill = const UNUSED_STACK,
    )
}
