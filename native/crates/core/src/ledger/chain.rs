//! One ledger's chain of transactions, and the rules by which it learns that they are committed.
//!
//! A ledger endorses one entry at each height, ever. An entry is committed once a majority of the
//! seats in force just before it has endorsed it. Two majorities share a ledger, so by induction
//! one entry commits at each height. The model check runs this very code.

pub use super::head::{Head, LedgerId, Seat};
use super::{Founding, Generation};
use crate::Fault;
use crate::jute::Reader;
use alloc::collections::{BTreeMap, BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::marker::PhantomData;
use ring::digest::{Context, SHA256};

/// Hosts repeat their latest endorsement, so dropping the highest ones only delays a commit.
const MAX_AHEAD: usize = 4096;

/// Ids are random, so no ledger has this one. Its seat endorses nothing, like one that has resigned.
const VACANT: LedgerId = [0; 16];

/// What is committed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Base {
    pub generation: Generation,
    pub head: Head,
    pub seats: Vec<Seat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Endorsement {
    pub ledger: LedgerId,
    pub head: Head,
    pub committed: Head,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Voice {
    Endorser(LedgerId),
    /// Any ledger that has found a head committed.
    Committer,
}

/// A parameter only so that the model check can show what a weaker rule would let happen.
pub trait Quorum {
    fn holds(votes: usize, seats: usize) -> bool;

    /// Whether so many seats meet every quorum.
    fn blocks(resigned: usize, seats: usize) -> bool {
        !Self::holds(seats - resigned, seats)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Majority;

impl Quorum for Majority {
    fn holds(votes: usize, seats: usize) -> bool {
        2 * votes > seats
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Chain<Q = Majority> {
    id: LedgerId,
    base: Base,
    /// The hash after each entry that is not committed yet, and the seats if it changes them.
    tail: VecDeque<([u8; 32], Option<Vec<Seat>>)>,
    /// How far each voice has spoken for this very chain.
    heard: BTreeMap<Voice, i64>,
    /// What was said of heights that this chain has not reached.
    ahead: BTreeSet<(Head, Voice)>,
    resignations: BTreeMap<LedgerId, Head>,
    diverged: bool,
    quorum: PhantomData<Q>,
}

impl<Q: Quorum> Chain<Q> {
    pub fn new(id: LedgerId) -> Self {
        Self {
            id,
            base: Base::default(),
            tail: VecDeque::new(),
            heard: BTreeMap::new(),
            ahead: BTreeSet::new(),
            resignations: BTreeMap::new(),
            diverged: false,
            quorum: PhantomData,
        }
    }

    pub fn id(&self) -> LedgerId {
        self.id
    }

    pub fn base(&self) -> &Base {
        &self.base
    }

    pub fn head(&self) -> Head {
        Head {
            height: self.base.head.height + self.tail.len() as i64,
            hash: self.tail.back().map_or(self.base.head.hash, |link| link.0),
        }
    }

    /// Whether another chain has committed, so that only an import can help this ledger.
    pub fn has_diverged(&self) -> bool {
        self.diverged
    }

    pub fn append(&mut self, entry: &[u8], seats: Option<Vec<Seat>>) -> Result<(), Fault> {
        self.check_in_office()?;
        let mut hash = Context::new(&SHA256);
        hash.update(&self.head().hash);
        hash.update(entry);
        self.tail
            .push_back((Reader::new(hash.finish().as_ref()).array()?, seats));
        while let Some(&(head, voice)) = self.ahead.first()
            && head.height <= self.head().height
        {
            self.ahead.pop_first();
            self.hear(head, voice);
        }
        Ok(())
    }

    /// It counts in this chain's generation alone.
    pub fn endorsement(&self) -> Option<Endorsement> {
        self.check_in_office().ok().map(|()| Endorsement {
            ledger: self.id,
            head: self.head(),
            committed: self.base.head,
        })
    }

    pub fn hear_endorsement(&mut self, endorsement: &Endorsement) {
        self.hear(endorsement.head, Voice::Endorser(endorsement.ledger));
        self.hear_committed(endorsement.committed);
    }

    pub fn hear_committed(&mut self, head: Head) {
        self.hear(head, Voice::Committer);
    }

    fn hear(&mut self, head: Head, voice: Voice) {
        if head.height > self.head().height {
            self.ahead.insert((head, voice));
            if self.ahead.len() > MAX_AHEAD {
                self.ahead.pop_last();
            }
        } else if self.passes(head) {
            let known = self.heard.entry(voice).or_default();
            *known = head.height.max(*known);
        } else if voice == Voice::Committer && head.height >= self.base.head.height {
            self.diverged = true;
        }
    }

    /// Commits one more entry, if that is due. Call [`Self::adopt`] before each try.
    pub fn commit_next(&mut self, founding: &Founding) -> bool {
        let next = self.base.head.height + 1;
        let has_spoken = |voice| self.heard.get(&voice) >= Some(&next);
        let has_endorsed = |id: &LedgerId| *id == self.id || has_spoken(Voice::Endorser(*id));
        let due = has_spoken(Voice::Committer)
            || self.leads_to(founding)
            || Self::is_quorum(&self.base.seats, has_endorsed);
        let Some((hash, seats)) = self.tail.pop_front_if(|_| due) else {
            return false;
        };
        self.base.head = Head { height: next, hash };
        if let Some(seats) = seats {
            self.base.seats = seats;
        }
        self.heard.retain(|_, height| *height > next);
        true
    }

    /// Enters the next generation, if it starts just here.
    pub fn adopt(&mut self, founding: &Founding) -> bool {
        let here = self.leads_to(founding) && founding.head == self.base.head;
        if here {
            self.rebase(Base {
                generation: founding.generation,
                head: founding.head,
                seats: founding.seats.clone(),
            });
        }
        here
    }

    fn leads_to(&self, founding: &Founding) -> bool {
        founding.generation.number > self.base.generation.number
            && founding.parent == self.base.generation.id
            && self.passes(founding.head)
    }

    /// Jumps to what another ledger has found committed. The seat stays, so the head may not fall:
    /// this ledger would then endorse a second entry at some height.
    pub fn import(&mut self, base: Base) -> Result<(), Fault> {
        self.check_in_office()?;
        let (new, old) = (base.generation, self.base.generation);
        if base.head.height < self.head().height || (new != old && new.number <= old.number) {
            return Err(Fault::Stale);
        }
        self.tail.clear();
        self.rebase(base);
        Ok(())
    }

    fn rebase(&mut self, base: Base) {
        self.base = base;
        self.heard.clear();
        self.ahead.clear();
        self.diverged = false;
    }

    /// Promises that this ledger's head will never move again.
    pub fn resign(&mut self) -> Head {
        self.hear_resignation(self.id, self.head());
        self.head()
    }

    pub fn hear_resignation(&mut self, ledger: LedgerId, head: Head) {
        self.resignations.insert(ledger, head);
    }

    /// Whether this chain holds all that its generation has committed or ever can. Any other entry
    /// would need a majority of one of these sets of seats, so also a ledger that has resigned.
    pub fn is_clean(&self) -> bool {
        let is_covered = |seat: &&Seat| {
            let head = self.resignations.get(&seat.ledger);
            seat.ledger == VACANT
                || head.is_some_and(|&it| it.height <= self.base.head.height || self.passes(it))
        };
        let later = self.tail.iter().filter_map(|link| link.1.as_ref());
        later.chain([&self.base.seats]).all(|seats| {
            !seats.is_empty() && Q::blocks(seats.iter().filter(is_covered).count(), seats.len())
        })
    }

    fn is_quorum(seats: &[Seat], agrees: impl Fn(&LedgerId) -> bool) -> bool {
        Q::holds(
            seats.iter().filter(|seat| agrees(&seat.ledger)).count(),
            seats.len(),
        )
    }

    fn passes(&self, head: Head) -> bool {
        let index = head.height.checked_sub(self.base.head.height + 1);
        let link = index.and_then(|index| self.tail.get(usize::try_from(index).ok()?));
        head == self.base.head || link.is_some_and(|link| link.0 == head.hash)
    }

    fn check_in_office(&self) -> Result<(), Fault> {
        match self.resignations.contains_key(&self.id) {
            true => Err(Fault::Order),
            false => Ok(()),
        }
    }
}
