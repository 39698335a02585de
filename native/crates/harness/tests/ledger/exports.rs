//! An export carries the whole state, and can take no ledger back.

use crate::{PASSWORD, SESSION, World};
use ring::digest::{SHA256, digest};
use securekeeper_core::ledger::ticket::Mode::{Ephemeral, Persistent};
use securekeeper_core::ledger::ticket::Part;
use securekeeper_core::ledger::voucher::{Query, Verdict};
use securekeeper_core::{Fault, op};
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{Item, LedgerHost, Txn};

/// Enough for three chunks.
fn large() -> World {
    let mut world = World::new();
    let mode = |n| if n % 2 == 0 { Persistent } else { Ephemeral };
    let parts: Vec<_> = (0..2_125)
        .map(|n| world.create(&format!("/{n}"), mode(n)))
        .collect();
    assert_eq!(world.write(&parts), Verdict::Ran);
    world
}

#[test]
fn an_import_gives_the_same_vouchers_and_goes_on_alike() {
    let mut world = large();
    let spent = world.claim(&[world.set("/0", -1, 2)], 0, 0);
    world.run(spent.clone());
    let heir = LedgerHost::begin(&world.owner);
    world.run(Txn::Seats {
        cutoff: 1,
        ledgers: vec![heir.id],
    });
    let paths = ["/", "/zookeeper", "/0", "/1", "/2124"];
    let nodes = Query::Nodes(paths.map(|path| world.id(path)).into());
    let before = (world.ask(nodes.clone()), world.ask(Query::Ephemerals));

    assert_eq!(heir.import(&world.ledger.export()), Ok(true));
    world.ledger = heir;
    assert_eq!((world.ask(nodes), world.ask(Query::Ephemerals)), before);
    assert_eq!(world.run(spent).verdict, Verdict::Void);
    world.connection = 2;
    assert_eq!(
        world.run(world.attach(false, PASSWORD)).verdict,
        Verdict::Ran
    );
    assert_eq!(
        (
            world.ledger.statement().nodes,
            world.ledger.statement().cutoff
        ),
        (2_127, 1)
    );
}

#[test]
fn no_chunk_can_be_dropped_changed_or_taken_from_another_export() {
    let world = large();
    let (good, other) = (world.ledger.export(), world.ledger.export());
    assert_eq!(good.len(), 3);
    let mut changed = good[1].clone();
    changed[500] ^= 1;
    let ledger = LedgerHost::begin(&world.owner);
    for (second, fault) in [
        (&good[2], Fault::Order),
        (&other[1], Fault::Order),
        (&changed, Fault::Seal),
    ] {
        assert_eq!(
            ledger.import(&[good[0].clone(), second.clone()]),
            Err(fault)
        );
        assert_eq!(ledger.step(&[]), Err(Fault::Order));
    }
    assert_eq!(ledger.import(&good), Ok(true));

    let mut stranger = Owner::new(2);
    assert_eq!(
        LedgerHost::founded(&mut stranger).import(&good),
        Err(Fault::Seal)
    );
}

fn chunk(world: &World, index: i32) -> Result<Vec<u8>, Fault> {
    let output = world.ledger.host.call(op::EXPORT, &index.to_be_bytes())?;
    Ok(output[4..].into())
}

#[test]
fn an_export_has_the_state_of_its_first_chunk_whatever_is_written_meanwhile() {
    let mut world = large();
    let paths = (0..2_250).map(|n| format!("/{n}")).chain(["/".into()]);
    let nodes = Query::Nodes(paths.map(|path| world.id(&path)).collect());
    let see = |world: &World| (world.ask(nodes.clone()), world.ask(Query::Ephemerals));
    let (before, count) = (see(&world), world.ledger.statement().nodes);

    let mut chunks = vec![chunk(&world, 0).unwrap()];
    let sets = (0..750).map(|n| world.set(&format!("/{n}"), -1, 2));
    let deletes = (625..1_375).map(|n| world.delete(&format!("/{n}"), -1));
    let creates = (1_250..1_375).chain(2_125..2_250);
    let creates = creates.map(|n| world.create(&format!("/{n}"), Persistent));
    let parts: Vec<_> = sets.chain(deletes).chain(creates).collect();
    assert_eq!(world.write(&parts), Verdict::Ran);
    chunks.push(chunk(&world, 1).unwrap());
    world.run(Txn::Death(SESSION));
    chunks.push(chunk(&world, 2).unwrap());
    assert_ne!(see(&world), before);

    world.ledger = LedgerHost::begin(&world.owner);
    assert_eq!(world.ledger.import(&chunks), Ok(true));
    assert!(see(&world) == before);
    assert_eq!(world.ledger.statement().nodes, count);
}

#[test]
fn a_chunk_out_of_turn_ends_an_export() {
    let world = large();
    assert!(chunk(&world, 0).is_ok());
    assert_eq!(chunk(&world, 2), Err(Fault::Order));
    assert_eq!(chunk(&world, 1), Err(Fault::Order));
}

#[test]
fn an_old_export_takes_no_ledger_back() {
    let mut world = World::new();
    let old = world.ledger.export();
    world.write(&[world.create("/a", Persistent)]);
    assert_eq!(world.ledger.import(&old), Err(Fault::Stale));
    assert!(world.state("/a").is_some());

    // Nor behind what it has only endorsed.
    let [b, _] = world.grow();
    b.step(&[world.entry(Txn::Other)]).unwrap();
    assert_eq!(b.import(&world.ledger.export()), Err(Fault::Stale));
}

/// Such a ledger hashes every entry as it stands, and would export a state without the raise.
#[test]
fn a_ledger_that_knows_no_raise_cannot_follow_the_chain_past_one() {
    let mut world = World::new();
    let create = world.create("/a", Persistent);
    let raise = Part::Raise {
        node: world.id("/a"),
        created: 9,
    };
    let check = Part::Check {
        node: world.id("/a"),
        version: -1,
    };
    for (parts, mark) in [
        (&[create][..], &[][..]),
        (&[check, raise], &i64::MIN.to_be_bytes()),
        (&[check], &[]),
    ] {
        let before = world.ledger.statement().head.hash;
        let txn = world.claim(parts, 0, 0);
        let entry = world.entry(txn);
        let hash = digest(&SHA256, &[&before, mark, &entry.encode()[8..]].concat());
        assert_eq!(world.ledger.step(&[entry]).unwrap().alarms, []);
        assert_eq!(world.ledger.statement().committed.hash, hash.as_ref());
    }

    // Nor can a host give it the mark as the start of an entry.
    let marked = Item::Entry {
        zxid: i64::MIN,
        time: 0,
        txn: Txn::Other,
    };
    assert_eq!(world.ledger.step(&[marked]), Err(Fault::Malformed));
}

/// The fixture holds a session, `/a` set to value 2, and the ephemeral `/a/e`.
#[test]
fn an_export_of_version_1_opens() {
    let mut world = World::new();
    world.write(&[
        world.create("/a", Persistent),
        world.create("/a/e", Ephemeral),
    ]);
    world.write(&[world.set("/a", 0, 2)]);
    let expected = ["/", "/a", "/a/e"].map(|path| world.state(path));
    let head = world.ask(Query::Ephemerals);
    world.ledger = LedgerHost::begin(&world.owner);
    assert_eq!(
        world
            .ledger
            .import(&[include_bytes!("export-1.bin").into()]),
        Ok(true)
    );
    assert_eq!(["/", "/a", "/a/e"].map(|path| world.state(path)), expected);
    assert_eq!(world.ask(Query::Ephemerals), head);
}

#[test]
fn nothing_that_the_old_secret_made_outlasts_a_rekey() {
    let mut world = World::new();
    let (export, blank) = (world.ledger.export(), LedgerHost::begin(&world.owner));
    world.owner.rekeyed = true;
    for ledger in [&blank, &world.ledger] {
        ledger.host.update(&world.owner);
        assert_eq!(ledger.import(&export), Err(Fault::Order));
        assert_eq!(ledger.step(&[]), Err(Fault::Order));
    }
    assert_eq!(
        LedgerHost::begin(&world.owner).import(&export),
        Err(Fault::Seal)
    );
}
