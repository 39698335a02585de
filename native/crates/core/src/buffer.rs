//! Buffers that carry the unfinished end of a stream from one call to the next.

use crate::fault::End;
use crate::jute::Writer;
use alloc::vec::Vec;

/// What an idle buffer may keep.
const IDLE_CAPACITY: usize = 64 << 10;

/// Shows `read` what was `held` and what has `arrived`, and holds what it does not use.
pub(crate) fn consume(
    held: &mut Vec<u8>,
    arrived: &[u8],
    read: impl FnOnce(&[u8]) -> Result<usize, End>,
) -> Result<(), End> {
    if held.is_empty() {
        held.put(&arrived[read(arrived)?..]);
    } else {
        held.put(arrived);
        let used = read(held)?;
        held.drain(..used);
        trim(held);
    }
    Ok(())
}

/// Gives back the memory of an empty buffer that once held a large frame.
pub(crate) fn trim(buffer: &mut Vec<u8>) {
    if buffer.is_empty() && buffer.capacity() > IDLE_CAPACITY {
        *buffer = Vec::new();
    }
}
