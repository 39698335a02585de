//! Nothing is vouched for until a majority of the seats has endorsed it.

use crate::{SESSION, World, endorse};
use securekeeper_core::ledger::voucher::{Query, Voucher};
use securekeeper_core::{Fault, op};
use securekeeper_harness::ledger::{Item, LedgerHost, Txn};
use securekeeper_harness::{Host, Owner};
use std::slice::from_ref;

#[test]
fn a_voucher_waits_for_a_majority() {
    let mut world = World::new();
    let [b, _] = world.grow();
    let (entry, question) = (
        world.entry(Txn::Other),
        Item::Question(SESSION, Query::Head),
    );
    let alone = world
        .ledger
        .step(&[question.clone(), entry.clone(), question])
        .unwrap();
    assert_eq!(alone.vouchers.len(), 1);

    let good = b.step(&[entry]).unwrap().endorsement;
    let mut forged = good.clone();
    forged[111] ^= 1;
    let others = [alone.endorsement, forged].map(Item::Endorsement);
    assert_eq!(world.ledger.step(&others).unwrap().vouchers.len(), 0);
    assert_eq!(
        world
            .ledger
            .step(&[Item::Endorsement(good)])
            .unwrap()
            .vouchers
            .len(),
        1
    );
}

#[test]
fn an_endorsement_may_come_before_its_entry() {
    let mut world = World::new();
    let [b, _] = world.grow();
    let entry = world.entry(Txn::Other);
    b.step(from_ref(&entry)).unwrap();
    endorse(&b, &world.ledger);
    assert_eq!(
        world.ledger.step(&[entry]).unwrap().committed_zxid,
        world.zxid
    );
}

#[test]
fn a_held_entry_proves_those_before_it_and_runs_only_once_released() {
    let mut world = World::new();
    let [b, _] = world.grow();
    let [first, second, third] = [(); 3].map(|()| world.entry(Txn::Other));
    b.step(&[first.clone(), second.clone()]).unwrap();
    let ledger = &world.ledger;
    ledger.step(&[first, Item::Hold(second.into())]).unwrap();
    assert_eq!(endorse(&b, ledger), world.zxid - 2);
    assert_eq!(ledger.step(from_ref(&third)), Err(Fault::Order));

    let late = Item::Question(SESSION, Query::Head);
    let stepped = ledger.step(&[late, Item::Release, Item::Release, third]);
    let stepped = stepped.unwrap();
    let voucher = Voucher::open(&world.owner.ledger_keys(), &stepped.vouchers[0]).unwrap();
    assert_eq!(voucher.zxid, world.zxid - 2);
    assert_eq!(stepped.committed_zxid, world.zxid - 1);
}

#[test]
fn a_copy_of_a_ledger_has_no_seat() {
    let mut world = World::new();
    let (copies, before) = ([world.copy(), world.copy()], world.zxid);
    let entry = world.entry(Txn::Seats {
        cutoff: 0,
        ledgers: vec![copies[0].id],
    });
    for copy in &copies {
        copy.step(from_ref(&entry)).unwrap();
    }
    assert_eq!(endorse(&copies[1], &copies[0]), before);
}

#[test]
fn the_smaller_half_of_a_split_cluster_commits_nothing() {
    let mut world = World::new();
    let [b, c] = world.grow();
    let before = world.zxid;
    let entry = world.entry(Txn::Other);
    world.ledger.step(from_ref(&entry)).unwrap();
    b.step(&[entry]).unwrap();
    world.zxid = before;
    c.step(&[world.entry(Txn::Seats {
        cutoff: 0,
        ledgers: vec![c.id],
    })])
    .unwrap();

    assert_eq!(endorse(&c, &b), before);
    assert_eq!(endorse(&world.ledger, &b), world.zxid);
    assert_eq!(endorse(&b, &c), before);
    assert!(c.step(&[]).unwrap().diverged);

    // It mends by an import, and keeps its seat.
    assert_eq!(c.import(&b.export()), Ok(true));
    let entry = world.entry(Txn::Other);
    b.step(from_ref(&entry)).unwrap();
    assert!(!c.step(&[entry]).unwrap().diverged);
    assert_eq!(endorse(&c, &b), world.zxid);
}

#[test]
fn the_old_seats_commit_a_change_and_the_new_ones_what_follows() {
    let mut world = World::new();
    let [b, c] = world.grow();
    let (d, before) = (world.copy(), world.zxid);
    let change = Txn::Seats {
        cutoff: 0,
        ledgers: vec![d.id, world.ledger.id],
    };
    let entries = [world.entry(change), world.entry(Txn::Other)];
    for ledger in [&world.ledger, &b, &c, &d] {
        ledger.step(&entries).unwrap();
    }
    assert_eq!(endorse(&d, &world.ledger), before);
    assert_eq!(endorse(&c, &b), before + 1);
    assert_eq!(endorse(&b, &world.ledger), before + 2);
}

#[test]
fn a_zxid_must_rise() {
    let mut world = World::new();
    world.zxid -= 1;
    let entry = world.entry(Txn::Other);
    assert_eq!(world.ledger.step(&[entry]), Err(Fault::Malformed));
}

#[test]
fn only_so_much_may_wait_for_a_commit() {
    let mut world = World::new();
    world.grow();
    world.ledger.host.watches_for_leaks.set(false);
    let faults = (0..70).map(|_| {
        let entry = world.entry(Txn::Reap("x".repeat(1 << 20)));
        world.ledger.step(&[entry]).err()
    });
    assert_eq!(
        faults.enumerate().find(|(_, fault)| fault.is_some()),
        Some((63, Some(Fault::Full)))
    );
}

#[test]
fn a_ledger_needs_the_owners_switch_and_takes_no_other_role() {
    assert_eq!(
        Host::of(&Owner::new(1)).call(op::BEGIN, &[]),
        Err(Fault::Order)
    );
    let world = World::new();
    let host = &world.ledger.host;
    assert_eq!(host.call(op::BEGIN, &[]), Err(Fault::Order));
    assert_eq!(host.call(op::NUMBER, &[0; 64]), Err(Fault::Role));
    assert_eq!(world.ledger.plant(0, true, &[], &[]), Err(Fault::Order));
    assert_eq!(LedgerHost::begin(&world.owner).step(&[]), Err(Fault::Order));
}
