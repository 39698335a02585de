//! The tree that a ledger starts from is a host's word, so the owner is shown what could hurt later.

use securekeeper_core::Fault;
use securekeeper_core::jute::Reader;
use securekeeper_core::ledger::Founding;
use securekeeper_harness::Owner;
use securekeeper_harness::ledger::{LedgerHost, planted};

const REAPABLE: i32 = 2;

fn node(path: &str, counter: i32, mode: i32) -> Vec<u8> {
    let mut node = planted(path, 0);
    let fields = [counter, mode].map(i32::to_be_bytes);
    node[4 + path.len() + 5 * 8 + 4..][..8].copy_from_slice(fields.as_flattened());
    node
}

fn paused() -> Owner {
    let mut owner = Owner::new(1);
    owner.ledger = Some(Founding::default());
    owner
}

/// How many notable nodes the statement counts, and the paths that it lists.
fn notable(ledger: &LedgerHost) -> (i64, Vec<String>) {
    let signed = ledger.statement().signed;
    let input = &mut Reader::new(&signed[164..signed.len() - 32]);
    let count = input.i64().unwrap();
    let paths = input.until_end(|input| input.take(5).and_then(|_| input.string()));
    (
        count,
        paths.unwrap().into_iter().map(String::from).collect(),
    )
}

#[test]
fn no_node_has_more_children_than_it_ever_created() {
    let ledger = LedgerHost::begin(&paused());
    let fresh = [node("/", 1, 0), node("/zookeeper", 0, 0), node("/a", 1, 0)];
    ledger.plant(0, false, &[], &fresh).unwrap();
    ledger.plant(0, false, &[], &[node("/a/1", 0, 0)]).unwrap();
    for path in ["/b", "/a/2", "/a/1/x"] {
        let refused = ledger.plant(0, false, &[], &[node(path, 0, 0)]);
        assert_eq!(refused, Err(Fault::Malformed), "{path}");
    }
}

#[test]
fn the_statement_names_reapable_nodes_and_odd_counters_and_no_copy_hides_them() {
    let owner = paused();
    let [ledger, copy] = [(); 2].map(|()| LedgerHost::begin(&owner));
    let nodes = [
        node("/", 4, 0),
        node("/plain", 1000, 0),
        node("/box", 0, REAPABLE),
        node("/frozen", i32::MAX, 0),
        node("/wrapped", -5, 0),
    ];
    ledger.plant(0, true, &[], &nodes).unwrap();
    let listed = ["/box", "/frozen", "/wrapped"].map(String::from);
    assert_eq!(notable(&ledger), (3, listed.into()));
    assert_eq!(copy.import(&ledger.export()), Ok(true));
    assert_eq!(notable(&copy), (3, vec![]));
}

#[test]
fn the_list_is_cut_to_fit_a_report_and_the_count_is_not() {
    let ledger = LedgerHost::begin(&paused());
    let boxes = (0..10_000).map(|n| node(&format!("/{n:044}"), 0, REAPABLE));
    let nodes = Vec::from_iter([node("/", 10_000, 0)].into_iter().chain(boxes));
    ledger.plant(0, true, &[], &nodes).unwrap();
    let (count, listed) = notable(&ledger);
    assert_eq!((count, listed.len()), (10_000, (48 << 10) / (9 + 45)));
}
