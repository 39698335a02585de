//! What a ledger of a million nodes takes of the heap, and how long its work takes.
//! `cargo run --release --example ledger_cost`

use securekeeper_core::ledger::ticket::{Body, Data, Mode, Part, Ticket};
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{Item, LedgerHost, Txn};
use std::time::Instant;

const NODES: i64 = 1_000_000;
const BATCH: i64 = 1000;

fn main() {
    for mode in [Mode::Persistent, Mode::Ephemeral] {
        let mut owner = Owner::new(1);
        let ledger = LedgerHost::founded(&mut owner);
        let copy = LedgerHost::begin(&owner);
        ledger.host.watches_for_leaks.set(false);
        let keys = owner.ledger_keys();
        let ticket = |counter, body| {
            let mut ticket = Vec::new();
            let (session, connection, serial) = (1, [1; 16], owner.serial);
            Ticket {
                session,
                connection,
                counter,
                serial,
                body,
            }
            .write(&keys, &mut ticket);
            Txn::Ticket {
                ticket,
                code: 0,
                index: 0,
                stamps: Vec::new(),
            }
        };
        let entry = |zxid, txn| Item::Entry { zxid, time: 0, txn };
        let attach = ticket(
            0,
            Body::Attach {
                new: true,
                height: 1,
                secret: [0; 16],
            },
        );
        ledger
            .step(&[entry(1, Txn::Birth(1)), entry(2, attach)])
            .unwrap();

        let creates: Vec<_> = (1..=NODES)
            .map(|n| {
                let (node, parent) = (keys.node(format!("/{n}").as_bytes()), keys.node(b"/"));
                let part = Part::Create {
                    node,
                    parent,
                    mode,
                    data: Data::of(&[1; 77]),
                };
                entry(2 + n, ticket(n, Body::Write(vec![part])))
            })
            .collect();
        let start = Instant::now();
        for batch in creates.chunks(BATCH as usize) {
            ledger.step(batch).unwrap();
        }
        report(&format!("{mode:?}, created"), &ledger, start);

        let start = Instant::now();
        assert_eq!(copy.import(&ledger.export()), Ok(true));
        report(&format!("{mode:?}, exported and imported"), &copy, start);
    }
}

fn report(what: &str, ledger: &LedgerHost, start: Instant) {
    assert_eq!(ledger.statement().nodes, NODES + 2);
    let bytes = ledger.host.heap.get().peak as i64 / NODES;
    println!(
        "{what}: {bytes} bytes a node at the peak, {:.1?} in all",
        start.elapsed()
    );
}
