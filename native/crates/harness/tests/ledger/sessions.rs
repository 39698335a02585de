//! Which tickets count.

use crate::{PASSWORD, SESSION, World};
use securekeeper_core::ledger::ticket::Mode::{Ephemeral, Persistent};
use securekeeper_core::ledger::voucher::Verdict::{NoSession, Ran, Void};
use securekeeper_core::ledger::voucher::{Facts, Query};
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{LedgerHost, Txn, planted};

#[test]
fn a_write_counts_once_and_never_after_a_later_one() {
    let mut world = World::new();
    world.write(&[world.create("/a", Persistent)]);
    let [first, second] = [2, 3].map(|value| world.claim(&[world.set("/a", -1, value)], 0, 0));
    assert_eq!(world.run(second.clone()).verdict, Ran);
    assert_eq!(world.run(first).verdict, Void);
    assert_eq!(world.run(second).verdict, Void);
    assert_eq!(
        (world.state("/a").unwrap().value, world.alarms),
        ([3; 16], 2)
    );
}

#[test]
fn a_refused_write_cannot_run_later() {
    let mut world = World::new();
    let mut txn = world.claim(&[world.create("/a", Persistent)], -102, 0);
    assert_eq!(world.run(txn.clone()).verdict, Ran);
    if let Txn::Ticket { code, .. } = &mut txn {
        *code = 0;
    }
    assert_eq!((world.run(txn).verdict, world.state("/a")), (Void, None));
}

#[test]
fn no_byte_of_a_ticket_can_be_changed() {
    let mut world = World::new();
    let Txn::Ticket { ticket: good, .. } = world.claim(&[world.create("/a", Persistent)], 0, 0)
    else {
        unreachable!()
    };
    for at in 0..=good.len() {
        let mut ticket = good.clone();
        ticket.get_mut(at).into_iter().for_each(|byte| *byte ^= 1);
        let outcome = world.run(Txn::Ticket {
            ticket,
            code: 0,
            index: 0,
            stamps: Vec::new(),
        });
        assert_eq!(outcome.verdict, if at < good.len() { Void } else { Ran });
    }
}

#[test]
fn an_attach_voids_the_older_connection_and_cannot_be_replayed() {
    let mut world = World::new();
    world.connection = 3;
    let attach = world.attach(false, PASSWORD);
    assert_eq!(world.run(attach.clone()).verdict, Ran);
    let held_back = world.claim(&[world.create("/a", Persistent)], 0, 0);
    world.connection = 2;
    assert_eq!(world.run(world.attach(false, [6; 16])).verdict, NoSession);
    assert_eq!(world.run(world.attach(true, PASSWORD)).verdict, NoSession);
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, Ran);
    assert_eq!(world.run(attach).verdict, Void);
    assert_eq!(world.run(held_back).verdict, Void);
    assert_eq!(world.ask(Query::Head).connection, [2; 16]);
}

#[test]
fn a_connections_second_attach_neither_revives_nor_stands_for_a_write() {
    let mut world = World::new();
    let retry = world.attach(false, PASSWORD);
    let write = world.claim(&[world.set("/", -1, 2)], 0, 0);
    assert_eq!(world.run(write.clone()).verdict, Ran);
    assert_eq!(world.run(retry).verdict, Void);
    assert_eq!(world.run(write).verdict, Void);
}

#[test]
fn an_ended_session_never_resumes() {
    let mut world = World::new();
    world.run(Txn::Birth(SESSION + 1));
    world.run(Txn::Death(SESSION + 1));
    world.write(&[world.create("/lock", Ephemeral)]);
    world.run(Txn::Birth(SESSION));
    let listing = world.keys.listing_of([world.id("/lock")]);
    assert_eq!(
        world.ask(Query::Ephemerals).facts,
        Facts::Ephemerals(listing)
    );

    let old_attach = world.attach(true, PASSWORD);
    world.run(Txn::Death(SESSION));
    assert!(world.ask(Query::Head).ended);
    assert_eq!(world.state("/lock"), None);
    world.run(Txn::Birth(SESSION));
    assert_eq!(world.write(&[]), Void);
    assert_eq!(world.run(old_attach).verdict, Void);
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, NoSession);
    assert_eq!(world.run(world.attach(true, [6; 16])).verdict, Ran);
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, NoSession);
}

#[test]
fn a_session_from_before_the_ledger_resumes_with_its_ephemerals() {
    let mut owner = Owner::new(1);
    let tree = [planted("/", 0), planted("/lock", SESSION)];
    let ledger = LedgerHost::founded_on(&mut owner, 0, &[SESSION], &tree);
    let mut world = World::of(owner, ledger);
    assert_eq!(world.run(world.attach(true, PASSWORD)).verdict, NoSession);
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, Ran);
    assert_eq!(world.run(world.attach(false, [6; 16])).verdict, NoSession);
    world.run(Txn::Death(SESSION));
    assert_eq!(world.state("/lock"), None);
}

#[test]
fn a_bundle_below_the_cutoff_can_neither_write_nor_attach() {
    let mut world = World::new();
    let (cutoff, ledgers) = (world.owner.serial + 1, vec![world.ledger.id]);
    world.run(Txn::Seats {
        cutoff,
        ledgers: ledgers.clone(),
    });
    world.run(Txn::Seats { cutoff: 0, ledgers });
    assert_eq!(world.ledger.statement().cutoff, cutoff);
    assert_eq!(world.write(&[]), Void);
    world.connection = 2;
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, Void);
    world.owner.serial = cutoff;
    world.connection = 1;
    assert_eq!(world.write(&[]), Ran);
}

#[test]
fn a_pulse_vouches_for_its_own_nonces_and_changes_nothing() {
    let mut world = World::new();
    let vouches =
        |world: &World, nonce| world.ask(Query::Pulse(nonce)).facts == Facts::Pulse(nonce);
    world.run(Txn::pulse(&[[9; 8], [1; 8]]));
    assert_eq!(
        [1, 5, 9].map(|it| vouches(&world, [it; 8])),
        [true, false, true]
    );
    assert_eq!((world.write(&[]), world.alarms), (Ran, 0));
    assert!(!vouches(&world, [1; 8]));
}
