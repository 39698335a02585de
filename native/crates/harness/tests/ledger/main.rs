//! The ledger by itself, against a hostile host. The tests hold the keys, and play the entry enclave.

mod exports;
mod generations;
mod planting;
mod seats;
mod sessions;
mod tree;
mod witness;

use securekeeper_core::ledger::Keys;
use securekeeper_core::ledger::ticket::{Body, Data, Mode, Part, Ticket};
use securekeeper_core::ledger::voucher::{Facts, Outcome, Query, State, Verdict, Voucher};
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{Item, LedgerHost, Txn};

const SESSION: i64 = 0x0100_0001;
const PASSWORD: [u8; 16] = [5; 16];

/// One seat, and one client that is attached to `SESSION` by connection 1.
struct World {
    owner: Owner,
    keys: Keys,
    ledger: LedgerHost,
    zxid: i64,
    connection: u8,
    counter: i64,
    alarms: usize,
}

impl World {
    fn new() -> Self {
        let mut owner = Owner::new(1);
        let ledger = LedgerHost::founded(&mut owner);
        let mut world = Self::of(owner, ledger);
        world.run(Txn::Birth(SESSION));
        assert_eq!(
            world.run(world.attach(true, PASSWORD)).verdict,
            Verdict::Ran
        );
        world
    }

    fn of(owner: Owner, ledger: LedgerHost) -> Self {
        Self {
            keys: owner.ledger_keys(),
            owner,
            ledger,
            zxid: 0,
            connection: 1,
            counter: 0,
            alarms: 0,
        }
    }

    fn entry(&mut self, txn: Txn) -> Item {
        self.zxid += 1;
        Item::Entry {
            zxid: self.zxid,
            time: 1000 + self.zxid,
            txn,
        }
    }

    fn run(&mut self, txn: Txn) -> Outcome {
        let entry = self.entry(txn);
        self.alarms += self.ledger.step(&[entry]).unwrap().alarms.len();
        match self.ask(Query::Result).facts {
            Facts::Result(outcome) => outcome,
            facts => panic!("{facts:?}"),
        }
    }

    fn ask(&self, query: Query) -> Voucher {
        let stepped = self.ledger.step(&[Item::Question(SESSION, query)]).unwrap();
        Voucher::open(&self.keys, &stepped.vouchers[0]).unwrap()
    }

    fn state(&self, path: &str) -> Option<State> {
        match self.ask(Query::Nodes(vec![self.id(path)])).facts {
            Facts::Nodes(facts) => facts[0].state,
            facts => panic!("{facts:?}"),
        }
    }

    fn ticket(&self, counter: i64, body: Body, code: i32, index: i32) -> Txn {
        let mut ticket = Vec::new();
        Ticket {
            session: SESSION,
            connection: [self.connection; 16],
            counter,
            serial: self.owner.serial,
            body,
        }
        .write(&self.keys, &mut ticket);
        Txn::Ticket {
            ticket,
            code,
            index,
            stamps: Vec::new(),
        }
    }

    fn attach(&self, new: bool, secret: [u8; 16]) -> Txn {
        let height = self.ask(Query::Head).height;
        self.ticket(
            0,
            Body::Attach {
                new,
                height,
                secret,
            },
            0,
            0,
        )
    }

    /// The client's next write, with the outcome that the host claims for it.
    fn claim(&mut self, parts: &[Part], code: i32, index: i32) -> Txn {
        self.counter += 1;
        self.ticket(self.counter, Body::Write(parts.into()), code, index)
    }

    fn write(&mut self, parts: &[Part]) -> Verdict {
        let txn = self.claim(parts, 0, 0);
        self.run(txn).verdict
    }

    fn id(&self, path: &str) -> [u8; 16] {
        self.keys.node(path.as_bytes())
    }

    fn create(&self, path: &str, mode: Mode) -> Part {
        let parent = self.keys.parent(path.as_bytes());
        Part::Create {
            node: self.id(path),
            parent,
            mode,
            data: data(1),
        }
    }

    fn set(&self, path: &str, version: i32, value: u8) -> Part {
        Part::Set {
            node: self.id(path),
            version,
            data: data(value),
        }
    }

    fn delete(&self, path: &str, version: i32) -> Part {
        Part::Delete {
            node: self.id(path),
            version,
        }
    }

    /// A new ledger that starts from this one's committed state.
    fn copy(&self) -> LedgerHost {
        let copy = LedgerHost::begin(&self.owner);
        assert_eq!(copy.import(&self.ledger.export()), Ok(true));
        copy
    }

    /// Seats two more ledgers, and returns them.
    fn grow(&mut self) -> [LedgerHost; 2] {
        let others = [(); 2].map(|()| LedgerHost::begin(&self.owner));
        let ledgers = vec![self.ledger.id, others[0].id, others[1].id];
        self.run(Txn::Seats { cutoff: 0, ledgers });
        for other in &others {
            assert_eq!(other.import(&self.ledger.export()), Ok(true));
        }
        others
    }
}

fn data(value: u8) -> Data {
    Data {
        value: [value; 16],
        length: 100 + i32::from(value),
    }
}

/// Gives `to` the latest endorsement of `from`, and returns the zxid that is then committed there.
fn endorse(from: &LedgerHost, to: &LedgerHost) -> i64 {
    let endorsement = from.step(&[]).unwrap().endorsement;
    to.step(&[Item::Endorsement(endorsement)])
        .unwrap()
        .committed_zxid
}
