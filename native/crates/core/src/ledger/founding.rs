//! The owner's switch, and its word on where a generation starts. Both travel in the bundle.

use super::Keys;
use super::head::{Head, Seat, WitnessId};
use crate::format::Keyset;
use crate::jute::{Malformed, Reader, Writer};
use alloc::boxed::Box;
use alloc::vec::Vec;

/// A stretch of history under one line of seats. Zeros stand for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Generation {
    pub number: i64,
    /// Random, so that an owner's folder from a backup cannot found the same generation twice.
    pub id: [u8; 16],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Founding {
    pub generation: Generation,
    /// The id of the generation whose rules hold up to `head`.
    pub parent: [u8; 16],
    pub head: Head,
    pub seats: Vec<Seat>,
    /// Writes may have been lost, so no session may go on.
    pub recovered: bool,
    /// If there are any, each voucher of this generation waits for one of them.
    pub witnesses: Vec<WitnessId>,
    /// What the owner asks of the hosts, such as to end this generation. No enclave acts on it.
    pub wishes: i32,
}

/// What a bundle holds when the ledger is on.
pub struct Switch {
    pub founding: Founding,
    pub keys: Box<Keys>,
}

impl Switch {
    pub(crate) fn new(founding: Founding, keyset: &Keyset) -> Self {
        let keys = Box::new(founding.keys(keyset));
        Self { founding, keys }
    }

    /// The ledger is required and there is no generation, so no client may be served.
    pub fn is_paused(&self) -> bool {
        self.founding.generation.number == 0
    }
}

impl Generation {
    pub(super) fn read(input: &mut Reader) -> Result<Self, Malformed> {
        Ok(Self {
            number: input.i64()?,
            id: input.array()?,
        })
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        out.put_i64(self.number);
        out.put(&self.id);
    }
}

impl Founding {
    pub fn keys(&self, keyset: &Keyset) -> Keys {
        match self.witnesses.is_empty() {
            true => Keys::new(keyset, &self.generation.id),
            false => Keys::witnessed(keyset, &self.generation.id),
        }
    }

    pub fn parse(encoded: &[u8]) -> Result<Self, Malformed> {
        let input = &mut Reader::new(encoded);
        let mut founding = Self {
            generation: Generation::read(input)?,
            parent: input.array()?,
            head: Head::read(input)?,
            seats: [Seat::read(input)?].into(),
            recovered: input.flag()?,
            ..Self::default()
        };
        if input.finish().is_err() {
            founding.seats.extend(input.list(Seat::read)?);
            founding.witnesses = input.list(Reader::array)?;
            founding.wishes = input.i32()?;
        }
        input.finish().map(|()| founding)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        self.generation.write(&mut out);
        out.put(&self.parent);
        self.head.write(&mut out);
        let first = self.seats.first().copied().unwrap_or_default();
        first.write(&mut out);
        out.put_i32(self.recovered.into());
        Seat::write_all(self.seats.get(1..).unwrap_or_default(), &mut out);
        out.put_count(self.witnesses.len());
        self.witnesses.iter().for_each(|id| out.put(id));
        out.put_i32(self.wishes);
        out
    }
}
