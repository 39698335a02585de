//! The SGX runtime takes over the fault signals when it starts its first enclave. The JVM needs
//! them for null checks, safepoints and stack overflows, and would crash later without a word.

use std::mem::MaybeUninit;
use std::ptr;
use std::sync::Mutex;

const FAULTS: [libc::c_int; 5] = [
    libc::SIGSEGV,
    libc::SIGFPE,
    libc::SIGILL,
    libc::SIGBUS,
    libc::SIGTRAP,
];

/// Runs `work`, then puts back the fault handlers and this thread's alternate signal stack.
///
/// Meanwhile the runtime's handlers pass other threads' signals on to the JVM's. Afterwards the
/// runtime needs none: with the kernel's own driver, faults in an enclave return through the vDSO.
pub fn preserved<T>(work: impl FnOnce() -> T) -> T {
    // A second thread would save the runtime's handlers as if they were the JVM's.
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock();

    let handlers = FAULTS.map(handler);
    let stack = alternate_stack();
    let result = work();
    // SAFETY: these are the values that the kernel gave.
    unsafe {
        for (signal, handler) in FAULTS.iter().zip(&handlers) {
            libc::sigaction(*signal, handler, ptr::null_mut());
        }
        libc::sigaltstack(&stack, ptr::null_mut());
    }
    result
}

fn handler(signal: libc::c_int) -> libc::sigaction {
    let mut current = MaybeUninit::zeroed();
    // SAFETY: this only reads, and zeroes are a valid value too.
    unsafe {
        libc::sigaction(signal, ptr::null(), current.as_mut_ptr());
        current.assume_init()
    }
}

fn alternate_stack() -> libc::stack_t {
    let mut current = MaybeUninit::zeroed();
    // SAFETY: as in `handler`.
    unsafe {
        libc::sigaltstack(ptr::null(), current.as_mut_ptr());
        current.assume_init()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoes_what_the_runtime_does() {
        let state = || {
            let handlers = FAULTS.map(|signal| handler(signal).sa_sigaction);
            (handlers, alternate_stack().ss_sp)
        };
        let before = state();
        let mut memory = vec![0u8; 1 << 16];
        let during = preserved(|| {
            let stack = libc::stack_t {
                ss_sp: memory.as_mut_ptr().cast(),
                ss_flags: 0,
                ss_size: memory.len(),
            };
            // SAFETY: the memory outlives its use as a stack, and no test raises these signals.
            unsafe {
                libc::sigaltstack(&stack, ptr::null_mut());
                for signal in FAULTS {
                    libc::signal(signal, libc::SIG_IGN);
                }
            }
            state()
        });
        assert_ne!(during, before);
        assert_eq!(state(), before);
    }
}
