//! The model gives ZooKeeper's outcomes, and follows no other.

use crate::{SESSION, World, data};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use securekeeper_core::ledger::code::*;
use securekeeper_core::ledger::event;
use securekeeper_core::ledger::ticket::Mode::{Ephemeral, Persistent, Reapable};
use securekeeper_core::ledger::ticket::{Part, Stamp};
use securekeeper_core::ledger::voucher::Verdict::{Lie, Ran};
use securekeeper_core::ledger::voucher::{Facts, Query};
use securekeeper_harness::ledger::Txn;
use securekeeper_harness::message::Message;
use std::collections::BTreeSet;

const NO_AUTH: i32 = -102;

#[test]
fn a_stat_is_as_zookeeper_writes_it() {
    let mut world = World::new();
    for part in [
        world.create("/a", Persistent),
        world.create("/a/b", Ephemeral),
        world.create("/a/c", Persistent),
        world.set("/a", 0, 7),
        world.delete("/a/c", 0),
    ] {
        assert_eq!(world.write(&[part]), Ran);
    }
    let times = Message::new().i64(3).i64(6).i64(1003).i64(1006);
    let stat = times.i32(1).i32(3).i32(0).i64(0).i32(107).i32(1).i64(7);
    let a = world.state("/a").unwrap();
    assert_eq!((&a.stat[..], a.value), (&stat[..], [7; 16]));
    assert_eq!(a.listing, world.keys.listing_of([world.id("/a/b")]));
    assert_eq!(
        world.state("/a/b").unwrap().stat[44..52],
        SESSION.to_be_bytes()
    );
    assert_eq!(world.state("/").unwrap().descendants, 3);
}

#[test]
fn only_the_models_own_outcome_or_a_refusal_is_vouched_for() {
    let mut world = World::new();
    let tree = [
        world.create("/a", Persistent),
        world.create("/a/e", Ephemeral),
    ];
    assert_eq!(world.write(&tree), Ran);
    let before = (world.state("/"), world.state("/a"), world.state("/a/e"));
    let codes = [
        NO_NODE,
        BAD_VERSION,
        NO_CHILDREN_FOR_EPHEMERALS,
        NODE_EXISTS,
        NOT_EMPTY,
    ];
    for (part, truth) in [
        (world.create("/a", Persistent), NODE_EXISTS),
        (world.create("/", Persistent), NODE_EXISTS),
        (world.create("/x/y", Persistent), NO_NODE),
        (
            world.create("/a/e/f", Persistent),
            NO_CHILDREN_FOR_EPHEMERALS,
        ),
        (world.set("/a", 1, 9), BAD_VERSION),
        (world.set("/x", -1, 9), NO_NODE),
        (world.delete("/a", 0), NOT_EMPTY),
        (world.delete("/a", 1), BAD_VERSION),
        (
            Part::Check {
                node: world.id("/a"),
                version: 4,
            },
            BAD_VERSION,
        ),
        (world.delete("/a/e", 0), NO_AUTH),
    ] {
        for code in codes
            .into_iter()
            .chain([NO_AUTH, 1])
            .chain((truth != NO_AUTH).then_some(0))
        {
            let (txn, alarms) = (world.claim(&[part], code, 0), world.alarms);
            let honest = code == truth || code == NO_AUTH;
            assert_eq!(
                world.run(txn).verdict,
                if honest { Ran } else { Lie },
                "{part:?} {code}"
            );
            assert_eq!(world.alarms - alarms, usize::from(!honest));
        }
    }
    assert_eq!(
        (world.state("/"), world.state("/a"), world.state("/a/e")),
        before
    );
}

#[test]
fn a_failed_multi_must_fail_at_the_right_part() {
    let mut world = World::new();
    let parts = [
        world.create("/a", Persistent),
        world.set("/a", 5, 2),
        Part::Outside,
    ];
    for (code, index, verdict) in [
        (BAD_VERSION, 1, Ran),
        (BAD_VERSION, 0, Lie),
        (BAD_VERSION, 2, Lie),
        (NO_AUTH, 1, Ran),
        (NO_AUTH, 2, Lie),
        (NO_AUTH, -1, Lie),
        (NO_AUTH, 9, Lie),
    ] {
        let txn = world.claim(&parts, code, index);
        assert_eq!(world.run(txn).verdict, verdict, "{code} at {index}");
        assert_eq!(world.state("/a"), None);
    }
    assert_eq!(world.write(&[Part::Outside]), Ran);
    assert_eq!(world.write(&[Part::Bad]), Lie);
}

#[test]
fn a_sequence_number_is_the_parents_counter_under_a_true_stamp() {
    let mut world = World::new();
    let mut number = |number: i32, blob: u8, forged: bool| {
        let node = world.id(&format!("/n{number}"));
        let part = Part::Sequential {
            parent: world.id("/"),
            mode: Persistent,
            blob: [1; 16],
        };
        let mut txn = world.claim(&[part], 0, 0);
        if let Txn::Ticket { stamps, .. } = &mut txn {
            Stamp {
                blob: [blob; 16],
                number,
                node,
                data: data(2),
            }
            .write(&world.keys, stamps);
            stamps[20] ^= u8::from(forged);
        }
        world.run(txn).verdict
    };
    assert_eq!(number(1, 1, false), Lie);
    assert_eq!(number(0, 2, false), Lie);
    assert_eq!(number(0, 1, true), Lie);
    assert_eq!(number(0, 1, false), Ran);
    assert_eq!(number(0, 1, false), Lie);
    assert_eq!(number(1, 1, false), Ran);
}

#[test]
fn the_host_may_remove_only_an_empty_container() {
    let mut world = World::new();
    let tree = [
        world.create("/c", Reapable),
        world.create("/c/p", Persistent),
    ];
    world.write(&tree);
    for path in ["/c", "/c/p"] {
        world.run(Txn::Reap(path.into()));
        assert!(world.state(path).is_some());
    }
    world.write(&[world.delete("/c/p", -1)]);
    world.run(Txn::Reap("/zookeeper/other".into()));
    world.run(Txn::Reap("/c".into()));
    assert_eq!((world.state("/c"), world.alarms), (None, 2));
}

#[test]
fn an_event_is_vouched_for_at_its_own_height_and_as_often_as_it_happened() {
    let mut world = World::new();
    let count =
        |world: &World, kind, path: &str| match world.ask(Query::Event(kind, path.into())).facts {
            Facts::Event { count, .. } => count,
            facts => panic!("{facts:?}"),
        };
    let parts = [
        world.create("/a", Ephemeral),
        world.set("/a", -1, 2),
        world.set("/a", -1, 3),
    ];
    world.write(&parts);
    assert_eq!(
        [1, 2, 3, 4].map(|kind| count(&world, kind, "/a")),
        [1, 0, 2, 0]
    );
    assert_eq!(count(&world, event::CHILDREN_CHANGED, "/"), 1);
    let refused = world.claim(
        &[world.set("/a", -1, 4), world.delete("/x", -1)],
        NO_NODE,
        1,
    );
    world.run(refused);
    assert_eq!(count(&world, event::DATA_CHANGED, "/a"), 0);
    world.run(Txn::Death(SESSION));
    assert_eq!(count(&world, event::DELETED, "/a"), 1);
}

/// The tree's counts and sums are kept by steps and undone by steps. A set of paths needs neither.
#[test]
fn random_multis_agree_with_a_set_of_paths() {
    let paths = ["/a", "/b", "/a/a", "/a/b", "/a/a/a", "/b/a"];
    let parent = |path: &str| path[..path.rfind('/').unwrap()].to_owned();
    let (mut world, mut rng) = (World::new(), StdRng::seed_from_u64(17));
    let (mut tree, mut failures) = (BTreeSet::<&str>::new(), 0);
    for _ in 0..2000 {
        let (mut draft, mut parts, mut code) = (tree.clone(), Vec::new(), 0);
        while code == 0 && (parts.is_empty() || rng.random_bool(0.7)) {
            let path = paths[rng.random_range(0..paths.len())];
            if draft.remove(path) {
                parts.push(world.delete(path, -1));
                code = if draft.iter().any(|other| parent(other) == path) {
                    NOT_EMPTY
                } else {
                    0
                };
            } else {
                parts.push(world.create(path, Persistent));
                code = if path.len() == 2 || draft.contains(&*parent(path)) {
                    0
                } else {
                    NO_NODE
                };
                draft.insert(path);
            }
        }
        let before = paths.map(|path| world.state(path));
        let txn = world.claim(
            &parts,
            code,
            if code == 0 { 0 } else { parts.len() as i32 - 1 },
        );
        assert_eq!(world.run(txn).verdict, Ran);
        if code != 0 {
            assert_eq!(paths.map(|path| world.state(path)), before);
            failures += 1;
            continue;
        }
        tree = draft;
        for path in paths {
            let children = tree.iter().filter(|other| parent(other) == path);
            let listing = world.keys.listing_of(children.map(|child| world.id(child)));
            let below = tree
                .iter()
                .filter(|other| other.starts_with(&format!("{path}/")))
                .count();
            let state = world
                .state(path)
                .map(|state| (state.listing, state.descendants));
            assert_eq!(
                state,
                tree.contains(path).then_some((listing, below as i32))
            );
        }
    }
    assert!((200..1800).contains(&failures));
}
