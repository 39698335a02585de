//! The gate in front of the real core, with a block of memory standing in for the enclave's own.

use std::ptr;
use std::sync::Barrier;
use std::thread;

use securekeeper_boundary::{BOUNDARY, Call, DEAD, Gate};
use securekeeper_core::{Fault, Platform, ProofKind, max_input};
use zeroize::Zeroizing;

const FETCH: u32 = 0;
const ATTEST: u32 = 1;
const PUMP: u32 = 5;

static INSIDE: [u8; 256] = [0; 256];

fn is_outside(start: *const u8, len: usize) -> bool {
    let inside = INSIDE.as_ptr_range();
    start.wrapping_add(len) <= inside.start || start >= inside.end
}

/// Runs a test's code in the middle of an `ATTEST` call.
struct During<F>(F);

impl<F: Fn()> Platform for During<F> {
    fn seal(&self, _: &[u8]) -> Result<Vec<u8>, Fault> {
        Err(Fault::Platform)
    }

    fn unseal(&self, _: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        Err(Fault::Seal)
    }

    fn prove(&self, _: &[u8], data: &[u8; 64]) -> Result<(ProofKind, Vec<u8>), Fault> {
        (self.0)();
        Ok((ProofKind(1), data.to_vec()))
    }
}

fn attest_request() -> Vec<u8> {
    let field = |byte| [&32i32.to_be_bytes()[..], &[byte; 32]].concat();
    [field(1), field(2), vec![0; 4]].concat()
}

fn call(op: u32, input: &[u8], output: &mut [u8]) -> Call {
    Call {
        op,
        input: input.as_ptr(),
        input_len: input.len(),
        output: output.as_mut_ptr(),
        output_len: output.len(),
    }
}

fn enter<F: Fn()>(gate: &Gate<During<F>>, during: F, call: Call) -> i32 {
    // SAFETY: each range here is mapped, or is one that the gate must refuse untouched.
    unsafe { gate.enter(is_outside, || During(during), call) }
}

fn idle() {}

#[test]
fn refuses_ranges_that_are_not_wholly_the_hosts() {
    let inside = INSIDE.as_ptr();
    let (request, mut output) = (attest_request(), [0; 1024]);
    let good = call(ATTEST, &request, &mut output);
    let gate = Gate::new();
    for (start, len) in [
        (inside, 76),
        (inside.wrapping_sub(75), 76),
        (inside.wrapping_add(255), 76),
        (inside.wrapping_sub(1), 258),
        (ptr::null(), 76),
        (ptr::without_provenance(usize::MAX - 8), 76),
        (request.as_ptr(), usize::MAX),
    ] {
        let (mut reading, mut writing) = (good, good);
        (reading.input, reading.input_len) = (start, len);
        (writing.output, writing.output_len) = (start.cast_mut(), len);
        assert_eq!(enter(&gate, idle, reading), BOUNDARY);
        assert_eq!(enter(&gate, idle, writing), BOUNDARY);
    }
    assert!(enter(&gate, idle, good) > 0);
}

#[test]
fn refuses_a_long_input_without_reading_it() {
    let mut unmapped = call(PUMP, &[], &mut []);
    (unmapped.input, unmapped.input_len) = (ptr::without_provenance(8), max_input(PUMP) + 1);
    assert_eq!(enter(&Gate::new(), idle, unmapped), Fault::Malformed as i32);
}

#[test]
fn writes_nothing_unless_the_whole_output_fits() {
    let gate = Gate::new();
    let len = enter(&gate, idle, call(ATTEST, &attest_request(), &mut [])) as usize;
    let mut output = vec![0xAA; len + 1];

    let short = enter(&gate, idle, call(FETCH, &[], &mut output[..len - 1]));
    assert_eq!(short as usize, len);
    assert!(output.iter().all(|byte| *byte == 0xAA));

    let exact = enter(&gate, idle, call(FETCH, &[], &mut output[..len]));
    assert_eq!(exact as usize, len);
    assert_eq!((&output[4..8], output[len]), (&b"SKC1"[..], 0xAA));
}

#[test]
fn refuses_a_second_thread_and_lets_the_first_finish() {
    let (inside, refused) = (Barrier::new(2), Barrier::new(2));
    let wait = || {
        inside.wait();
        refused.wait();
    };
    let gate = Gate::new();
    thread::scope(|scope| {
        let first = scope.spawn(|| enter(&gate, wait, call(ATTEST, &attest_request(), &mut [])));
        inside.wait();
        let second = enter(&gate, wait, call(FETCH, &[], &mut []));
        refused.wait();
        assert_eq!(second, BOUNDARY);
        assert!(first.join().unwrap() > 0);
    });
}

#[test]
fn a_killed_gate_stays_shut() {
    let gate = Gate::new();
    assert!(enter(&gate, idle, call(ATTEST, &attest_request(), &mut [])) > 0);
    gate.kill();
    assert_eq!(enter(&gate, idle, call(FETCH, &[], &mut [])), DEAD);
}

mod wiping {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::cell::RefCell;

    use securekeeper_boundary::Wiping;

    /// Keeps what each block held when it came back.
    #[derive(Default)]
    struct Watching(RefCell<Vec<Vec<u8>>>);

    unsafe impl GlobalAlloc for Watching {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            unsafe { System.alloc(layout) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            let content = unsafe { std::slice::from_raw_parts(block, layout.size()) };
            self.0.borrow_mut().push(content.to_vec());
            unsafe { System.dealloc(block, layout) }
        }
    }

    #[test]
    fn blocks_come_back_zeroed_when_freed_and_when_moved() {
        let heap = Wiping(Watching::default());
        unsafe {
            let small = heap.alloc(Layout::new::<[u8; 33]>());
            small.write_bytes(7, 33);
            let large = heap.realloc(small, Layout::new::<[u8; 33]>(), 90);
            assert_eq!(*large.add(32), 7);
            heap.dealloc(large, Layout::new::<[u8; 90]>());
        }
        assert_eq!(heap.0.0.into_inner(), [vec![0; 33], vec![0; 90]]);
    }
}

mod sealed {
    fn plain_len(blob: &[u8]) -> Option<u32> {
        securekeeper_boundary::sealed::plain_len(blob, &[7; 16])
    }

    /// Five bytes, with the header that sgx_tseal.h and sgx_key.h lay out.
    fn blob() -> Vec<u8> {
        let mut blob = vec![0; 565];
        blob[8..24].fill(7);
        blob[24..40].fill(0xFF);
        blob[72..76].fill(0xFF);
        for (at, byte) in [(0, 4), (2, 1), (32, 0x1F), (512, 5), (528, 5)] {
            blob[at] = byte;
        }
        blob
    }

    #[test]
    fn accepts_only_a_key_that_is_bound_to_the_measurement_and_this_microcode() {
        assert_eq!(plain_len(&blob()), Some(5));
        let (report_key, to_signer, older_cpu) = ((0, 3), (2, 2), (8, 6));
        for (at, byte) in [report_key, to_signer, older_cpu] {
            let mut forged = blob();
            forged[at] = byte;
            assert_eq!(plain_len(&forged), None, "byte {at}");
        }
    }

    #[test]
    fn refuses_a_mask_that_leaves_out_any_one_attribute() {
        let (flags_and_xfrm, misc_select) = (24..40, 72..76);
        for at in flags_and_xfrm.chain(misc_select) {
            for bit in (0..8).map(|n| 1 << n).filter(|bit| blob()[at] & bit != 0) {
                let mut weaker = blob();
                weaker[at] ^= bit;
                assert_eq!(plain_len(&weaker), None, "byte {at}, bit {bit:#x}");
            }
        }
    }

    #[test]
    fn refuses_lengths_that_are_not_the_blobs_own() {
        for len in (0..565).chain([566]) {
            let mut cut = blob();
            cut.resize(len, 0);
            assert_eq!(plain_len(&cut), None, "{len} bytes");
        }
    }
}
