//! In a generation with witnesses, no host gets a voucher for a height that none of them has.

use crate::{SESSION, World};
use securekeeper_core::ledger::voucher::{Query, Voucher};
use securekeeper_core::ledger::witness::WitnessId;
use securekeeper_harness::ledger::{Item, LedgerHost, Txn};

const FIRST: WitnessId = [1; 16];
const STANDBY: WitnessId = [2; 16];
const QUESTION: Item = Item::Question(SESSION, Query::Head);

impl World {
    fn witnessed() -> Self {
        let mut world = Self::new();
        world.found_with_witnesses();
        world
    }

    fn found_with_witnesses(&mut self) {
        self.owner.found(&self.ledger.statement(), false);
        self.owner.ledger.as_mut().unwrap().witnesses = vec![FIRST, STANDBY];
        self.ledger.update(&self.owner);
        self.keys = self.owner.ledger_keys();
    }

    fn note(&self, witness: WitnessId) -> Item {
        Item::Note(self.owner.note(witness, &self.ledger.statement()))
    }

    /// The heights of those vouchers from this step that an entry enclave would take.
    fn vouched(&self, ledger: &LedgerHost, items: &[Item]) -> Vec<i64> {
        let vouchers = ledger.step(items).unwrap().vouchers;
        let open = |signed: &Vec<u8>| Voucher::open(&self.keys, signed).ok();
        vouchers
            .iter()
            .filter_map(open)
            .map(|it| it.height)
            .collect()
    }
}

#[test]
fn each_voucher_waits_for_a_note_of_its_height_from_either_witness() {
    let mut world = World::witnessed();
    let height = world.ledger.statement().committed.height;
    assert_eq!(world.vouched(&world.ledger, &[QUESTION]), []);
    let early = world.note(FIRST);
    let items = [
        world.entry(Txn::Other),
        QUESTION,
        world.entry(Txn::Other),
        QUESTION,
    ];
    let stepped = world.ledger.step(&items).unwrap();
    assert!(stepped.vouchers.is_empty());
    assert_eq!(stepped.committed_zxid, world.zxid);
    assert_eq!(stepped.for_witnesses, Some(world.ledger.statement().signed));
    assert_eq!(world.ledger.step(&[QUESTION]).unwrap().for_witnesses, None);

    assert_eq!(world.vouched(&world.ledger, &[early]), [height]);
    assert_eq!(
        world.vouched(&world.ledger, &[world.note(STANDBY)]),
        [height + 1, height + 2, height + 2]
    );
    assert_eq!(world.vouched(&world.ledger, &[QUESTION]), [height + 2]);
}

#[test]
fn a_note_counts_only_if_it_is_genuine_and_of_this_generations_witnesses() {
    let mut world = World::witnessed();
    let of_the_last_generation = world.note(FIRST);
    world.found_with_witnesses();
    let mut forged = world.owner.note(FIRST, &world.ledger.statement());
    forged[47] += 1;
    let statement = Item::Statement(world.ledger.statement().signed);
    let items = [
        QUESTION,
        of_the_last_generation,
        Item::Note(forged),
        world.note([3; 16]),
        statement,
    ];
    assert_eq!(world.vouched(&world.ledger, &items), []);
    assert_eq!(world.vouched(&world.ledger, &[world.note(FIRST)]).len(), 1);
}

#[test]
fn an_import_gives_no_voucher_above_the_witnessed_head() {
    let mut world = World::witnessed();
    let (seasoned, early) = (world.copy(), world.note(FIRST));
    assert_eq!(world.vouched(&seasoned, &[QUESTION, early]).len(), 1);
    let entry = world.entry(Txn::Other);
    world.ledger.step(&[entry]).unwrap();
    assert_eq!(seasoned.import(&world.ledger.export()), Ok(true));
    for ledger in [seasoned, world.copy()] {
        assert_eq!(world.vouched(&ledger, &[QUESTION]), []);
        assert_eq!(world.vouched(&ledger, &[world.note(FIRST)]).len(), 1);
    }
}

#[test]
fn a_ledger_whose_bundle_has_no_witnesses_cannot_vouch_in_their_generation() {
    let mut world = World::new();
    let stale = world.copy();
    world.found_with_witnesses();
    assert_eq!(stale.import(&world.ledger.export()), Ok(true));
    assert_eq!(stale.step(&[QUESTION]).unwrap().vouchers.len(), 1);
    assert_eq!(world.vouched(&stale, &[QUESTION]), []);
}

#[test]
fn a_later_bundle_without_witnesses_frees_no_voucher_past_its_founding() {
    let mut world = World::witnessed();
    world.owner.found(&world.ledger.statement(), false);
    let entry = world.entry(Txn::Other);
    assert_eq!(world.vouched(&world.ledger, &[entry, QUESTION]), []);
    world.ledger.host.update(&world.owner);
    assert_eq!(world.vouched(&world.ledger, &[QUESTION]), []);
}

#[test]
fn a_note_proves_a_replayed_log_committed() {
    let mut world = World::witnessed();
    let heir = world.copy();
    let entry = [world.entry(Txn::Other)];
    world.ledger.step(&entry).unwrap();
    assert_eq!(heir.step(&entry).unwrap().committed_zxid, world.zxid - 1);
    let proved = heir.step(&[world.note(STANDBY)]).unwrap();
    assert_eq!(proved.committed_zxid, world.zxid);
}
