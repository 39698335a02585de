//! The policy's decisions against a model that scans every rule.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use securekeeper_core::policy::{Access, Policy};
use securekeeper_harness::Rules;
use securekeeper_harness::message::plain;
use std::collections::BTreeSet;

type Path = Vec<&'static str>;

fn granted(grants: &[(Path, bool)], path: &[&str]) -> Access {
    let level =
        |(grant, write): &(Path, bool)| match (path.starts_with(grant), grant.starts_with(path)) {
            (true, _) if *write => Access::Write,
            (true, _) => Access::Read,
            (_, true) => Access::See,
            _ => Access::None,
        };
    grants.iter().map(level).max().unwrap_or(Access::None)
}

fn model(grants: &[(Path, bool)], path: &[&str]) -> Access {
    match path {
        ["zookeeper", "quota", referred @ ..] => {
            model(grants, referred).min(granted(grants, path).max(Access::Read))
        }
        [] | ["zookeeper"] => granted(grants, path).max(Access::See),
        ["zookeeper", "config"] => granted(grants, path).max(Access::Read),
        _ => granted(grants, path),
    }
}

fn random_path(rng: &mut StdRng) -> Path {
    let pieces: [&[&str]; 7] = [
        &["a"],
        &["ab"],
        &["b"],
        &["zookeeper"],
        &["config"],
        &["quotas"],
        &["zookeeper", "quota"],
    ];
    (0..rng.random_range(0..4))
        .flat_map(|_| pieces.choose(rng).unwrap().to_vec())
        .collect()
}

#[test]
fn decisions_match_the_model() {
    let rng = &mut StdRng::seed_from_u64(8);
    let text = |path: &Path| format!("/{}", path.join("/"));
    let mut seen = BTreeSet::new();
    for _ in 0..2000 {
        let grants: Vec<_> = (0..rng.random_range(0..5))
            .map(|_| (random_path(rng), rng.random()))
            .collect();
        let mut rules = Rules::granting("bob", &[("/", true)]);
        rules.grants.extend(
            grants
                .iter()
                .map(|(path, write)| ("alice".into(), text(path), *write)),
        );
        let rights = Policy::parse(&rules.encode(&[1; 32]))
            .unwrap()
            .rights(&[[1; 32]], "CN=alice");
        for _ in 0..50 {
            let path = random_path(rng);
            let access = rights.access(&plain(&text(&path)));
            assert_eq!(access, model(&grants, &path), "{path:?} under {grants:?}");
            seen.insert(access);
        }
    }
    assert_eq!(seen.len(), 4);
}
