//! One of ZooKeeper's transactions, as the host describes it. Only its ticket is authentic.

use super::chain::Seat;
use crate::jute::{Malformed, Reader};
use alloc::vec::Vec;

const MAX_SEATS: usize = 255;

pub(super) struct Entry<'a> {
    pub(super) zxid: i64,
    pub(super) time: i64,
    pub(super) session: i64,
    pub(super) action: Action<'a>,
}

pub(super) enum Action<'a> {
    Nothing,
    Birth,
    Death,
    /// The removal of an empty container or TTL node, by its stored path.
    Reap(&'a [u8]),
    Ticket(&'a [u8], Claim<'a>),
    /// Any host may propose these: safety never rests on who runs a ledger, and a cutoff only refuses.
    Seats {
        cutoff: i64,
        seats: Vec<Seat>,
    },
    /// From the owner's service, which alone can check it. It changes nothing.
    Nonce([u8; 40]),
}

/// What the host says became of a ticket.
pub(super) struct Claim<'a> {
    pub(super) code: i32,
    pub(super) index: i32,
    pub(super) stamps: &'a [u8],
}

impl<'a> Entry<'a> {
    pub(super) fn parse(entry: &'a [u8]) -> Result<Self, Malformed> {
        let input = &mut Reader::new(entry);
        Ok(Self {
            zxid: input.i64()?,
            time: input.i64()?,
            session: input.i64()?,
            action: match input.i32()? {
                0 => Action::Nothing,
                1 => Action::Birth,
                2 => Action::Death,
                3 => Action::Reap(input.rest()),
                // The log cannot be mended, so no record in it may stop a ledger.
                4 => record(input).unwrap_or(Action::Nothing),
                _ => return Err(Malformed),
            },
        })
    }
}

fn record<'a>(input: &mut Reader<'a>) -> Result<Action<'a>, Malformed> {
    match input.i32()? {
        1 => {
            let (ticket, code, index) = (input.bytes()?, input.i32()?, input.i32()?);
            let stamps = input.rest();
            Ok(Action::Ticket(
                ticket,
                Claim {
                    code,
                    index,
                    stamps,
                },
            ))
        }
        2 => {
            let (cutoff, seats) = (input.i64()?, input.list(Seat::read)?);
            let fits = (1..=MAX_SEATS).contains(&seats.len());
            fits.then_some(Action::Seats { cutoff, seats })
                .ok_or(Malformed)
        }
        3 => input.array().map(Action::Nonce),
        _ => Err(Malformed),
    }
}
