//! A model check of `ledger::chain` and `ledger::witness`: seats, imports, resigning, generations,
//! and the recovery that witnesses prove.
//!
//! The ledgers are the core's own `Chain`s. The hosts may append any entry to any ledger, and may
//! deliver any message that was ever sent to any ledger at any time. They cannot forge one. To keep
//! the search small, messages are delivered only just before they have an effect, and a ledger that
//! crashes is one that is not called again.

use securekeeper_core::ledger::chain::{Base, Chain, Endorsement, Head, Majority, Quorum, Seat};
use securekeeper_core::ledger::witness::{Note, Witnessed};
use securekeeper_core::ledger::{Founding, Generation};
use stateright::{Checker, HasDiscoveries, Model, Property};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::hash::Hash;
use std::marker::PhantomData;

const NO_FORK: &str = "no fork";
const NO_LOSS: &str = "no lost commit";

trait Rule: Quorum + Clone + Debug + Eq + Hash + Send + Sync + 'static {}
impl<Q: Quorum + Clone + Debug + Eq + Hash + Send + Sync + 'static> Rule for Q {}

struct Bound<Q> {
    ledgers: u8,
    seats: &'static [u8],
    /// The entries that the hosts can choose from: a write, or new seats.
    entries: &'static [Option<&'static [u8]>],
    height: i64,
    generations: i64,
    /// Those of every generation.
    witnesses: u8,
    /// How many of them a recovery asks.
    asked: usize,
    /// Whether a witness that was asked takes no more heads of that generation.
    closes: bool,
    rule: PhantomData<Q>,
}

/// What a witness has on its disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Witness {
    number: i64,
    height: Option<i64>,
    closed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct World<Q> {
    chains: Vec<Chain<Q>>,
    /// Each head that a ledger has endorsed, with its generation's number and the ledger.
    endorsed: BTreeSet<(i64, u8, Head)>,
    /// Each state that a ledger has found committed, and could have exported.
    committed: BTreeMap<(i64, Head), Base>,
    resigned: BTreeMap<u8, Head>,
    /// The owner's, in order. An old bundle can always be loaded again.
    foundings: Vec<Founding>,
    witnesses: Vec<Witness>,
    /// For each generation, what a ledger that has heard every note may vouch for.
    witnessed: BTreeMap<i64, Witnessed>,
    /// What each witness said of a generation when a recovery asked it.
    closures: BTreeMap<(i64, u8), Option<i64>>,
}

#[derive(Clone, Debug, PartialEq)]
enum Act {
    Append(usize),
    /// All that the ledgers in this bit set have ever endorsed at the next height.
    HearEndorsements(u8),
    HearCommitted(Head),
    Import(Base),
    Resign,
    /// The owner's service founds the next generation on this ledger, if that says it is clean,
    /// or has committed all that the witnesses have.
    Found,
    Load(usize),
    /// These two are a witness's, and not a ledger's.
    Acknowledge(i64, Head),
    Close(i64),
}

/// Stands for a seat that no ledger has, since its id is all zeros.
const VACANT: u8 = u8::MAX;

fn id(ledger: u8) -> [u8; 16] {
    [ledger.wrapping_add(1); 16]
}

fn seats(ledgers: &[u8]) -> Vec<Seat> {
    let seat = |&n| Seat {
        server: 0,
        ledger: id(n),
    };
    ledgers.iter().map(seat).collect()
}

fn generation(number: i64) -> Generation {
    Generation {
        number,
        id: [number as u8; 16],
    }
}

impl<Q: Rule> World<Q> {
    /// What a ledger does at the end of each step.
    fn advance(&mut self, n: u8, founding: &Founding) {
        let chain = &mut self.chains[usize::from(n)];
        loop {
            chain.adopt(founding);
            let (base, number) = (chain.base(), chain.base().generation.number);
            self.committed.insert((number, base.head), base.clone());
            if let Some(endorsement) = chain.endorsement() {
                self.endorsed.insert((number, n, endorsement.head));
            }
            if !chain.commit_next(founding) {
                return;
            }
            self.committed
                .insert((number, chain.base().head), chain.base().clone());
        }
    }

    /// The heads that a client can have seen.
    fn vouched(&self) -> impl Iterator<Item = &(i64, Head)> {
        let covered = |(of, head): &&(i64, Head)| self.witnessed[of].covers(head.height);
        self.committed.keys().filter(covered)
    }

    fn has_one_history(&self) -> bool {
        let heads: BTreeSet<_> = self.vouched().map(|(_, head)| head).collect();
        heads.len()
            == heads
                .iter()
                .map(|head| head.height)
                .collect::<BTreeSet<_>>()
                .len()
    }

    /// No generation vouches past the head on which the next is founded, before that or after.
    fn has_lost_nothing(&self) -> bool {
        self.foundings.iter().all(|founding| {
            self.vouched().all(|(of, head)| {
                *of >= founding.generation.number || head.height <= founding.head.height
            })
        })
    }
}

impl<Q: Rule> Bound<Q> {
    /// A witness's rules, as the service has them in `Witness.java`.
    fn witness(
        &self,
        before: &World<Q>,
        n: u8,
        number: i64,
        head: Option<Head>,
    ) -> Option<World<Q>> {
        let mut witness = before.witnesses[usize::from(n)];
        if number > witness.number {
            witness = Witness {
                number,
                ..Witness::default()
            };
        }
        if number < witness.number || witness.closed {
            return None;
        }
        let mut world = before.clone();
        if let Some(head) = head {
            witness.height = witness.height.max(Some(head.height));
            let note = Note {
                witness: [n; 16],
                generation: generation(number),
                head,
            };
            world.witnessed.get_mut(&number)?.hear(&note);
        } else {
            witness.closed = self.closes;
            world.closures.insert((number, n), witness.height);
        }
        world.witnesses[usize::from(n)] = witness;
        Some(world)
    }

    fn is_proved_whole(&self, world: &World<Q>, base: &Base) -> bool {
        let covers = |n| {
            let closure = world.closures.get(&(base.generation.number, n));
            closure.is_some_and(|&height| height <= Some(base.head.height))
        };
        self.witnesses > 0 && (0..self.witnesses).filter(|&n| covers(n)).count() >= self.asked
    }
}

impl<Q: Rule> Model for Bound<Q> {
    type State = World<Q>;
    type Action = (u8, Act);

    fn init_states(&self) -> Vec<World<Q>> {
        let base = Base {
            generation: generation(1),
            head: Head::default(),
            seats: seats(self.seats),
        };
        let witnessed = |number| {
            let founding = Founding {
                generation: generation(number),
                witnesses: (0..self.witnesses).map(|n| [n; 16]).collect(),
                ..Founding::default()
            };
            (number, Witnessed::new(&founding))
        };
        let mut world = World {
            chains: (0..self.ledgers).map(|n| Chain::new(id(n))).collect(),
            endorsed: BTreeSet::new(),
            committed: BTreeMap::new(),
            resigned: BTreeMap::new(),
            foundings: Vec::new(),
            witnesses: vec![Witness::default(); self.witnesses.into()],
            witnessed: (1..=self.generations).map(witnessed).collect(),
            closures: BTreeMap::new(),
        };
        for n in 0..self.ledgers {
            world.chains[usize::from(n)].import(base.clone()).unwrap();
            world.advance(n, &Founding::default());
        }
        vec![world]
    }

    fn actions(&self, world: &World<Q>, actions: &mut Vec<(u8, Act)>) {
        for (n, chain) in (0..).zip(&world.chains) {
            let mut add = |act| actions.push((n, act));
            if chain.head().height < self.height {
                (0..self.entries.len()).map(Act::Append).for_each(&mut add);
            }
            if chain.head() != chain.base().head {
                let others = (1..1 << self.ledgers).filter(|set| set & (1 << n) == 0);
                others.map(Act::HearEndorsements).for_each(&mut add);
            }
            for base in world
                .committed
                .values()
                .filter(|&base| base != chain.base())
            {
                add(Act::Import(base.clone()));
                if base.generation == chain.base().generation {
                    add(Act::HearCommitted(base.head));
                }
            }
            (0..world.foundings.len()).map(Act::Load).for_each(&mut add);
            if self.generations > 1 {
                add(Act::Found);
                if self.witnesses == 0 {
                    add(Act::Resign);
                }
            }
        }
        for n in 0..self.witnesses {
            let heads = world.committed.keys();
            actions.extend(heads.map(|&(of, head)| (n, Act::Acknowledge(of, head))));
            actions.extend((1..self.generations).map(|of| (n, Act::Close(of))));
        }
    }

    fn next_state(&self, before: &World<Q>, (n, act): (u8, Act)) -> Option<World<Q>> {
        let mut chain = before.chains[usize::from(n)].clone();
        let (number, next) = (chain.base().generation.number, chain.base().head.height + 1);
        let (mut founding, mut resignation) = (Founding::default(), None);
        match &act {
            Act::Append(entry) => chain
                .append(&[*entry as u8], self.entries[*entry].map(seats))
                .ok()?,
            Act::HearEndorsements(set) => {
                for &(of, from, head) in &before.endorsed {
                    if of == number && set & (1 << from) != 0 && head.height == next {
                        let (ledger, committed) = (id(from), Head::default());
                        chain.hear_endorsement(&Endorsement {
                            ledger,
                            head,
                            committed,
                        });
                    }
                }
            }
            Act::HearCommitted(head) => chain.hear_committed(*head),
            Act::Import(base) => chain.import(base.clone()).ok()?,
            Act::Resign => resignation = Some(chain.resign()),
            Act::Found => {
                for (&ledger, &head) in &before.resigned {
                    chain.hear_resignation(id(ledger), head);
                }
                let current = before.foundings.len() as i64 + 1;
                let whole = chain.is_clean() || self.is_proved_whole(before, chain.base());
                if !whole || number != current || current == self.generations {
                    return None;
                }
                let mut world = before.clone();
                world.foundings.push(Founding {
                    generation: generation(current + 1),
                    parent: chain.base().generation.id,
                    head: chain.head(),
                    seats: seats(&[n]),
                    ..Founding::default()
                });
                return Some(world);
            }
            Act::Acknowledge(of, head) => return self.witness(before, n, *of, Some(*head)),
            Act::Close(of) => return self.witness(before, n, *of, None),
            Act::Load(index) => founding = before.foundings[*index].clone(),
        }
        let hears = matches!(act, Act::HearEndorsements(_) | Act::HearCommitted(_));
        if hears && !chain.clone().commit_next(&founding) {
            return None;
        }
        let mut world = before.clone();
        world.chains[usize::from(n)] = chain;
        world.resigned.extend(resignation.map(|head| (n, head)));
        world.advance(n, &founding);
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(NO_FORK, |_, world: &World<Q>| world.has_one_history()),
            Property::always(NO_LOSS, |_, world: &World<Q>| world.has_lost_nothing()),
            // A search that never got this far would prove nothing.
            Property::sometimes("new seats commit", |bound: &Self, world: &World<Q>| {
                world.committed.iter().any(|(&(of, head), base)| {
                    let changed =
                        |below: &Base| below.head.height < head.height && below.seats == base.seats;
                    of == 1
                        && base.seats != seats(bound.seats)
                        && world.committed.values().any(changed)
                })
            }),
            Property::sometimes(
                "the last generation vouches",
                |bound: &Self, world: &World<Q>| {
                    let start = world.foundings.last().map_or(0, |it| it.head.height);
                    world
                        .vouched()
                        .any(|&(of, head)| of == bound.generations && head.height > start)
                },
            ),
        ]
    }
}

impl<Q: Rule> Bound<Q> {
    fn holds(self) {
        let checker = self.checker().spawn_dfs().join();
        println!("{} states", checker.unique_state_count());
        checker.assert_properties();
    }

    fn breaks(self, property: &'static str) {
        let checker = self
            .checker()
            .finish_when(HasDiscoveries::AllOf([property].into()));
        let path = checker.spawn_bfs().join().assert_any_discovery(property);
        println!("{:?}", path.into_actions());
    }
}

/// Two seats, which one entry hands to a third ledger, and a second generation.
fn small<Q>() -> Bound<Q> {
    Bound {
        ledgers: 3,
        seats: &[0, 1],
        entries: &[None, Some(&[2])],
        height: 2,
        generations: 2,
        witnesses: 0,
        asked: 0,
        closes: true,
        rule: PhantomData,
    }
}

/// One seat, which one entry hands to a second ledger. Nobody resigns, and two witnesses watch.
fn witnessed() -> Bound<Majority> {
    Bound {
        ledgers: 2,
        seats: &[0],
        entries: &[None, Some(&[1])],
        witnesses: 2,
        asked: 2,
        ..small()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Half;

impl Quorum for Half {
    fn holds(votes: usize, seats: usize) -> bool {
        2 * votes >= seats
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct OneResignation;

impl Quorum for OneResignation {
    fn holds(votes: usize, seats: usize) -> bool {
        Majority::holds(votes, seats)
    }

    fn blocks(resigned: usize, _: usize) -> bool {
        resigned > 0
    }
}

/// The first ledger has the weight of the two other seats, and one of those is vacant.
fn weighted<Q>() -> Bound<Q> {
    Bound {
        seats: &[0, 0, 1, VACANT],
        entries: &[None, Some(&[1, 2, 2])],
        ..small()
    }
}

#[test]
fn three_ledgers_neither_fork_nor_lose_a_commit() {
    small::<Majority>().holds();
}

#[test]
fn half_of_the_seats_would_fork() {
    small::<Half>().breaks(NO_FORK);
}

#[test]
fn resignations_that_miss_a_majority_would_lose_a_commit() {
    weighted::<OneResignation>().breaks(NO_LOSS);
}

#[test]
#[ignore = "a larger bound"]
fn repeated_and_vacant_seats_resign_safely() {
    weighted::<Majority>().holds();
}

#[test]
fn a_recovery_by_witnesses_loses_nothing_that_a_client_has_seen() {
    witnessed().holds();
}

#[test]
fn a_witness_that_skips_closing_would_lose_a_write_and_fork() {
    for property in [NO_LOSS, NO_FORK] {
        Bound {
            closes: false,
            ..witnessed()
        }
        .breaks(property);
    }
}

#[test]
fn a_recovery_that_asks_one_of_two_witnesses_would_lose_a_write() {
    Bound {
        asked: 1,
        ..witnessed()
    }
    .breaks(NO_LOSS);
}

#[test]
#[ignore = "a larger bound"]
fn a_fourth_ledger_takes_one_of_three_seats_safely() {
    Bound {
        ledgers: 4,
        seats: &[0, 1, 2],
        entries: &[None, Some(&[1, 2, 3])],
        generations: 1,
        ..small::<Majority>()
    }
    .holds();
}

#[test]
#[ignore = "a larger bound"]
fn three_seats_resign_safely() {
    Bound {
        seats: &[0, 1, 2],
        entries: &[None, Some(&[1, 2])],
        ..small::<Majority>()
    }
    .holds();
}
