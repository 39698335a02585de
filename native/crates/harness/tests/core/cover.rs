//! What a host can tell about a covered read from all that it sees.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use securekeeper_core::jute::Reader;
use securekeeper_harness::message::*;
use securekeeper_harness::zookeeper::{Client, ZooKeeper};
use securekeeper_harness::{Host, Link, Notice, Owner, Rules, contains};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;

const SECRETS: usize = 256;

fn path(number: usize) -> String {
    format!("/secrets/{}{number}", "n".repeat(number % 20))
}

fn owner(size: i32) -> Owner {
    let mut owner = Owner::new(1);
    owner.rules = Rules::granting("admin", &[("/", true)]);
    owner.rules.grants.push(("narrow".into(), path(0), false));
    owner.rules.padding = vec![("/secrets".into(), 1024)];
    owner
        .rules
        .cover
        .extend((size > 0).then(|| ("/secrets".into(), size)));
    owner
}

/// A few values need a second block, so that groups hold more than one stored size.
fn value_of(number: usize) -> String {
    format!("secret {number};").repeat(if number.is_multiple_of(9) {
        120
    } else {
        1 + number % 50
    })
}

fn replica(size: i32) -> (ZooKeeper, Client) {
    let mut zk = ZooKeeper::new(owner(size));
    let mut admin = zk.connect("admin");
    zk.call(&mut admin, &create("/secrets", "", 0));
    for number in 0..SECRETS {
        let reply = zk.call(&mut admin, &create(&path(number), value_of(number), 0));
        assert_eq!(reply.unwrap().error, 0);
    }
    (zk, admin)
}

/// Requests without their xids, which only count up; the lengths of the client's records; notices.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct View(Vec<Vec<u8>>, Vec<usize>, Vec<Notice>);

/// What the host sees of one request, and all that the client gets.
fn observe(zk: &mut ZooKeeper, client: &mut Client, request: &[u8]) -> (View, Vec<Reply>) {
    client.link.carried.clear();
    client.link.notices.clear();
    client.link.send(&Message::new().bytes(request));
    let mut requests = Vec::new();
    while !client.link.to_server.is_empty() {
        for request in client.link.take_requests() {
            let served = zk.serve(client, &request);
            client.deliver(&served);
            requests.push(request[4..].to_vec());
        }
    }
    let link = &mut client.link;
    let replies = link.take_replies().into_iter().map(Reply::from).collect();
    (
        View(requests, link.take_records(), link.notices.clone()),
        replies,
    )
}

/// The secrets whose stored names are in the last fetch.
fn group_in(zk: &ZooKeeper, view: &View) -> BTreeSet<usize> {
    let fetch = view
        .0
        .iter()
        .rfind(|request| request[..4] == 22_i32.to_be_bytes());
    let keys = zk.owner.keys();
    let named = |number: &usize| contains(fetch.unwrap(), stored_name(&keys, &path(*number)));
    (0..SECRETS).filter(named).collect()
}

/// Two members of secret 0's group, and a name that would be in it.
fn neighbours(zk: &mut ZooKeeper, client: &mut Client) -> [String; 3] {
    observe(zk, client, &get(&path(0)));
    let (view, _) = observe(zk, client, &get(&path(0)));
    let other = group_in(zk, &view)
        .into_iter()
        .find(|number| number % 9 != 0);
    let mut absent = (SECRETS..).map(path);
    let absent = absent.find(|path| observe(zk, client, &get(path)).0.0 == view.0);
    [path(0), path(other.unwrap()), absent.unwrap()]
}

/// How many reads a host gets right if it names, for each clue, the node that it most often meant.
fn best_guess<T: Hash + Eq>(reads: impl Iterator<Item = (T, usize)>) -> usize {
    let mut counts = HashMap::new();
    reads.for_each(|(clue, node)| counts.entry(clue).or_insert([0; SECRETS])[node] += 1);
    counts
        .values()
        .map(|nodes| nodes.iter().max().unwrap())
        .sum()
}

fn skewed_reads(zk: &mut ZooKeeper, client: &mut Client) -> Vec<(View, usize)> {
    let mut random = StdRng::seed_from_u64(1);
    observe(zk, client, &get("/secrets/first"));
    let read = |_| {
        // About Zipf's law: each doubling of the rank takes the same share of the reads.
        let number = (SECRETS as f64 + 1.0).powf(random.random()) as usize - 1;
        let (view, replies) = observe(zk, client, &get(&path(number)));
        let data = Reader::new(&replies[0].body).bytes().unwrap();
        assert_eq!((replies.len(), data), (1, value_of(number).as_bytes()));
        (view, number)
    };
    (0..10_000).map(read).collect()
}

#[test]
fn the_best_guess_is_always_right_without_cover_and_no_better_than_the_group_with_it() {
    let (mut zk, mut client) = replica(0);
    assert_eq!(
        best_guess(skewed_reads(&mut zk, &mut client).into_iter()),
        10_000
    );

    let (mut zk, mut client) = replica(16);
    let reads = skewed_reads(&mut zk, &mut client);
    let views: HashSet<_> = reads.iter().map(|(view, _)| view).collect();
    let groups: Vec<_> = views.iter().map(|view| group_in(&zk, view)).collect();
    // One view for each group, and each secret in one group, so no two reads narrow it down.
    let mut members: Vec<_> = groups.iter().flatten().copied().collect();
    members.sort_unstable();
    assert_eq!(members, Vec::from_iter(0..SECRETS));
    assert!(groups.iter().all(|group| (11..=40).contains(&group.len())));

    let group_of = |node: usize| groups.iter().position(|group| group.contains(&node));
    let by_group = best_guess(reads.iter().map(|&(_, node)| (group_of(node), node)));
    println!("{} groups, {by_group} of 10,000 guessed", groups.len());
    assert_eq!(best_guess(reads.into_iter()), by_group);
    assert!(by_group < 5_000);
}

#[test]
fn every_call_looks_the_same_for_each_member_and_for_a_node_that_is_absent() {
    let (mut zk, mut client) = replica(16);
    let paths = neighbours(&mut zk, &mut client);
    let calls: [fn(&str) -> Message; 12] = [
        get,
        exists,
        |path| watching(4, path),
        |path| watching(3, path),
        |path| request(22).with(&get(path)).with(&children("/")).done(),
        |path| request(106).bytes(path).i32(0),
        |path| request(106).bytes(path).i32(1),
        |path| request(18).bytes(path).i32(3),
        |path| set_watches(0, 0, path),
        |path| set_watches(0, 1 << 40, path),
        |path| set_watches(1, 0, path),
        |path| set_watches(3, 0, path),
    ];
    for (number, call) in calls.iter().enumerate() {
        let views = paths.each_ref().map(|path| {
            let mut fresh = zk.connect("admin");
            observe(&mut zk, &mut fresh, &call(path)).0
        });
        assert!(views.iter().all(|view| *view == views[0]), "call {number}");
    }
    assert_eq!(
        observe(&mut zk, &mut client, &get(&paths[2])).1[0].error,
        -101
    );
}

#[test]
fn an_event_makes_the_same_records_whoever_watches_and_reaches_its_watcher_once() {
    let (mut zk, mut admin) = replica(16);
    let paths = neighbours(&mut zk, &mut admin);
    let mut watchers = paths.each_ref().map(|path| {
        let mut watcher = zk.connect("admin");
        observe(&mut zk, &mut watcher, &watching(3, path));
        watcher
    });
    for (kind, changed, write, watcher) in [
        (3, 1, set(&paths[1], "", -1), Some(1)),
        (3, 1, set(&paths[1], "", -1), None),
        (1, 2, create(&paths[2], "", 0), Some(2)),
        (2, 0, delete(&paths[0], -1), Some(0)),
    ] {
        zk.call(&mut admin, &write);
        for (number, client) in watchers.iter_mut().enumerate() {
            let reply = client
                .receive(&zk.event(client, kind, &paths[changed]))
                .unwrap();
            let event = Message::new().i32(kind).i32(3).bytes(&paths[changed]);
            let expected = if watcher == Some(number) {
                (-1, &*event)
            } else {
                (-2, &[][..])
            };
            assert_eq!((reply.xid, &*reply.body), expected);
            assert_eq!(client.link.take_records(), [256 + 17]);
        }
    }
}

#[test]
fn a_spoilt_member_shows_the_host_nothing_and_fails_its_own_read_alone() {
    let (mut zk, mut client) = replica(16);
    let paths = neighbours(&mut zk, &mut client);
    zk.node(&paths[1]).data[100] ^= 1;
    let seen = paths
        .each_ref()
        .map(|path| observe(&mut zk, &mut client, &get(path)));
    assert_eq!(
        seen.each_ref().map(|(_, replies)| replies[0].error),
        [0, DATA_INCONSISTENCY, -101]
    );
    assert!(seen.iter().all(|(view, _)| *view == seen[0].0));
    assert!(seen[0].0.2.contains(&Notice::Damaged(zk.stored(&paths[1]))));
}

#[test]
fn a_client_gets_its_own_node_and_none_of_those_that_its_policy_forbids() {
    let (mut zk, mut admin) = replica(16);
    let paths = neighbours(&mut zk, &mut admin);
    let mut narrow = zk.connect("narrow");
    let (view, replies) = observe(&mut zk, &mut narrow, &watching(4, &paths[0]));
    assert!(group_in(&zk, &view).len() > 10);
    let body = &mut Reader::new(&replies[0].body);
    assert_eq!(
        (body.bytes().unwrap(), body.rest().len()),
        (value_of(0).as_bytes(), 68)
    );
    assert_eq!(
        observe(&mut zk, &mut narrow, &get(&paths[1])).1[0].error,
        NO_AUTH
    );

    observe(&mut zk, &mut narrow, &request(106).bytes("/secrets").i32(1));
    zk.call(&mut admin, &set(&paths[1], "", -1));
    let reply = narrow.receive(&zk.event(&narrow, 3, &paths[1])).unwrap();
    assert_eq!((reply.xid, reply.body), (-2, Vec::new()));
}

#[test]
fn a_child_that_came_since_the_listing_is_found_and_no_later_request_overtakes_its_read() {
    let (mut zk, mut client) = replica(16);
    let [_, _, newcomer] = neighbours(&mut zk, &mut client);
    zk.call(&mut client, &create(&newcomer, "new", 0));
    let both = Message::new()
        .bytes(&*get(&newcomer))
        .bytes(&*delete(&newcomer, -1));
    client.link.send(&both);
    zk.settle(&mut client);
    let replies: Vec<_> = client
        .link
        .take_replies()
        .into_iter()
        .map(Reply::from)
        .collect();
    assert_eq!(Reader::new(&replies[0].body).bytes(), Ok(&b"new"[..]));
    assert_eq!(replies[1].error, 0);
}

#[test]
fn the_ledger_catches_a_member_that_is_left_out_of_the_listing() {
    let (mut zk, _) = replica(16);
    let hidden = zk.stored(&path(0));
    zk.tree.0.remove(&hidden);
    let mut client = zk.connect("admin");
    let (_, replies) = observe(&mut zk, &mut client, &get(&path(0)));
    assert_eq!(replies[0].error, DATA_INCONSISTENCY);
}

/// Answers a fetch as a host with no ledger may: this listing, and no member.
fn answer_with(link: &mut Link, fetch: &[u8], pzxid: i64, listing: &[String]) {
    let (mut reply, input) = (reply_to(fetch, 0), &mut Reader::new(&fetch[8..]));
    let mut first = true;
    while let (opcode, false, _) = (input.i32().unwrap(), input.bool().unwrap(), input.i32()) {
        let _ = (input.bytes(), input.bool());
        reply = match (opcode, std::mem::take(&mut first)) {
            (4, true) => reply.part(4, 0).bytes("").raw([0; 60]).i64(pzxid),
            (8, _) => reply.part(8, 0).list(listing),
            _ => reply.part(-1, -101).i32(-101),
        };
    }
    link.answer(&reply.done());
}

#[test]
fn repeated_and_invented_names_make_no_group_smaller() {
    let owner = owner(16);
    let (keys, mut link) = (
        owner.keys(),
        Link::connect(&Host::of(&owner), &owner, "admin"),
    );
    let genuine: Vec<_> = (0..20).map(|it| stored_name(&keys, &path(it))).collect();
    let invented = (0..500).map(|it| stored_name(&Owner::new(2).keys(), &path(it)));
    let listing: Vec<_> = genuine
        .iter()
        .cycle()
        .take(500)
        .cloned()
        .chain(invented)
        .collect();
    let first = link.ask(&get(&path(0)));
    answer_with(&mut link, &first, 1, &listing);
    let second = link.take_requests().remove(0);
    assert!(genuine.iter().all(|name| contains(&second, name)));
}

#[test]
fn a_group_that_never_stands_still_ends_in_a_timeout() {
    let owner = owner(16);
    let (keys, mut link) = (
        owner.keys(),
        Link::connect(&Host::of(&owner), &owner, "admin"),
    );
    link.send(&Message::new().bytes(&*get(&path(0))));
    let mut tries = 0;
    while let Some(fetch) = link.take_requests().pop() {
        tries += 1;
        answer_with(
            &mut link,
            &fetch,
            tries as i64,
            &[stored_name(&keys, &path(tries))],
        );
    }
    assert_eq!(
        (tries, link.take_replies().pop().map(Reply::from)),
        (33, Reply::failed(-7))
    );
}

#[test]
fn a_connection_ends_when_the_cover_rules_change_and_not_with_each_bundle() {
    for (before, after) in [(0, 16), (16, 0), (16, 4)] {
        let mut owner = owner(before);
        let host = Host::of(&owner);
        let mut link = Link::connect(&host, &owner, "admin");
        host.update(&owner);
        link.pump(&[], &[]);
        assert_eq!(link.ended, None);
        owner.rules = self::owner(after).rules;
        host.update(&owner);
        link.pump(&[], &[]);
        link.assert_ended("cover rules have changed");
    }
}

#[test]
fn no_changed_reply_gives_the_client_another_members_value() {
    let owner = owner(16);
    let (keys, host) = (owner.keys(), Host::of(&owner));
    let names = [0, 1, 2].map(|it| stored_name(&keys, &path(it)));
    let mut random = StdRng::seed_from_u64(2);
    let mut right = 0;
    for _ in 0..300 {
        let mut link = Link::connect(&host, &owner, "narrow");
        let first = link.ask(&get(&path(0)));
        answer_with(&mut link, &first, 1, &names);
        let fetch = link.take_requests().remove(0);
        let parent = reply_to(&fetch, 0).part(4, 0).bytes("").raw([0; 60]).i64(1);
        let member = |reply: Message, _| {
            let number = random.random_range(0..3);
            let stored = stored_data(&keys, &path(number), &value_of(number));
            reply.part(4, 0).raw(&*value(&stored, 0))
        };
        let mut reply = (0..3).fold(parent, member).done().to_vec();
        if random.random() {
            let at = random.random_range(0..reply.len());
            reply[at] ^= 1 << random.random_range(0..8);
        }
        link.answer(&reply);
        assert!((1..3).all(|other| !contains(&link.to_client, value_of(other))));
        right += usize::from(contains(&link.to_client, value_of(0)));
    }
    assert!(right > 30, "{right}");
}

#[test]
fn a_request_that_would_take_much_of_the_heap_is_refused_at_once() {
    let owner = owner(16);
    let host = Host::of(&owner);
    let mut link = Link::connect(&host, &owner, "narrow");
    let denied = (0..1024).fold(request(22), |multi, _| multi.with(&get("/")));
    let sent = link.exchange(&denied.with(&get(&path(0))).done(), &[]);
    assert_eq!(sent, Reply::failed(-8));

    let watches = request(101)
        .i64(0)
        .list(&vec![path(0); 17_000])
        .i32(0)
        .i32(0);
    link.send(&Message::new().bytes(&*watches));
    link.assert_ended("over 16,384 watches");
}

#[test]
fn a_failed_recheck_invents_no_event_whichever_member_failed() {
    let owner = owner(16);
    let (keys, host) = (owner.keys(), Host::of(&owner));
    let names = [0, 1].map(|it| stored_name(&keys, &path(it)));
    for wanted in 0..3 {
        let mut link = Link::connect(&host, &owner, "admin");
        link.send(&Message::new().bytes(&*set_watches(0, 0, &path(wanted))));
        let [subscribe, first] = link.take_requests().try_into().unwrap();
        link.answer(&reply_to(&subscribe, 0).i32(0));
        answer_with(&mut link, &first, 1, &names);
        let fetch = link.take_requests().remove(0);
        let parent = reply_to(&fetch, 0).part(4, 0).bytes("").raw([0; 60]).i64(1);
        link.answer(&parent.part(-1, -101).i32(-101).part(-1, -1).i32(-1).done());
        link.assert_ended("could not be set again");
    }
}

#[test]
fn a_recursive_watch_on_the_root_fires_and_one_on_the_empty_path_does_not() {
    let (mut zk, mut admin) = replica(16);
    for (above, xid) in [("/", -1), ("", -2)] {
        let mut client = zk.connect("admin");
        observe(&mut zk, &mut client, &request(106).bytes(above).i32(1));
        observe(&mut zk, &mut client, &watching(3, &path(0)));
        zk.call(&mut admin, &set(&path(1), "", -1));
        let reply = client.receive(&zk.event(&client, 3, &path(1)));
        assert_eq!(reply.unwrap().xid, xid);
    }
}

#[test]
fn the_reply_to_a_sync_does_not_show_the_length_of_its_path() {
    let (mut zk, mut client) = replica(16);
    let [short, long] = [path(0), path(19)].map(|path| {
        let (view, replies) = observe(&mut zk, &mut client, &request(9).bytes(&path));
        assert_eq!(replies[0].body, *Message::new().bytes(&path));
        view.1
    });
    assert_eq!(short, long);
}

#[test]
fn a_stat_has_the_true_length_of_a_padded_value_with_cover_and_without() {
    for size in [0, 16] {
        let (mut zk, mut client) = replica(size);
        let queued = zk.call(&mut client, &create("/secrets/n-", "queued", 2));
        let queued = Reader::new(&queued.as_ref().unwrap().body)
            .string()
            .unwrap();
        let lengths = (0..10).map(|number| (path(number), value_of(number).len()));
        for (path, length) in lengths.chain([(queued.into(), 6)]) {
            for call in [exists(&path), watching(12, &path), request(6).bytes(&path)] {
                let body = &observe(&mut zk, &mut client, &call).1[0].body;
                assert_eq!(body[body.len() - 16..][..4], (length as u32).to_be_bytes());
            }
        }
    }
}
