//! A generation follows cleanly only on all that the last one may have committed.

use crate::{PASSWORD, World, endorse};
use securekeeper_core::Fault;
use securekeeper_core::ledger::Founding;
use securekeeper_core::ledger::ticket::Mode::{Ephemeral, Persistent};
use securekeeper_core::ledger::voucher::Verdict::{NoSession, Ran, Void};
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{Item, LedgerHost, Txn, planted};
use std::slice::from_ref;

impl World {
    fn found_on(&mut self, ledger: LedgerHost, recovered: bool) {
        self.owner.found(&ledger.statement(), recovered);
        ledger.update(&self.owner);
        (self.ledger, self.keys) = (ledger, self.owner.ledger_keys());
    }
}

fn is_clean(ledger: &LedgerHost, resignations: &[&Vec<u8>]) -> bool {
    let items: Vec<_> = resignations
        .iter()
        .map(|&it| Item::Resignation(it.clone()))
        .collect();
    ledger.step(&items).unwrap();
    ledger.statement().clean
}

#[test]
fn a_clean_stop_keeps_the_tree_and_the_sessions() {
    let mut world = World::new();
    world.write(&[world.create("/a", Ephemeral)]);
    let unspent = world.claim(&[world.delete("/a", -1)], 0, 0);
    let (heir, resignation) = (world.copy(), world.ledger.resign());
    assert!(!is_clean(&heir, &[]));
    assert!(is_clean(&heir, &[&resignation]));

    world.found_on(heir, false);
    assert_eq!(world.run(unspent).verdict, Void);
    world.connection = 2;
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, Ran);
    assert!(world.state("/a").is_some());
    assert!(!is_clean(&world.ledger, &[&resignation]));
}

#[test]
fn a_resigned_ledger_never_moves_again() {
    let mut world = World::new();
    let export = world.ledger.export();
    world.ledger.resign();
    let entry = world.entry(Txn::Other);
    assert_eq!(world.ledger.step(&[entry]), Err(Fault::Order));
    assert_eq!(world.ledger.import(&export), Err(Fault::Order));
}

#[test]
fn an_old_export_is_clean_only_with_the_log_that_follows_it() {
    let mut world = World::new();
    let (honest, rolled_back, forked) = (world.copy(), world.copy(), world.copy());
    let write = world.claim(&[world.create("/a", Persistent)], 0, 0);
    let entry = world.entry(write);
    world.ledger.step(from_ref(&entry)).unwrap();
    let resignation = world.ledger.resign();

    world.zxid -= 1;
    forked.step(&[world.entry(Txn::Other)]).unwrap();
    assert!(!is_clean(&rolled_back, &[&resignation]) && !is_clean(&forked, &[&resignation]));
    honest.step(&[entry]).unwrap();
    let mut forged = resignation.clone();
    forged[71] ^= 1;
    assert!(!is_clean(&honest, &[&forged]) && is_clean(&honest, &[&resignation]));
    world.found_on(honest, false);
    assert!(world.state("/a").is_some());
}

#[test]
fn each_set_of_seats_in_the_tail_must_have_resigned() {
    let mut world = World::new();
    let [b, c] = world.grow();
    let (heir, d) = (world.copy(), world.copy());
    let change = world.entry(Txn::Seats {
        cutoff: 0,
        ledgers: vec![d.id],
    });
    for ledger in [&b, &c, &d, &heir] {
        ledger.step(from_ref(&change)).unwrap();
    }
    assert!(!is_clean(&heir, &[&b.resign(), &c.resign()]));
    assert!(is_clean(&heir, &[&d.resign()]));
}

#[test]
fn resignations_need_only_meet_every_majority() {
    let mut world = World::new();
    let [heir, b, c] = [world.copy(), world.copy(), world.copy()];
    let vacant = [0; 16];
    let change = world.entry(Txn::Seats {
        cutoff: 0,
        ledgers: vec![b.id, c.id, heir.id, heir.id, heir.id, vacant],
    });
    for ledger in [&b, &c, &heir] {
        ledger.step(from_ref(&change)).unwrap();
    }
    assert!(!is_clean(&heir, &[&world.ledger.resign(), &b.resign()]));
    assert!(is_clean(&heir, &[&c.resign()]));
}

#[test]
fn a_recovery_keeps_the_tail_and_ends_every_session() {
    let mut world = World::new();
    let heir = world.copy();
    let write = world.claim(&[world.create("/a", Persistent)], 0, 0);
    let entries = [world.entry(write), world.entry(Txn::Other)];
    world.ledger.step(&entries[..1]).unwrap();
    let seen = world.ledger.statement();
    heir.step(&entries).unwrap();
    let proved = heir.step(&[Item::Statement(seen.signed)]).unwrap();
    assert_eq!(proved.committed_zxid, world.zxid - 1);

    world.found_on(heir, true);
    assert!(world.state("/a").is_some());
    assert_eq!(world.write(&[]), Void);
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, NoSession);
    assert_eq!(world.run(world.attach(true, PASSWORD)).verdict, NoSession);
}

#[test]
fn nothing_of_the_old_generation_commits_in_the_new() {
    let mut world = World::new();
    let (heir, export) = (world.copy(), world.ledger.export());
    let before = world.zxid;
    world.owner.found(&heir.statement(), true);
    let bystander = LedgerHost::begin(&world.owner);
    bystander.import(&export).unwrap();
    let entry = world.entry(Txn::Other);
    bystander.step(from_ref(&entry)).unwrap();
    world.ledger.step(&[entry]).unwrap();

    assert_eq!(endorse(&world.ledger, &bystander), before);
    let seen = Item::Statement(world.ledger.statement().signed);
    assert_eq!(bystander.step(&[seen]).unwrap().committed_zxid, before);
    assert_eq!(bystander.import(&world.ledger.export()), Err(Fault::Stale));
}

#[test]
fn a_founding_commits_no_other_tail() {
    let mut world = World::new();
    let (heir, forked, before) = (world.copy(), world.copy(), world.zxid);
    heir.step(&[world.entry(Txn::Other)]).unwrap();
    forked.step(&[world.entry(Txn::Other)]).unwrap();
    world.found_on(heir, true);
    forked.update(&world.owner);
    assert_eq!(forked.step(&[]).unwrap().committed_zxid, before);
}

#[test]
fn a_founding_is_for_one_planted_tree() {
    let mut owner = Owner::new(1);
    owner.ledger = Some(Founding::default());
    let [founder, other] = [(); 2].map(|()| LedgerHost::begin(&owner));
    for ledger in [&founder, &other] {
        assert_eq!(
            ledger.plant(0, false, &[], &[planted("/x/y", 0)]),
            Err(Fault::Malformed)
        );
        ledger.plant(0, true, &[], &[planted("/", 0)]).unwrap();
    }
    owner.found(&founder.statement(), false);
    for (ledger, seats) in [(&founder, vec![founder.id]), (&other, vec![])] {
        ledger.update(&owner);
        assert_eq!(ledger.statement().seats, seats);
    }
}

#[test]
fn a_cutoff_that_no_bundle_reaches_ends_with_its_generation() {
    let mut world = World::new();
    let (cutoff, ledgers) = (i64::MAX, vec![world.ledger.id]);
    world.run(Txn::Seats { cutoff, ledgers });
    assert_eq!(world.write(&[]), Void);

    world.found_on(world.copy(), false);
    assert_eq!(world.ledger.step(&[]).unwrap().cutoff, 0);
    world.connection = 2;
    assert_eq!(world.run(world.attach(false, PASSWORD)).verdict, Ran);
}

#[test]
fn a_nonce_gets_its_date_only_once_it_is_committed() {
    let mut world = World::new();
    let [other, _] = world.grow();
    let entry = [world.entry(Txn::Nonce([7; 40]))];
    assert!(world.ledger.step(&entry).unwrap().dates.is_empty());

    let endorsement = Item::Endorsement(other.step(&entry).unwrap().endorsement);
    let stepped = world.ledger.step(&[endorsement]).unwrap();

    let height = world.ledger.statement().committed.height;
    assert_eq!(stepped.dates[0][24..32], height.to_be_bytes());
    assert_eq!(stepped.dates[0][32..72], [7; 40]);
    assert!(stepped.alarms.is_empty());
}
