//! Intel's untrusted runtime, for hardware or simulation. It is loaded by name at run time, so the
//! bridge builds without the SDK, and neither runtime can answer for the other.

use std::ffi::{OsStr, c_int, c_void};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use libloading::Library;
use securekeeper_boundary::{BOUNDARY, Call, DEAD};

use crate::signals;

/// An `sgx_status_t`.
pub type Status = u32;
const SUCCESS: Status = 0;
const OUT_OF_TCS: Status = 0x1003;

type Create = unsafe extern "C" fn(
    image: *mut u8,
    image_len: usize,
    debug: c_int,
    id: *mut u64,
    attributes: *mut c_void,
    features: u32,
    feature_values: *const c_void,
) -> Status;
type Ecall = unsafe extern "C" fn(u64, c_int, *const OcallTable, *mut Marshalled) -> Status;
type Destroy = unsafe extern "C" fn(u64) -> Status;

/// What `sgx_edger8r` makes of the one ecall in enclave-edl/securekeeper.edl.
#[repr(C)]
struct Marshalled {
    result: i32,
    op: u32,
    input: *const u8,
    input_len: usize,
    output: *mut u8,
    output_len: usize,
}

#[repr(C)]
struct OcallTable {
    count: usize,
    first: usize,
}

static NO_OCALLS: OcallTable = OcallTable { count: 0, first: 0 };

/// The hardware runtime looks up each page that it adds in a table of all enclaves, without the lock
/// under which it changes that table. So launches and destructions take turns.
pub(crate) static TURN: Mutex<()> = Mutex::new(());

const PAGE_LEN: usize = 4096;

#[derive(Clone)]
#[repr(C, align(4096))]
struct Page([u8; PAGE_LEN]);

/// The runtime hands the driver pointers into the image, and the driver refuses one that does not
/// start a page. It also writes to the image, so that each launch needs a copy of its own.
fn copy_to_pages(image: &[u8]) -> Vec<Page> {
    let mut pages = vec![Page([0; PAGE_LEN]); image.len().div_ceil(PAGE_LEN)];
    for (page, bytes) in pages.iter_mut().zip(image.chunks(PAGE_LEN)) {
        page.0[..bytes.len()].copy_from_slice(bytes);
    }
    pages
}

pub struct Runtime {
    create: Create,
    ecall: Ecall,
    destroy: Destroy,
    started: AtomicBool,
    _library: Library,
}

impl Runtime {
    pub fn load(library: &OsStr) -> Result<Self, libloading::Error> {
        // SAFETY: this is Intel's runtime, and the types are those of sgx_urts.h and
        // sgx_edger8r.h. The functions live as long as the library beside them.
        unsafe {
            let library = Library::new(library)?;
            Ok(Self {
                create: *library.get(b"sgx_create_enclave_from_buffer_ex")?,
                ecall: *library.get(b"sgx_ecall")?,
                destroy: *library.get(b"sgx_destroy_enclave")?,
                started: AtomicBool::new(false),
                _library: library,
            })
        }
    }

    /// Starts a signed image, never for debugging.
    pub fn launch(&'static self, image: Vec<u8>) -> Result<SgxEnclave, Status> {
        let mut pages = copy_to_pages(&image);
        let mut id = 0;
        // SAFETY: the runtime keeps no pointer to the pages after the call; the rest is optional.
        let mut create = || unsafe {
            let (start, len) = (pages.as_mut_ptr().cast(), image.len());
            (self.create)(start, len, 0, &mut id, ptr::null_mut(), 0, ptr::null())
        };
        let _turn = TURN.lock();
        let status = if self.started.load(Ordering::Acquire) {
            create()
        } else {
            signals::preserved(create)
        };
        if status != SUCCESS {
            return Err(status);
        }
        self.started.store(true, Ordering::Release);
        Ok(SgxEnclave { runtime: self, id })
    }
}

pub struct SgxEnclave {
    runtime: &'static Runtime,
    id: u64,
}

impl SgxEnclave {
    /// # Safety
    /// The call's ranges are mapped.
    pub unsafe fn call(&self, call: Call) -> i32 {
        let mut marshalled = Marshalled {
            result: DEAD,
            op: call.op,
            input: call.input,
            input_len: call.input_len,
            output: call.output,
            output_len: call.output_len,
        };
        // SAFETY: ecall 0 takes this structure.
        match unsafe { (self.runtime.ecall)(self.id, 0, &NO_OCALLS, &mut marshalled) } {
            SUCCESS => marshalled.result,
            OUT_OF_TCS => BOUNDARY,
            // It crashed, or the machine slept and lost its enclaves.
            _ => DEAD,
        }
    }
}

impl Drop for SgxEnclave {
    fn drop(&mut self) {
        let _turn = TURN.lock();
        // SAFETY: the id is live, and is not used again.
        unsafe { (self.runtime.destroy)(self.id) };
    }
}

#[cfg(test)]
mod tests {
    use std::{slice, thread};

    use super::*;

    /// What Intel's runtime makes of the driver's `EINVAL`.
    const INVALID_PARAMETER: Status = 0x0002;

    static OVERLAPPED: AtomicBool = AtomicBool::new(false);

    fn use_table() {
        static IN_USE: Mutex<()> = Mutex::new(());
        match IN_USE.try_lock() {
            Ok(_held) => thread::yield_now(),
            Err(_) => OVERLAPPED.store(true, Ordering::Relaxed),
        }
    }

    fn image(len: usize) -> Vec<u8> {
        (0..len).map(|i| (i % 251) as u8).collect()
    }

    unsafe extern "C" fn create(
        start: *mut u8,
        len: usize,
        debug: c_int,
        _: *mut u64,
        _: *mut c_void,
        _: u32,
        _: *const c_void,
    ) -> Status {
        // SAFETY: the header's contract.
        let given = unsafe { slice::from_raw_parts_mut(start, len) };
        if !start.addr().is_multiple_of(PAGE_LEN) || debug != 0 || given != image(len) {
            return INVALID_PARAMETER;
        }
        given.fill(0);
        use_table();
        SUCCESS
    }

    extern "C" fn ecall(_: u64, _: c_int, _: *const OcallTable, _: *mut Marshalled) -> Status {
        unreachable!()
    }

    extern "C" fn destroy(_: u64) -> Status {
        use_table();
        SUCCESS
    }

    fn runtime() -> &'static Runtime {
        Box::leak(Box::new(Runtime {
            create,
            ecall,
            destroy,
            started: AtomicBool::new(true),
            _library: libloading::os::unix::Library::this().into(),
        }))
    }

    #[test]
    fn launches_and_destructions_never_overlap() {
        let runtime = runtime();
        thread::scope(|threads| {
            for _ in 0..4 {
                threads.spawn(|| (0..50).for_each(|_| drop(runtime.launch(image(1)).unwrap())));
            }
        });
        assert!(!OVERLAPPED.load(Ordering::Relaxed));
    }

    #[test]
    fn the_runtime_gets_the_whole_image_at_the_start_of_a_writable_page() {
        let runtime = runtime();
        for len in [1, PAGE_LEN, 3 * PAGE_LEN + 7, 1_300_001] {
            assert_eq!(runtime.launch(image(len)).err(), None, "{len} bytes");
        }
    }
}
