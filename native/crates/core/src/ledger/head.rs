//! A point of the history, and those who speak for one.

use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

/// Random, and kept in the file that holds the witness's head.
pub type WitnessId = [u8; 16];

/// Random, and held in one enclave's memory alone. So a ledger cannot be copied or restarted.
pub type LedgerId = [u8; 16];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Head {
    pub height: i64,
    pub hash: [u8; 32],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seat {
    /// Only for the hosts and the owner to read.
    pub server: i64,
    pub ledger: LedgerId,
}

impl Head {
    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            height: input.i64()?,
            hash: input.array()?,
        })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_i64(self.height);
        out.put(&self.hash);
    }
}

impl Seat {
    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            server: input.i64()?,
            ledger: input.array()?,
        })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_i64(self.server);
        out.put(&self.ledger);
    }

    pub(super) fn write_all(seats: &[Self], out: &mut Vec<u8>) {
        out.put_count(seats.len());
        seats.iter().for_each(|seat| seat.write(out));
    }
}
