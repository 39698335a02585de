//! DCAP quotes and Nitro documents, verified behind one C function that `client-lib` calls.
//!
//! The library says whether a quote is genuine and what it reports. Whether that is acceptable is
//! the trust policy's decision, in Java.

mod dates;
mod nitro;
mod quote;
mod refusal;

use refusal::Refusal;
use std::{panic, slice};

/// Names the machine of a quote, and so the collateral that it needs. Fields: the quote.
const IDENTIFY: i32 = 1;
/// Verifies a quote. Fields: those of [`quote::Input`], in order.
const VERIFY: i32 = 2;
/// Tells the age of collateral. Fields: the TCB info and the QE identity.
const DESCRIBE: i32 = 3;
/// Verifies a Nitro document at the time given, or else at its own. Fields: it and the root.
const VERIFY_NITRO: i32 = 4;
const VERIFY_NITRO_AS_MADE: i32 = 5;

/// Runs one operation on `input`, which is a run of fields, each a big-endian `u32` length and
/// that many bytes. Writes `key=value` lines to `output`, cut to `capacity`, and returns their
/// whole length. A refusal has the keys `check` and `reason`.
///
/// # Safety
/// `input` must be readable for `length` bytes and `output` writable for `capacity` bytes. Neither
/// may be null, and they must not overlap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn securekeeper_verifier_call(
    operation: i32,
    now: u64,
    input: *const u8,
    length: u32,
    output: *mut u8,
    capacity: u32,
) -> u64 {
    // SAFETY: the caller promises that both ranges are valid and apart.
    let (input, output) = unsafe {
        (
            slice::from_raw_parts(input, length as usize),
            slice::from_raw_parts_mut(output, capacity as usize),
        )
    };
    // Quotes come from a hostile host, and a panic that reached the JVM would end the process.
    let answer = panic::catch_unwind(|| run(operation, now, input))
        .unwrap_or_else(|_| Err(Refusal::format("it made the verifier panic")))
        .unwrap_or_else(|refusal| refusal.lines());
    let copied = answer.len().min(output.len());
    output[..copied].copy_from_slice(&answer.as_bytes()[..copied]);
    answer.len() as u64
}

fn run(operation: i32, now: u64, input: &[u8]) -> Result<String, Refusal> {
    match (operation, fields(input).as_deref()) {
        (IDENTIFY, Some(&[quote])) => quote::identify(quote),
        (VERIFY_NITRO, Some(&[document, root])) => nitro::verify(document, root, Some(now)),
        (VERIFY_NITRO_AS_MADE, Some(&[document, root])) => nitro::verify(document, root, None),
        (DESCRIBE, Some(&[tcb_info, qe_identity])) => dates::describe(tcb_info, qe_identity),
        (
            VERIFY,
            Some(
                &[
                    quote,
                    root,
                    root_crl,
                    pck_crl,
                    signers,
                    tcb_info,
                    qe_identity,
                ],
            ),
        ) => quote::verify(
            &quote::Input {
                quote,
                root,
                root_crl,
                pck_crl,
                signers,
                tcb_info,
                qe_identity,
            },
            now,
        ),
        _ => Err(Refusal::format("the verifier was called wrongly")),
    }
}

fn fields(mut input: &[u8]) -> Option<Vec<&[u8]>> {
    let mut fields = Vec::new();
    while !input.is_empty() {
        let (length, rest) = input.split_first_chunk()?;
        let (field, rest) = rest.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        fields.push(field);
        input = rest;
    }
    Some(fields)
}
