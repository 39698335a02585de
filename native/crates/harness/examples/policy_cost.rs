//! Benchmarks one policy decision with 10 rules and with 1,000, in interleaved rounds. Then a
//! fresh enclave's first client, under the rules of one client and under those of 49,000.

use securekeeper_core::op;
use securekeeper_core::policy::Policy;
use securekeeper_harness::message::plain;
use securekeeper_harness::{Host, Link, Owner, Rules, SealedFile};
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

/// Milliseconds to load the keys and serve a connect request, the client's TLS included, and the
/// most heap that the enclave takes.
fn first_client(clients: usize) -> (f64, isize) {
    let mut owner = Owner::new(1);
    owner.rules.restricted = true;
    owner.rules.grants = (0..clients)
        .map(|n| (format!("client{n}"), format!("/apps/{n}"), true))
        .collect();
    let file = SealedFile::parse(&Host::seal(&owner));
    let identity = owner.client_cas[0].issue("client0");
    let mut peak = 0;
    let times = (0..ROUNDS).map(|_| {
        let host = Host::blank();
        host.file.replace(file.clone());
        let start = Instant::now();
        host.call(op::LOAD, &file.head).unwrap();
        let _link = Link::connect_as(&host, &owner, &identity);
        peak = host.heap.get().peak;
        start.elapsed().as_secs_f64() * 1000.0
    });
    (median(times.collect()), peak)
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
    for clients in [1, 49_000] {
        let (time, heap) = first_client(clients);
        println!("rules of {clients} clients: {time:.1} ms, {heap} bytes of heap");
    }
}
