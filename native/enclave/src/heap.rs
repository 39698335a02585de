//! Rust's heap is the SDK's, wiped as it is freed.

use core::alloc::{GlobalAlloc, Layout};

use securekeeper_boundary::Wiping;

use crate::sdk;

#[global_allocator]
static HEAP: Wiping<SdkHeap> = Wiping(SdkHeap);

struct SdkHeap;

// SAFETY: `memalign` gives an aligned block of the enclave's own, or null.
unsafe impl GlobalAlloc for SdkHeap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: a layout's alignment is a power of two.
        unsafe { sdk::memalign(layout.align(), layout.size()) }
    }

    unsafe fn dealloc(&self, block: *mut u8, _: Layout) {
        // SAFETY: the block came from `memalign`.
        unsafe { sdk::free(block) }
    }
}
