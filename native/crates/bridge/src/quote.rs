//! Turns an enclave's report into a DCAP quote, with Intel's quote library.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libloading::Library;

use crate::{runtime, signals};

const LIBRARY: &str = "libsgx_dcap_ql.so.1";
const TARGET_INFO_LEN: usize = 512;
const REPORT_LEN: usize = 432;

/// The library reads its structures in place, so they need their C alignment.
#[repr(C, align(8))]
struct Aligned<const N: usize>([u8; N]);

/// The functions of sgx_dcap_ql_wrapper.h. Each returns a `quote3_error_t`.
pub struct Quoter {
    target_info: unsafe extern "C" fn(*mut u8) -> u32,
    quote_size: unsafe extern "C" fn(*mut u32) -> u32,
    quote: unsafe extern "C" fn(*const u8, u32, *mut u8) -> u32,
}

/// Runs `work` on the library, which is loaded at first use and kept.
pub fn with_quoter<T>(work: impl FnOnce(&Quoter) -> Result<T, String>) -> Result<T, String> {
    static QUOTER: Mutex<Option<Quoter>> = Mutex::new(None);
    let mut loaded = QUOTER.lock().map_err(|error| error.to_string())?;
    let quoter = match &mut *loaded {
        Some(quoter) => quoter,
        empty => empty.insert(Quoter::load().map_err(|error| error.to_string())?),
    };
    // The library starts Intel's enclaves in this process and keeps them, so it takes a turn with
    // ours until they run. Later calls do not: a slow caching service must not hold up a launch.
    static RUNNING: AtomicBool = AtomicBool::new(false);
    let _turn = (!RUNNING.load(Relaxed)).then(|| runtime::TURN.lock());
    let result = signals::preserved(|| work(quoter));
    RUNNING.store(!result.as_ref().is_err_and(|e| lacks_enclaves(e)), Relaxed);
    result
}

/// Out of memory, not loadable, or lost: the next call starts them again.
fn lacks_enclaves(error: &str) -> bool {
    ["0xe003", "0xe00d", "0xe00f", "0xe012", "0xe016", "0xe035"]
        .iter()
        .any(|code| error.ends_with(code))
}

impl Quoter {
    fn load() -> Result<Self, libloading::Error> {
        // SAFETY: this is Intel's library, with the header's types, and it is never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(LIBRARY)?));
            Ok(Self {
                target_info: *library.get(b"sgx_qe_get_target_info")?,
                quote_size: *library.get(b"sgx_qe_get_quote_size")?,
                quote: *library.get(b"sgx_qe_get_quote")?,
            })
        }
    }

    pub fn target_info(&self) -> Result<Vec<u8>, String> {
        let mut info = Aligned([0; TARGET_INFO_LEN]);
        // SAFETY: it writes one sgx_target_info_t.
        let status = unsafe { (self.target_info)(info.0.as_mut_ptr()) };
        check("sgx_qe_get_target_info", status)?;
        Ok(info.0.to_vec())
    }

    pub fn quote(&self, report: &[u8]) -> Result<Vec<u8>, String> {
        let report = report.try_into().map_err(|_| "this is not an SGX report")?;
        let report = Aligned::<REPORT_LEN>(report);
        let mut size = 0;
        // SAFETY: it writes one integer.
        let status = unsafe { (self.quote_size)(&mut size) };
        check("sgx_qe_get_quote_size", status)?;
        let mut quote = vec![0; size as usize];
        // SAFETY: it reads one sgx_report_t, and writes `size` bytes.
        let status = unsafe { (self.quote)(report.0.as_ptr(), size, quote.as_mut_ptr()) };
        check("sgx_qe_get_quote", status)?;
        Ok(quote)
    }
}

fn check(function: &str, status: u32) -> Result<(), String> {
    match status {
        0 => Ok(()),
        _ => Err(format!("{function} returned {status:#06x}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: usize = 48;

    /// Has no platform certificate to give target info for, and quotes by copying the report.
    fn stand_in() -> Quoter {
        extern "C" fn target_info(_: *mut u8) -> u32 {
            0xe011
        }
        unsafe extern "C" fn quote_size(size: *mut u32) -> u32 {
            // SAFETY: the header's contract.
            unsafe { *size = (HEADER + REPORT_LEN) as u32 };
            0
        }
        unsafe extern "C" fn quote(report: *const u8, size: u32, quote: *mut u8) -> u32 {
            // SAFETY: the header's contract.
            unsafe { report.copy_to(quote.add(HEADER), size as usize - HEADER) };
            0
        }
        Quoter {
            target_info,
            quote_size,
            quote,
        }
    }

    #[test]
    fn hands_over_the_whole_report_and_returns_the_whole_quote() {
        let report: Vec<u8> = (0..REPORT_LEN).map(|i| i as u8).collect();
        assert_eq!(stand_in().quote(&report).unwrap()[HEADER..], report);
    }

    #[test]
    fn refuses_the_simulators_proof() {
        let refusal = stand_in().quote(&[0; 96]).unwrap_err();
        assert_eq!(refusal, "this is not an SGX report");
    }

    #[test]
    fn only_a_failure_of_intels_enclaves_makes_the_next_call_take_a_turn() {
        assert!(lacks_enclaves(&check("any", 0xe00d).unwrap_err()));
        assert!(!lacks_enclaves(&check("any", 0xe019).unwrap_err()));
    }

    #[test]
    fn names_the_function_that_failed() {
        let failure = stand_in().target_info().unwrap_err();
        assert_eq!(failure, "sgx_qe_get_target_info returned 0xe011");
    }
}
