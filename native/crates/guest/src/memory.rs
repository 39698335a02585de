//! Counts what the guest holds. A heap that ran out would end every enclave, so one ends before.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use securekeeper_boundary::Wiping;

static HELD: AtomicUsize = AtomicUsize::new(0);

#[global_allocator]
static HEAP: Wiping<Counting> = Wiping(Counting);

struct Counting;

/// With the allocator's own header.
fn cost(layout: Layout) -> usize {
    layout.size() + 16
}

// SAFETY: `System` does the allocating.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.fetch_add(cost(layout), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        HELD.fetch_sub(cost(layout), Relaxed);
        // SAFETY: the same contract.
        unsafe { System.dealloc(block, layout) }
    }
}

pub fn held() -> usize {
    HELD.load(Relaxed)
}

/// Bytes that count as held while this lives, though they are not on the heap.
pub struct Charge(usize);

impl Charge {
    pub fn within(limit: usize, bytes: usize) -> Option<Self> {
        let add = |held| Some(held + bytes).filter(|&sum| sum <= limit || bytes == 0);
        HELD.fetch_update(Relaxed, Relaxed, add).ok()?;
        Some(Self(bytes))
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        HELD.fetch_sub(self.0, Relaxed);
    }
}
