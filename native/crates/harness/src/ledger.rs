//! The host's handle on one ledger, with each message spelt apart from the core's own code.

use crate::{Host, Owner};
use ring::hmac::{self, HMAC_SHA256};
use securekeeper_core::jute::{Reader, Writer};
use securekeeper_core::ledger::chain::{Head, LedgerId, Seat};
use securekeeper_core::ledger::voucher::{Nonce, Query};
use securekeeper_core::ledger::witness::WitnessId;
use securekeeper_core::ledger::{Founding, Generation, Keys};
use securekeeper_core::{Fault, op};

pub struct LedgerHost {
    pub host: Host,
    pub id: LedgerId,
}

/// A transaction, as the host describes it to a ledger.
#[derive(Clone)]
pub enum Txn {
    Other,
    Birth(i64),
    Death(i64),
    Reap(String),
    Nonce([u8; 40]),
    Ticket {
        ticket: Vec<u8>,
        code: i32,
        index: i32,
        stamps: Vec<u8>,
    },
    Seats {
        cutoff: i64,
        ledgers: Vec<LedgerId>,
    },
}

#[derive(Clone)]
pub enum Item {
    Entry { zxid: i64, time: i64, txn: Txn },
    Question(i64, Query),
    Endorsement(Vec<u8>),
    Resignation(Vec<u8>),
    Statement(Vec<u8>),
    Note(Vec<u8>),
    Hold(Box<Item>),
    Release,
}

#[derive(Debug, Default, PartialEq)]
pub struct Stepped {
    pub endorsement: Vec<u8>,
    pub head_zxid: i64,
    pub committed_zxid: i64,
    pub cutoff: i64,
    pub diverged: bool,
    pub vouchers: Vec<Vec<u8>>,
    /// The zxid of each transaction that had no right to its outcome.
    pub alarms: Vec<i64>,
    /// The statement that a voucher waits to have witnessed.
    pub for_witnesses: Option<Vec<u8>>,
    pub dates: Vec<Vec<u8>>,
}

pub struct Statement {
    pub signed: Vec<u8>,
    pub ledger: LedgerId,
    pub generation: Generation,
    pub committed: Head,
    pub head: Head,
    pub cutoff: i64,
    pub nodes: i64,
    pub clean: bool,
    pub seats: Vec<LedgerId>,
}

impl LedgerHost {
    /// A ledger with no state. The owner's ledger must be on.
    pub fn begin(owner: &Owner) -> Self {
        let host = Host::of(owner);
        let id = host.call(op::BEGIN, &[]).unwrap().try_into().unwrap();
        Self { host, id }
    }

    /// Turns the owner's ledger on, and founds it on a fresh tree with this one seat.
    pub fn founded(owner: &mut Owner) -> Self {
        Self::founded_on(owner, 0, &[], &[planted("/", 0), planted("/zookeeper", 0)])
    }

    pub fn founded_on(owner: &mut Owner, zxid: i64, sessions: &[i64], nodes: &[Vec<u8>]) -> Self {
        owner.ledger = Some(Founding::default());
        let ledger = Self::begin(owner);
        ledger.plant(zxid, true, sessions, nodes).unwrap();
        owner.found(&ledger.statement(), false);
        ledger.update(owner);
        ledger
    }

    /// Loads the owner's present bundle, and lets the ledger act on it.
    pub fn update(&self, owner: &Owner) {
        self.host.update(owner);
        self.step(&[]).unwrap();
    }

    pub fn plant(
        &self,
        zxid: i64,
        last: bool,
        sessions: &[i64],
        nodes: &[Vec<u8>],
    ) -> Result<(), Fault> {
        let mut input = Vec::new();
        input.put_i64(zxid);
        input.put_i32(last.into());
        input.put_count(sessions.len());
        sessions.iter().for_each(|&id| input.put_i64(id));
        input.put_count(nodes.len());
        input.put(&nodes.concat());
        self.host.call(op::PLANT, &input).map(drop)
    }

    pub fn step(&self, items: &[Item]) -> Result<Stepped, Fault> {
        let input: Vec<u8> = items.iter().flat_map(Item::encode).collect();
        let output = self.host.call(op::STEP, &input)?;
        let output = &mut Reader::new(&output);
        let mut stepped = Stepped {
            endorsement: output.bytes()?.into(),
            head_zxid: output.i64()?,
            committed_zxid: output.i64()?,
            cutoff: output.i64()?,
            diverged: output.flag()?,
            ..Stepped::default()
        };
        for item in output.until_end(|output| Ok((output.i32()?, output.bytes()?)))? {
            match item {
                (1, voucher) => stepped.vouchers.push(voucher.into()),
                (2, zxid) => stepped.alarms.push(Reader::new(zxid).i64()?),
                (3, statement) => stepped.for_witnesses = Some(statement.into()),
                (4, date) => stepped.dates.push(date.into()),
                (kind, _) => panic!("a step gave an item of kind {kind}"),
            }
        }
        Ok(stepped)
    }

    pub fn statement(&self) -> Statement {
        Statement::parse(self.host.call(op::STATE, &[]).unwrap()).unwrap()
    }

    pub fn export(&self) -> Vec<Vec<u8>> {
        let mut chunks = Vec::new();
        loop {
            let index = i32::try_from(chunks.len()).unwrap();
            let output = self.host.call(op::EXPORT, &index.to_be_bytes()).unwrap();
            chunks.push(output[4..].into());
            if output[3] == 1 {
                return chunks;
            }
        }
    }

    /// Returns whether the state is whole after these chunks.
    pub fn import(&self, chunks: &[Vec<u8>]) -> Result<bool, Fault> {
        let import = |_, chunk: &Vec<u8>| Ok(self.host.call(op::IMPORT, chunk)?[3] == 1);
        chunks.iter().try_fold(false, import)
    }

    pub fn resign(&self) -> Vec<u8> {
        self.host.call(op::RESIGN, &[]).unwrap()
    }
}

/// A node with no data and a Stat of zeros, which is ephemeral if it has an owner.
pub fn planted(stored_path: &str, owner: i64) -> Vec<u8> {
    let mut out = Vec::new();
    out.put_bytes(stored_path.as_bytes());
    out.put(&[0; 5 * 8 + 2 * 4]);
    out.put_i32((owner != 0).into());
    out.put_i64(owner);
    out.put(&[0; 4 + 4]);
    out
}

impl Owner {
    /// Founds the next generation on this statement, with no check at all.
    pub fn found(&mut self, statement: &Statement, recovered: bool) {
        self.serial += 1;
        let mut id = [0; 16];
        id[8..].copy_from_slice(&self.serial.to_be_bytes());
        self.ledger = Some(Founding {
            generation: Generation {
                number: self.serial,
                id,
            },
            parent: statement.generation.id,
            head: statement.head,
            seats: vec![Seat {
                server: 1,
                ledger: statement.ledger,
            }],
            recovered,
            ..Founding::default()
        });
    }

    /// The keys of the present generation, with which a test plays an entry enclave.
    pub fn ledger_keys(&self) -> Keys {
        self.ledger.as_ref().unwrap().keys(&self.keys())
    }

    /// What this witness answers to a statement once that is on its disk.
    pub fn note(&self, witness: WitnessId, statement: &Statement) -> Vec<u8> {
        let mut out = Vec::from(witness);
        out.put_i64(statement.generation.number);
        out.put(&statement.generation.id);
        out.put_i64(statement.committed.height);
        out.put(&statement.committed.hash);
        out.put_i32(0);
        let mac = |key: &[u8], text: &[u8]| hmac::sign(&hmac::Key::new(HMAC_SHA256, key), text);
        let key = mac(&*self.keys().ledger_secret(), b"note");
        let tag = mac(key.as_ref(), &out);
        out.put(tag.as_ref());
        out
    }
}

impl Item {
    pub fn encode(&self) -> Vec<u8> {
        let mut body = Vec::new();
        let (kind, body) = match self {
            Self::Entry { zxid, time, txn } => {
                body.put_i64(*zxid);
                body.put_i64(*time);
                txn.write(&mut body);
                (1, &body)
            }
            Self::Question(session, query) => {
                body.put_i64(*session);
                query.write(&mut body);
                (2, &body)
            }
            Self::Endorsement(signed) => (3, signed),
            Self::Resignation(signed) => (4, signed),
            Self::Statement(signed) => (5, signed),
            Self::Note(signed) => (6, signed),
            Self::Hold(entry) => (7, &entry.encode()[8..].into()),
            Self::Release => (8, &body),
        };
        let mut out = Vec::new();
        out.put_i32(kind);
        out.put_bytes(body);
        out
    }
}

impl Txn {
    pub fn pulse(nonces: &[Nonce]) -> Self {
        Self::Ticket {
            ticket: [&[0, 3][..], &[0; 40], nonces.as_flattened()].concat(),
            code: 0,
            index: 0,
            stamps: Vec::new(),
        }
    }

    fn write(&self, out: &mut Vec<u8>) {
        let (session, kind) = match self {
            Self::Other => (0, 0),
            Self::Birth(session) => (*session, 1),
            Self::Death(session) => (*session, 2),
            Self::Reap(_) => (0, 3),
            Self::Ticket { .. } | Self::Seats { .. } | Self::Nonce(_) => (0, 4),
        };
        out.put_i64(session);
        out.put_i32(kind);
        match self {
            Self::Other | Self::Birth(_) | Self::Death(_) => {}
            Self::Nonce(nonce) => {
                out.put_i32(3);
                out.put(nonce);
            }
            Self::Reap(path) => out.put(path.as_bytes()),
            Self::Ticket {
                ticket,
                code,
                index,
                stamps,
            } => {
                out.put_i32(1);
                out.put_bytes(ticket);
                out.put_i32(*code);
                out.put_i32(*index);
                out.put(stamps);
            }
            Self::Seats { cutoff, ledgers } => {
                out.put_i32(2);
                out.put_i64(*cutoff);
                out.put_count(ledgers.len());
                for (server, ledger) in (1..).zip(ledgers) {
                    out.put_i64(server);
                    out.put(ledger);
                }
            }
        }
    }
}

impl Statement {
    fn parse(signed: Vec<u8>) -> Result<Self, Fault> {
        let input = &mut Reader::new(signed.strip_prefix(b"SKH1").unwrap());
        let head = |input: &mut Reader| {
            let (height, _, hash) = (input.i64()?, input.i64()?, input.array()?);
            Ok::<_, Fault>(Head { height, hash })
        };
        Ok(Self {
            ledger: input.array()?,
            generation: Generation {
                number: input.i64()?,
                id: input.array()?,
            },
            committed: head(input)?,
            head: head(input)?,
            cutoff: input.i64()?,
            nodes: input.i64()?,
            clean: input.flag()?,
            seats: input.list(|input| input.i64().and_then(|_| input.array()))?,
            signed,
        })
    }
}
