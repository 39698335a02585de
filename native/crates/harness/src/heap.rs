//! Measures what an enclave takes of the heap, which under SGX is bounded.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// Bytes in use, with 16 for the allocator's own in each block.
#[derive(Clone, Copy, Debug, Default)]
pub struct Heap {
    pub now: isize,
    pub peak: isize,
}

thread_local! {
    static HEAP: Cell<Heap> = const { Cell::new(Heap { now: 0, peak: 0 }) };
}

/// Adds to `heap` what `work` allocates and frees.
pub(crate) fn charge<T>(heap: &Cell<Heap>, work: impl FnOnce() -> T) -> T {
    HEAP.set(heap.get());
    let result = work();
    heap.set(HEAP.get());
    result
}

fn count(layout: Layout, sign: isize) {
    let Heap { now, peak } = HEAP.get();
    let now = now + sign * (layout.size() as isize + 16);
    HEAP.set(Heap {
        now,
        peak: peak.max(now),
    });
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Like the enclave's allocator, it grows no block in place.
struct Counting;

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout, 1);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(layout, -1);
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}
