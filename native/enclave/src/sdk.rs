//! All that the Rust code asks of the SDK, apart from `memcpy` and its kin.

/// An `sgx_status_t`.
pub type Status = u32;
pub const SUCCESS: Status = 0;
pub const INVALID_PARAMETER: Status = 0x0002;
pub const MAC_MISMATCH: Status = 0x3001;

pub const TARGET_INFO_LEN: usize = 512;
pub const REPORT_LEN: usize = 432;
/// Where an `sgx_report_t` has the measurement.
pub const REPORT_MEASUREMENT: core::ops::Range<usize> = 64..96;

/// An `sgx_attributes_t`.
#[repr(C)]
pub struct Attributes {
    pub flags: u64,
    pub xfrm: u64,
}

/// The bytes of one of the SDK's structures, with its alignment.
#[repr(C, align(8))]
pub struct Aligned<const N: usize>(pub [u8; N]);

/// The start of a `thread_data_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ThreadData {
    _before: [usize; 3],
    /// The lowest address of the stack.
    pub stack_limit: *mut u8,
    /// Where an interrupt saves the general registers.
    pub saved_registers: *mut u8,
}

unsafe extern "C" {
    /// From simulator.c or hardware.c, and so part of the measurement.
    pub safe static securekeeper_simulated: bool;

    pub fn memalign(align: usize, len: usize) -> *mut u8;
    pub fn free(block: *mut u8);
    pub fn get_thread_data() -> *const ThreadData;
    pub fn sgx_is_outside_enclave(start: *const u8, len: usize) -> i32;

    pub safe fn sgx_create_report(
        target: Option<&Aligned<TARGET_INFO_LEN>>,
        data: &[u8; 64],
        report: &mut Aligned<REPORT_LEN>,
    ) -> Status;

    pub fn sgx_seal_data_ex(
        policy: u16,
        attribute_mask: Attributes,
        misc_mask: u32,
        associated_len: u32,
        associated: *const u8,
        plain_len: u32,
        plain: *const u8,
        sealed_len: u32,
        sealed: *mut u8,
    ) -> Status;

    pub fn sgx_unseal_data(
        sealed: *const u8,
        associated: *mut u8,
        associated_len: *mut u32,
        plain: *mut u8,
        plain_len: &mut u32,
    ) -> Status;
}
