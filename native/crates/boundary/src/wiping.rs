//! Plaintext passes through buffers that the core does not own, such as those of TLS.

use core::alloc::{GlobalAlloc, Layout};

/// An allocator that zeroes what it frees, so a client leaves nothing for the next one to find.
///
/// It has no `realloc` of its own: the default moves the block, and frees the old one through here.
pub struct Wiping<A>(pub A);

// SAFETY: `A` does the allocating, and a block is written only while its owner gives it up.
unsafe impl<A: GlobalAlloc> GlobalAlloc for Wiping<A> {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the same contract.
        unsafe { self.0.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block is live and of this size. The compiler must assume that the assembly
        // reads it, and so cannot drop the zeroing as a dead store.
        unsafe {
            block.write_bytes(0, layout.size());
            core::arch::asm!("/* {} */", in(reg) block, options(nostack, preserves_flags));
            self.0.dealloc(block, layout);
        }
    }
}
