//! The fuzz targets on seeded input, which makes them the round trips' property tests too.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use securekeeper_harness::fuzz;

/// Runs `target` on inputs that are mostly tokens, small numbers and separators.
fn run(target: fn(&[u8]), rounds: usize) {
    let rng = &mut StdRng::seed_from_u64(7);
    for round in 0..rounds {
        // Short inputs are more often whole messages, or single edits.
        let longest = [5, 200][round % 2];
        let byte = |rng: &mut StdRng| match rng.random_range(0..10) {
            0..6 => rng.random_range(0xf0..=0xff),
            6 => fuzz::SEPARATOR,
            7 | 8 => rng.random_range(0..23),
            _ => rng.random(),
        };
        target(
            &(0..rng.random_range(0..longest))
                .map(|_| byte(rng))
                .collect::<Vec<_>>(),
        );
    }
}

#[test]
fn requests() {
    run(fuzz::requests, 300);
}

#[test]
fn streams() {
    run(fuzz::streams, 100);
}

#[test]
fn replies() {
    for choice in 0..13 {
        // Each genuine path, name and value: alone, before a Stat, and as a list of one.
        for token in 0xf0..0xf8 {
            fuzz::replies(&[choice, token]);
            fuzz::replies(&[choice, token, 0xf8]);
            fuzz::replies(&[choice, 0xfd, token]);
        }
    }
    run(fuzz::replies, 300);
}

#[test]
fn vouchers() {
    run(fuzz::vouchers, 60);
}

#[test]
fn cover() {
    let rng = &mut StdRng::seed_from_u64(7);
    for _ in 0..400 {
        // Mostly whole messages, since a session ends at the first that is malformed.
        let message = |rng: &mut StdRng| match rng.random_range(0..20) {
            0..4 => vec![rng.random_range(0..0x40)],
            4..7 => vec![rng.random_range(0x40..0x80)],
            7..15 => vec![0x80],
            15..18 => vec![rng.random_range(0x80..0x90)],
            _ => rng.random::<[u8; 4]>().into(),
        };
        let messages = [(); 40].map(|()| message(rng));
        fuzz::cover(&messages.join(&fuzz::SEPARATOR));
    }
}

#[test]
fn names() {
    let rng = &mut StdRng::seed_from_u64(7);
    let pieces = [
        "/",
        "/",
        "a",
        ".",
        "é",
        "世",
        "\u{80}",
        "sixteen-bytes-xx",
        &"/deep".repeat(30),
        "/zookeeper",
        "/quota",
        "/config",
        "/zookeeper_stats",
    ];
    for _ in 0..5_000 {
        let paths = [(); 4].map(|()| {
            let path: String = (0..rng.random_range(0..8))
                .map(|_| *pieces.choose(rng).unwrap())
                .collect();
            format!("/{path}").into_bytes()
        });
        fuzz::names(&paths.join(&fuzz::SEPARATOR));
    }
    run(fuzz::names, 1000);
}

#[test]
fn envelopes() {
    run(fuzz::envelopes, 5000);
}

#[test]
fn chains() {
    run(fuzz::chains, 200);
}

#[test]
fn bundles() {
    run(fuzz::bundles, 300);
}

#[test]
fn sealed_files() {
    run(fuzz::sealed_files, 300);
}
