//! Benchmarks one policy decision with 10 rules and with 1,000, in interleaved rounds.

use securekeeper_core::policy::Policy;
use securekeeper_harness::Rules;
use securekeeper_harness::message::plain;
use std::hint::black_box;
use std::time::Instant;

const DECISIONS: usize = 200_000;
const ROUNDS: usize = 21;

/// Nanoseconds for each decision, over paths that hit every rule and as many that miss.
fn round(rules: usize) -> f64 {
    let mut policy = Rules::granting("client", &[]);
    policy.grants = (0..rules)
        .map(|rule| ("client".into(), format!("/apps/{rule:04}"), true))
        .collect();
    let rights = Policy::parse(&policy.encode(&[0; 32]))
        .unwrap()
        .rights(&[[0; 32]], "CN=client");
    let paths: Vec<_> = (0..2000)
        .map(|i| plain(&format!("/apps/{:04}/config/key", i % (2 * rules))))
        .collect();
    let start = Instant::now();
    for path in paths.iter().cycle().take(DECISIONS) {
        black_box(rights.access(black_box(path)));
    }
    start.elapsed().as_nanos() as f64 / DECISIONS as f64
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() {
    let (few, many) = (0..ROUNDS).map(|_| (round(10), round(1000))).unzip();
    let (few, many) = (median(few), median(many));
    println!(
        "10 rules: {few:.0} ns, 1,000 rules: {many:.0} ns, ratio {:.2}",
        many / few
    );
}
