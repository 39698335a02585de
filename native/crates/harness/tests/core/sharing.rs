//! Clients of one enclave: none can fill its heap, and one that holds little is never ended.

use securekeeper_core::jute::Reader;
use securekeeper_core::op;
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, Link, NOW, Owner};

/// What clients may make an enclave take, beside its name caches and the policy's tables.
const HEAP: isize = 92 << 20;

struct Crowd {
    owner: Owner,
    host: Host,
    quiet: Link,
}

impl Crowd {
    fn new() -> Self {
        let mut owner = Owner::new(1);
        owner.rules.padding = vec![("/padded".into(), 1 << 20)];
        let host = Host::of(&owner);
        // Searching this much output would take most of the time.
        host.watches_for_leaks.set(false);
        let quiet = Link::connect(&host, &owner, "quiet");
        Self { owner, host, quiet }
    }

    fn join(&self, name: &str) -> Link {
        Link::connect(&self.host, &self.owner, name)
    }

    /// Connections of one client, each with most of a request sent.
    fn hoarders(&self, count: usize) -> Vec<Link> {
        let hoard = |_| {
            let mut link = self.join("hoarder");
            link.send(&Message::new().i32(1_000_000).raw(vec![0; 900_000]));
            link
        };
        (0..count).map(hoard).collect()
    }

    /// Its value is larger than what any hoarder's connection holds.
    fn assert_the_quiet_client_is_served(&mut self) {
        let data = vec![7; 1_000_000];
        let sent = self.quiet.ask(&set("/a", &data, -1));
        self.quiet.answer(&reply_to(&sent, -101));
        let reply = self.quiet.exchange(&get("/a"), &value(&data_of(&sent), 0));
        assert!(reply == Reply::ok(&value(&data, 0)));
        assert!(self.host.heap.get().peak < HEAP, "{:?}", self.host.heap);
    }
}

fn multi(opcode: i32, part: &[u8], count: usize) -> Message {
    (0..count)
        .fold(request(opcode), |multi, _| multi.with(part))
        .done()
}

fn ended_for_the_heap(links: &mut [Link]) -> usize {
    links.iter_mut().for_each(|link| link.pump(&[], &[]));
    let reasons = links.iter().filter_map(|link| link.ended.as_ref());
    reasons
        .inspect(|reason| assert!(reason.contains("holds the most"), "{reason}"))
        .count()
}

#[test]
fn unfinished_requests_end_only_their_sender() {
    let mut crowd = Crowd::new();
    let mut hoarders = crowd.hoarders(120);
    crowd.assert_the_quiet_client_is_served();
    assert!((70..80).contains(&ended_for_the_heap(&mut hoarders)));
}

#[test]
fn pending_multis_count_by_what_they_take_of_the_heap() {
    let mut crowd = Crowd::new();
    let tiny_parts = Message::new().bytes(&*multi(22, &get("/"), 69_000));
    let mut hoarders = [(); 10].map(|()| crowd.join("hoarder"));
    hoarders.iter_mut().for_each(|link| link.send(&tiny_parts));
    crowd.assert_the_quiet_client_is_served();
    assert!(ended_for_the_heap(&mut hoarders) > 0);
}

#[test]
fn the_largest_frames_fit_beside_a_full_budget_and_larger_ones_are_refused() {
    let mut crowd = Crowd::new();
    let _hoarders = crowd.hoarders(48);
    let mut link = crowd.join("large");
    let deep = vec!["/a".repeat(1024); 500];
    for too_long in [
        multi(14, &set("/padded", "", -1), 25),
        multi(22, &get(&deep[0]), 500),
        request(101).i64(0).list(&deep).i32(0).i32(0),
    ] {
        assert_eq!(link.exchange(&too_long, &[]), Reply::failed(-8));
    }
    let stored = stored_data(&crowd.owner.keys(), "/a", &"x".repeat(1_040_000));
    let parts = |count| {
        let part = Message::new().part(4, 0).raw(&*value(&stored, 0));
        Message::new().raw(part.repeat(count)).done()
    };
    let reply = link.exchange(&multi(22, &get("/a"), 8), &parts(8));
    assert!(reply.unwrap().body.len() > 8_000_000);
    assert!(
        link.exchange(&multi(22, &get("/a"), 9), &parts(9))
            .is_none()
    );
    link.assert_ended("8 times in a shared enclave");
    crowd.assert_the_quiet_client_is_served();
}

#[test]
fn idle_sessions_count_for_what_they_take_and_all_4096_fit() {
    let mut crowd = Crowd::new();
    let before = crowd.host.heap.get().now;
    let _idle: Vec<_> = (0..50).map(|_| crowd.join("idle")).collect();
    let each = (crowd.host.heap.get().now - before) / 50;
    assert!(4096 * each < 32 << 20, "{each} bytes");
    let open = Message::new().i64(NOW).i32(Link::MAX_FRAME).i32(0);
    let ids: Vec<_> = (51..4096)
        .map(|_| crowd.host.call(op::OPEN, &open).unwrap())
        .collect();
    crowd.assert_the_quiet_client_is_served();
    for id in ids {
        let pump = Message::new().raw(id).i32(0).i64(NOW).bytes("");
        assert_eq!(crowd.host.call(op::PUMP, &pump).unwrap(), [0; 12]);
    }
}

/// One call for these sessions, each with the bytes that ZooKeeper has for it. Gives the outputs.
fn pump_many(host: &Host, parts: &[(i32, Message)]) -> Vec<Vec<u8>> {
    let add = |input: Message, (session, frame): &(i32, Message)| {
        let part = Message::new().i32(*session).i32(0).i64(NOW).bytes([]);
        input.bytes(&*part.bytes(&**frame))
    };
    let input = parts.iter().fold(Message::new(), add);
    let output = host.call(op::PUMP_MANY, &input).unwrap();
    let outputs = Reader::new(&output).until_end(Reader::bytes).unwrap();
    outputs.into_iter().map(Vec::from).collect()
}

#[test]
fn one_call_serves_each_session_under_its_own_key_and_stops_when_it_has_enough() {
    let owner = Owner::new(1);
    let host = Host::of(&owner);
    let mut links = ["a", "b", "c"].map(|name| Link::connect(&host, &owner, name));
    let values = ["a", "b", "c"].map(|letter| letter.repeat(30_000));
    let mut parts = Vec::new();
    for (link, data) in links.iter_mut().zip(&values) {
        let stored = stored_data(&owner.keys(), "/n", data);
        let reply = reply_to(&link.ask(&get("/n")), 0).raw(&*value(&stored, 0));
        parts.push((link.session, reply));
    }
    let mut outputs = pump_many(&host, &parts);
    assert_eq!(outputs.len(), 2);
    outputs.extend(pump_many(&host, &parts[2..]));
    for ((link, data), output) in links.iter_mut().zip(&values).zip(outputs) {
        link.take_output(&output);
        let reply = link.take_replies().pop().map(Reply::from);
        assert!(reply == Reply::ok(&value(data.as_bytes(), 0)));
    }
}
