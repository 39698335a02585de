//! multi and multiRead: lists of the same steps that also stand alone.

use super::expected::Expected;
use super::opcode::{self, Scope, Shape, Treatment};
use super::step::{Part, Step};
use super::target::Target;
use super::{Context, Failure, Refusal, WRONG_REPLY, code};
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

/// The longest reply that a client takes by default. A limit of the host's choosing would not do.
pub(super) const CLIENT_LIMIT: usize = 0xf_ffff;

pub(super) fn request(
    context: &mut Context,
    scope: Scope,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<Expected, Refusal> {
    let start = out.len();
    let mut parts = Vec::new();
    while let Some(opcode) = next_part(input)? {
        let Treatment::Node(node) = opcode::row(opcode, scope).treatment else {
            return Err(Refusal(code::MARSHALLING_ERROR));
        };
        let before = out.len();
        put_header(opcode, -1, out);
        let step = Step::translate(context, node, input, out)?;
        if let Err(denied) = &step {
            context.deny(opcode, denied);
            out.truncate(before);
        }
        parts.push(step.ok());
        let too_many = scope == Scope::MultiRead && parts.len() > context.max_reads;
        // Padding can make a short multi enormous.
        if too_many || out.len() - start > context.max_stored_frame {
            return Err(Refusal(code::BAD_ARGUMENTS));
        }
    }
    put_end(out);
    // Reads fail one by one; writes fail together.
    Ok(match parts.iter().position(Option::is_none) {
        Some(denied) if scope == Scope::Multi => Expected::DeniedMulti {
            parts: parts.len(),
            denied,
        },
        _ => Expected::Multi(parts),
    })
}

/// Returns how many bytes of padding the payloads had.
pub(super) fn reply(
    context: &mut Context,
    parts: &[Part],
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<usize, Failure> {
    let mut padding = 0;
    for part in parts {
        let Some(step) = part else {
            put_error(code::NO_AUTH, out);
            continue;
        };
        let expected = match step.node.reply {
            Shape::CreatedStat => opcode::CREATE2,
            _ => step.node.opcode,
        };
        if let Some(error) = next_result(expected, input)? {
            // ZooKeeper says OK for a part that it has undone.
            match error {
                code::OK => step.record_result(context, code::RUNTIME_INCONSISTENCY),
                _ => step.record_result(context, error),
            }
            put_error(error, out);
            continue;
        }
        let before = out.len();
        put_header(expected, code::OK, out);
        match step.finish(context, input, out) {
            Ok(bytes) => padding += bytes,
            Err(Failure::Call(error)) => {
                step.record_result(context, error);
                out.truncate(before);
                put_error(error, out);
            }
            Err(end) => return Err(end),
        }
    }
    if next_part(input)?.is_some() {
        return Err(Failure::Session(WRONG_REPLY));
    }
    put_end(out);
    // The host can size a listing or an unpadded part at will. By the size at which the client
    // drops the reply as too long, it would measure the padded values beside them.
    if out.len() - 4 + padding > CLIENT_LIMIT && mixes_padded_and_not(context, parts) {
        context.notices.advice(
            "its multiRead of over 1 MiB mixes padded values with other reads, which would show their true size: ask for them apart",
        );
        return Err(Failure::Call(code::BAD_ARGUMENTS));
    }
    Ok(padding)
}

/// This goes by the rules and not by the padding that was found, which a value may happen to lack.
fn mixes_padded_and_not(context: &Context, parts: &[Part]) -> bool {
    let mut padded = parts.iter().flatten().map(|step| {
        let Target { path, place, .. } = &step.target;
        let is_value = step.node.reply == Shape::DataStat && !place.is_plain();
        is_value && context.bundle.policy.padding(path, 0) > 0
    });
    let first = padded.next();
    padded.any(|other| Some(other) != first)
}

/// The reply that ZooKeeper would give if part `denied` had failed its ACL.
pub(super) fn denial(parts: usize, denied: usize, out: &mut Vec<u8>) {
    (0..denied).for_each(|_| put_error(code::OK, out));
    put_error(code::NO_AUTH, out);
    (denied + 1..parts).for_each(|_| put_error(code::RUNTIME_INCONSISTENCY, out));
    put_end(out);
}

/// Reads a part's header, and gives its opcode unless it marks the end.
pub(super) fn next_part(input: &mut Reader) -> Result<Option<i32>, Malformed> {
    let (opcode, done, _) = (input.i32()?, input.bool()?, input.i32()?);
    Ok((!done).then_some(opcode))
}

/// Reads the header of a result, and gives its error code unless it is of the `expected` kind.
pub(super) fn next_result(expected: i32, input: &mut Reader) -> Result<Option<i32>, Failure> {
    match next_part(input)? {
        Some(opcode::ERROR) => Ok(Some(input.i32()?)),
        Some(opcode) if opcode == expected => Ok(None),
        _ => Err(Failure::Session(WRONG_REPLY)),
    }
}

pub(super) fn put_header(opcode: i32, error: i32, out: &mut Vec<u8>) {
    out.put_i32(opcode);
    out.push(0);
    out.put_i32(error);
}

pub(super) fn put_error(error: i32, out: &mut Vec<u8>) {
    put_header(opcode::ERROR, error, out);
    out.put_i32(error);
}

pub(super) fn put_end(out: &mut Vec<u8>) {
    out.put_i32(-1);
    out.push(1);
    out.put_i32(-1);
}
