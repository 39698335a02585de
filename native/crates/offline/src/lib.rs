//! The trusted core's stored format and policy for the owner's tool, which loads this through JNA.
//! It holds the keys in an ordinary process, so it never runs on a replica's host.

mod codec;

use codec::Codec;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{ptr, slice};

const REFUSED: i64 = -1;
const PANICKED: i64 = -2;

/// Returns a codec, or null if the keyset or the policy does not parse.
///
/// # Safety
/// `input` points to `length` readable bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn securekeeper_offline_open(input: *const u8, length: u32) -> *mut Codec {
    // SAFETY: the caller's promise.
    let input = unsafe { slice::from_raw_parts(input, length as usize) };
    match catch_unwind(|| Codec::parse(input)) {
        Ok(Ok(codec)) => Box::into_raw(Box::new(codec)),
        _ => ptr::null_mut(),
    }
}

/// Replaces the first `length` bytes of `buffer` with the answer, and returns the answer's length
/// or a negative number. An answer longer than `capacity` is not copied: ask again with more room.
///
/// # Safety
/// `codec` is open, and no other thread uses it. `buffer` points to `capacity` writable bytes, and
/// `length` is at most `capacity`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn securekeeper_offline_call(
    codec: *const Codec,
    op: i32,
    buffer: *mut u8,
    length: u32,
    capacity: u32,
) -> i64 {
    // SAFETY: the caller's promise.
    let (codec, buffer) = unsafe {
        (
            &*codec,
            slice::from_raw_parts_mut(buffer, capacity as usize),
        )
    };
    match catch_unwind(AssertUnwindSafe(|| {
        codec.call(op, &buffer[..length as usize])
    })) {
        Ok(Ok(answer)) => {
            if let Some(room) = buffer.get_mut(..answer.len()) {
                room.copy_from_slice(&answer);
            }
            answer.len() as i64
        }
        Ok(Err(_)) => REFUSED,
        Err(_) => PANICKED,
    }
}

/// # Safety
/// `codec` is open, and is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn securekeeper_offline_close(codec: *mut Codec) {
    // SAFETY: the caller's promise.
    drop(unsafe { Box::from_raw(codec) });
}
