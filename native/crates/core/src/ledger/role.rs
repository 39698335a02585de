//! The calls that the host can make on a ledger, with any bytes and in any order.

use super::chain::{Base, Chain, Head};
use super::entry::{Action, Entry};
use super::export::{self, Export, Position};
use super::model::Model;
use super::session::Session;
use super::ticket::Ticket;
use super::voucher::Query;
use super::witness::Outlet;
use super::{Founding, Keys, messages};
use crate::Fault;
use crate::format::Keyset;
use crate::jute::{Reader, Writer};
use crate::random::random;
use alloc::collections::VecDeque;
use alloc::vec::Vec;

/// How many bytes may wait for a commit. Each item counts as its length and this much more.
const MAX_WAITING: usize = 64 << 20;
const ITEM_BYTES: usize = 96;

/// Is hashed before an entry with a raise. An earlier release's ledger passes over such an entry, and
/// must not commit it and export a state without it. No ledger takes an entry with this zxid.
const RAISE_MARK: [u8; 8] = i64::MIN.to_be_bytes();

/// The kinds of item in a step's input, and then in its output.
const ENTRY: i32 = 1;
const QUESTION: i32 = 2;
const ENDORSEMENT: i32 = 3;
const RESIGNATION: i32 = 4;
const STATEMENT: i32 = 5;
const NOTE: i32 = 6;
const HOLD: i32 = 7;
const RELEASE: i32 = 8;
const VOUCHER: i32 = 1;
const ALARM: i32 = 2;
const FOR_WITNESSES: i32 = 3;
const DATE: i32 = 4;

#[derive(PartialEq, Eq)]
enum Phase {
    /// The model is empty, or holds a part of the host's tree.
    Planting,
    /// The chain is the export's already, and the model lacks this chunk and those after it.
    Importing(Position),
    Whole,
}

enum Waiting {
    Entry(Vec<u8>),
    Question(i64, Query),
}

pub(crate) struct Ledger {
    /// Of the chain's generation, which need not be the bundle's.
    keys: Keys,
    pub(super) chain: Chain,
    pub(super) model: Model,
    phase: Phase,
    /// The chain's tail, with each question at the height that it is about. And each item's size.
    queue: VecDeque<(Waiting, usize)>,
    /// The end of the tail, while the host has questions to put before it. The chain has these
    /// entries already, since an endorsement of a later height may be the only proof of a commit.
    held: VecDeque<(Waiting, usize)>,
    queued_bytes: usize,
    /// The zxid and cutoff that the tail leads to.
    head_zxid: i64,
    head_cutoff: i64,
    export: Option<Export>,
    outlet: Outlet,
}

impl Ledger {
    pub(crate) fn new(keyset: &Keyset, out: &mut Vec<u8>) -> Self {
        let chain = Chain::new(random());
        out.put(&chain.id());
        Self {
            keys: Keys::new(keyset, &chain.base().generation.id),
            chain,
            model: Model::default(),
            phase: Phase::Planting,
            queue: VecDeque::new(),
            held: VecDeque::new(),
            queued_bytes: 0,
            head_zxid: 0,
            head_cutoff: 0,
            export: None,
            outlet: Outlet::default(),
        }
    }

    /// Takes the tree as the host has it. That counts for nothing until the owner founds on it.
    pub(crate) fn plant(&mut self, input: &mut Reader) -> Result<(), Fault> {
        self.require(&Phase::Planting)?;
        let (zxid, last) = (input.i64()?, input.flag()?);
        for session in input.list(Reader::i64)?.into_iter().filter(|&id| id != 0) {
            self.model.sessions.insert(session, Session::inherited());
        }
        input.list(|input| self.model.tree.plant(&self.keys, input))?;
        input.finish()?;
        if last {
            // The hash is random, so a founding on it is a founding on this very tree.
            let head = Head {
                height: 0,
                hash: random(),
            };
            self.chain.import(Base {
                head,
                ..Base::default()
            })?;
            (self.model.zxid, self.head_zxid, self.phase) = (zxid, zxid, Phase::Whole);
        }
        Ok(())
    }

    pub(crate) fn step(
        &mut self,
        keyset: &Keyset,
        founding: &Founding,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        self.require(&Phase::Whole)?;
        let mut items = Vec::new();
        // A new founding comes first, so that endorsements of its generation count at once.
        self.advance(keyset, founding, &mut items);
        while input.finish().is_err() {
            self.take(input.i32()?, input.bytes()?)?;
        }
        self.advance(keyset, founding, &mut items);
        self.outlet.release(|voucher| give(voucher, &mut items));
        if self.outlet.wants_statement(self.chain.base().head.height) {
            items.put_i32(FOR_WITNESSES);
            let slot = items.slot();
            self.state(&mut items)?;
            items.end_bytes(slot);
        }

        let slot = out.slot();
        if let Some(endorsement) = self.chain.endorsement() {
            messages::write_endorsement(&self.keys, &endorsement, out);
        }
        out.end_bytes(slot);
        out.put_i64(self.head_zxid);
        out.put_i64(self.model.zxid);
        out.put_i64(self.head_cutoff);
        out.put_i32(self.chain.has_diverged().into());
        out.put(&items);
        Ok(())
    }

    fn take(&mut self, kind: i32, item: &[u8]) -> Result<(), Fault> {
        let size = item.len() + ITEM_BYTES;
        let waits = self.queued_bytes + self.outlet.bytes();
        let waiting = match kind {
            ENTRY | HOLD | QUESTION if waits + size > MAX_WAITING => return Err(Fault::Full),
            // The queue must have the chain's entries in the chain's order.
            ENTRY if !self.held.is_empty() => return Err(Fault::Order),
            RELEASE => {
                self.queue.extend(self.held.pop_front());
                return Ok(());
            }
            ENTRY | HOLD => {
                self.append(item)?;
                Waiting::Entry(item.into())
            }
            QUESTION => {
                let input = &mut Reader::new(item);
                Waiting::Question(input.i64()?, Query::read(input)?)
            }
            _ => return self.hear(kind, item),
        };
        match kind {
            HOLD => self.held.push_back((waiting, size)),
            _ => self.queue.push_back((waiting, size)),
        }
        self.queued_bytes += size;
        Ok(())
    }

    fn append(&mut self, encoded: &[u8]) -> Result<(), Fault> {
        let entry = Entry::parse(encoded)?;
        // Clients use zxids as fencing tokens.
        if entry.zxid <= self.head_zxid {
            return Err(Fault::Malformed);
        }
        let marked = matches!(entry.action, Action::Ticket(it, _) if Ticket::claims_a_raise(it))
            .then(|| [&RAISE_MARK, encoded].concat());
        let (cutoff, seats) = match entry.action {
            Action::Seats { cutoff, seats } => (cutoff, Some(seats)),
            _ => (0, None),
        };
        self.chain
            .append(marked.as_deref().unwrap_or(encoded), seats)?;
        (self.head_zxid, self.head_cutoff) = (entry.zxid, self.head_cutoff.max(cutoff));
        Ok(())
    }

    /// Peers can be in another generation, so what does not check is no fault.
    fn hear(&mut self, kind: i32, item: &[u8]) -> Result<(), Fault> {
        let (keys, chain) = (&self.keys, &mut self.chain);
        let _ = match kind {
            ENDORSEMENT => {
                messages::open_endorsement(keys, item).map(|it| chain.hear_endorsement(&it))
            }
            RESIGNATION => messages::open_resignation(keys, item)
                .map(|(ledger, head)| chain.hear_resignation(ledger, head)),
            STATEMENT => messages::open_statement(keys, item).map(|(generation, head)| {
                if generation == chain.base().generation {
                    chain.hear_committed(head);
                }
            }),
            NOTE => messages::open_note(keys, item).map(|note| {
                if note.generation == chain.base().generation {
                    chain.hear_committed(note.head);
                }
                self.outlet.hear(&note);
            }),
            _ => return Err(Fault::Malformed),
        };
        Ok(())
    }

    /// Works through the queue as far as it is committed. So every voucher states committed facts.
    fn advance(&mut self, keyset: &Keyset, founding: &Founding, out: &mut Vec<u8>) {
        loop {
            if self.chain.adopt(founding) {
                self.keys = Keys::new(keyset, &founding.generation.id);
                self.outlet.open(|voucher| give(voucher, out));
                self.model.enter(founding.recovered);
                self.head_cutoff = 0;
            }
            let generation = self.chain.base().generation;
            self.outlet.follow(keyset, founding, generation);
            let Some((waiting, size)) = self.queue.pop_front_if(|(waiting, _)| {
                matches!(waiting, Waiting::Question(..)) || self.chain.commit_next(founding)
            }) else {
                return;
            };
            self.queued_bytes -= size;
            let height = self.chain.base().head.height;
            match waiting {
                Waiting::Entry(entry) => {
                    let entry = Entry::parse(&entry).expect("it parsed when it was appended");
                    if !self.model.execute(&self.keys, height, &entry) {
                        out.put_i32(ALARM);
                        out.put_bytes(&entry.zxid.to_be_bytes());
                    }
                    if let Action::Nonce(nonce) = &entry.action {
                        out.put_i32(DATE);
                        out.put_bytes(&messages::date(&self.keys, self.chain.base(), nonce));
                    }
                    self.head_cutoff = self.head_cutoff.max(self.model.cutoff);
                }
                Waiting::Question(session, query) => {
                    let voucher = self.model.vouch(&self.keys, height, session, &query);
                    self.outlet.add(&self.keys, &voucher);
                }
            }
        }
    }

    pub(crate) fn state(&self, out: &mut Vec<u8>) -> Result<(), Fault> {
        self.require(&Phase::Whole)?;
        out.put(&messages::statement(
            &self.keys,
            &self.chain,
            &self.model,
            self.head_zxid,
        ));
        Ok(())
    }

    pub(crate) fn export(&mut self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Fault> {
        self.require(&Phase::Whole)?;
        let index = input.u32()?;
        input.finish()?;
        let export = match index {
            0 => Some(Export::new(&mut self.model)),
            _ => self.export.take().filter(|it| it.next.index == index),
        };
        // Any other index ends the export.
        let Some(mut export) = export else {
            self.model.tree.freeze(false);
            return Err(Fault::Order);
        };
        let (chunk, last) = export.chunk(&self.keys, self.chain.base(), &mut self.model);
        self.export = (!last).then_some(export);
        if last {
            self.model.tree.freeze(false);
        }
        out.put_i32(last.into());
        out.put(&chunk);
        Ok(())
    }

    pub(crate) fn import(
        &mut self,
        keyset: &Keyset,
        chunk: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let (position, plain) = export::open(&self.keys, chunk)?;
        let input = &mut Reader::new(&plain);
        if position.index == 0 {
            let (base, model) = export::read_start(input)?;
            self.chain.import(base)?;
            self.keys = Keys::new(keyset, &self.chain.base().generation.id);
            (self.head_zxid, self.head_cutoff) = (model.zxid, model.cutoff);
            (self.queue, self.queued_bytes, self.export) = (VecDeque::new(), 0, None);
            (self.held, self.outlet) = (VecDeque::new(), Outlet::default());
            // The old model goes now, since the heap may have no room for two.
            (self.model, self.phase) = (model, Phase::Importing(position));
        }
        self.require(&Phase::Importing(position))?;
        let done = export::read_items(input, &mut self.model)?;
        self.phase = if done {
            Phase::Whole
        } else {
            Phase::Importing(position.following())
        };
        out.put_i32(done.into());
        Ok(())
    }

    pub(crate) fn resign(&mut self, out: &mut Vec<u8>) {
        let head = self.chain.resign();
        messages::write_resignation(&self.keys, &self.chain.id(), head, out);
    }

    fn require(&self, phase: &Phase) -> Result<(), Fault> {
        (self.phase == *phase).then_some(()).ok_or(Fault::Order)
    }
}

fn give(voucher: &[u8], out: &mut Vec<u8>) {
    out.put_i32(VOUCHER);
    out.put_bytes(voucher);
}
