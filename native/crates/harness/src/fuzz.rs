//! The fuzz targets' bodies, which the tests also run on seeded input. Each panics on a finding.
//!
//! No fuzzer guesses a MAC, so a byte from 0xf0 up stands for a genuine token of a table, and
//! takes the input past the cryptography.

mod cover;
mod vouchers;

pub use cover::cover;
pub use vouchers::vouchers;

use crate::any_policy;
use crate::message::{self, Message, plain, stored_data, stored_name, stored_path};
use crate::{Host, Identity, Link, Notice, Owner, Rules, SECRET, SealedFile, contains};
use securekeeper_core::format::envelope::{self, Payload};
use securekeeper_core::format::{Keyset, NameCache, PlainPath};
use securekeeper_core::{Platform, op};
use securekeeper_software::SoftwarePlatform;
use std::cell::Cell;

struct Scene {
    owner: Owner,
    keys: Keyset,
    host: Host,
    client: Identity,
    /// Its chain has an intermediate with critical policies.
    outsider: Identity,
    sealed: Vec<u8>,
    /// What the head of the sealed file holds.
    state: Vec<u8>,
    /// The session of `requests`, and how many it has been sent.
    asking: Cell<Option<(Link, usize)>>,
}

thread_local! {
    static SCENE: Scene = {
        let mut owner = Owner::new(1);
        owner.rules = Rules::granting("fuzz", &[("/apps/open", true), ("/shared", false), ("/zookeeper/quota", true)]);
        owner.rules.padding = vec![("/apps/open/padded".into(), 64)];
        owner.revoked = vec![(1, vec![1]), (2, b"CN=gone".to_vec())];
        owner.open_schemes = vec!["custom"];
        let sealed = Host::seal(&owner);
        Scene {
            keys: owner.keys(),
            host: Host::of(&owner),
            client: owner.client_cas[0].issue("fuzz"),
            state: SoftwarePlatform::new(Host::MEASUREMENT).unseal(&SealedFile::parse(&sealed).head[4..]).unwrap().to_vec(),
            outsider: owner.client_cas[0].intermediate("middle", any_policy).issue("outsider"),
            asking: Cell::new(None),
            sealed,
            owner,
        }
    };
}

/// Ends one message of an input.
pub const SEPARATOR: u8 = 0xef;

fn expand(input: &[u8], tokens: &[Message]) -> Vec<u8> {
    let token = |byte: u8| tokens.get(usize::from(byte.checked_sub(0xf0)?));
    input
        .iter()
        .flat_map(|&byte| token(byte).map_or(vec![byte], |token| token.to_vec()))
        .collect()
}

fn text(text: impl AsRef<[u8]>) -> Message {
    Message::new().bytes(text)
}

/// Client messages: each becomes one frame or ends the session, and no name or value reaches the host.
pub fn requests(input: &[u8]) {
    // Long enough that no fixed field, which passes as it is, can hold it.
    const MARKED: &str = "a-name-or-value-that-is-marked";
    let tokens = [
        text(format!("/apps/open/{MARKED}")),
        text(format!("/apps/open/padded/{MARKED}")),
        text(format!("/apps/{MARKED}")),
        text(format!("/apps/open//{MARKED}")),
        text("/apps"),
        text(MARKED),
        Message::new().acl("digest", &format!("{MARKED}:hash")),
        Message::new().acl("x509", &format!("CN={MARKED}")),
        Message::new().acl("world", "anyone"),
        text("digest"),
        Message::new().done(),
        Message::new().i32(0),
        Message::new().i32(2),
        Message::new().raw([0; 3]),
    ];
    SCENE.with(|scene| {
        scene.host.watches_for_leaks.set(false);
        // A handshake costs as much as hundreds of requests, so a session serves until it is full.
        let (mut link, mut asked) = scene.asking.take().unwrap_or_else(|| {
            (
                Link::connect_as(&scene.host, &scene.owner, &scene.client),
                0,
            )
        });
        for part in input.split(|&byte| byte == SEPARATOR).take(64) {
            asked += 1;
            let Some((&opcode, body)) = part.split_first() else {
                continue;
            };
            let request = message::request((opcode as i8).into()).raw(expand(body, &tokens));
            let sent = link.ask(&request);
            let plain_by_design = contains(&request, "/zookeeper") || contains(&request, "custom");
            assert!(
                plain_by_design || !contains(&sent, MARKED),
                "plaintext reached the host"
            );
        }
        scene.asking.set((asked < 1000).then_some((link, asked)));
    });
}

/// The first bytes of a connection, as TLS and inside TLS: frames, the connect request, four-letter words.
pub fn streams(input: &[u8]) {
    SCENE.with(|scene| {
        scene.host.watches_for_leaks.set(false);
        let open = || {
            Link::open(
                &scene.host,
                &scene.owner,
                Some(&scene.client),
                &rustls::version::TLS13,
            )
        };
        let mut raw = open();
        raw.pump(input, &[]);
        assert_eq!(
            raw.to_server,
            [],
            "bytes reached ZooKeeper without a handshake"
        );
        let (from_client, from_server) = input.split_at(
            input
                .iter()
                .position(|&byte| byte == SEPARATOR)
                .unwrap_or(0),
        );
        let mut link = open();
        link.send(from_client);
        link.pump(&[], from_server.get(1..).unwrap_or_default());
    });
}

/// Server replies: whatever the host says, the client learns nothing outside its grants.
pub fn replies(input: &[u8]) {
    SCENE.with(|scene| {
        let keys = &scene.keys;
        let tokens = [
            text(stored_path(keys, "/apps/open/a")),
            text(stored_path(keys, "/apps/open/a0000000001")),
            text(stored_path(keys, "/apps/secret")),
            text(stored_name(keys, "/apps/open")),
            text(stored_name(keys, "/apps/secret")),
            text(stored_data(keys, "/apps/open/a", "open")),
            text(stored_data(keys, "/apps/secret", SECRET)),
            text(stored_data(keys, "/apps", SECRET)),
            Message::new().stat(0, 81, 0),
            Message::new().acl("digest", &keys.credentials.store_digest("user:hash")),
            Message::new().acl("x509", &keys.credentials.store_x509("CN=a")),
            Message::new().done(),
            Message::new().i32(0),
            Message::new().i32(1),
            Message::new().raw([0; 3]),
        ];
        let (get, list, create) = (
            message::get("/apps/open/a"),
            message::children("/apps"),
            message::create("/apps/open/a", "", 2),
        );
        let questions = [
            message::request(22)
                .with(&get)
                .with(&message::get("/apps/secret"))
                .with(&list)
                .done(),
            message::request(14)
                .with(&create)
                .with(&message::set("/apps/open/a", "", 1))
                .done(),
            get,
            list,
            create,
            message::get("/apps"),
            message::exists("/apps"),
            message::create("/apps/open/a", "", 0),
            message::request(6).bytes("/apps/open/a"),
            message::request(103).bytes("/"),
            message::request(107),
        ];
        scene.host.watches_for_leaks.set(!contains(input, SECRET));
        let mut link = Link::connect_as(&scene.host, &scene.owner, &scene.client);
        for part in input.split(|&byte| byte == SEPARATOR).take(64) {
            let Some((&choice, body)) = part.split_first() else {
                continue;
            };
            let header = match questions.get(usize::from(choice % 13)) {
                Some(question) => message::reply_to(&link.ask(question), 0),
                None if choice % 13 == 11 => Message::new().i32(-1).i64(-1).i32(0).i32(3).i32(3),
                None => Message::new(),
            };
            link.answer(&header.raw(expand(body, &tokens)));
            if link.ended.is_some() {
                break;
            }
        }
        assert!(
            contains(input, SECRET) || !contains(&link.take_replies().concat(), SECRET),
            "the policy was passed"
        );
    });
}

/// Names: what encodes decodes to itself, nothing decodes but the canonical spelling, and a cache
/// gives the same answers whatever it has seen before.
pub fn names(input: &[u8]) {
    SCENE.with(|Scene { keys, .. }| {
        let stored = [
            "/a",
            "/a/b",
            "/zookeeper",
            "/zookeeper/quota",
            "/zookeeper/quota/a/zookeeper_stats",
        ];
        let tokens = stored.map(|path| Message::new().raw(stored_path(keys, path)));
        let (names, cache) = (&keys.names, &mut NameCache::new(0));
        for part in input.split(|&byte| byte == SEPARATOR) {
            let part = expand(part, &tokens);
            if let Some(path) = PlainPath::new(&part) {
                let (stored, place) = names.encode(&path);
                assert!(cache.encode(names, &path) == (stored.as_str().into(), place));
                let decoded = cache.decode(names, stored.as_str().as_bytes());
                assert!(decoded == Ok(path));
            }
            let decoded = names.decode(&part).map(|(path, _)| path);
            assert!(cache.decode(names, &part) == decoded);
            if let Ok(path) = decoded {
                assert_eq!(names.encode(&path).0.as_str().as_bytes(), part);
            }
        }
    });
}

/// Envelopes and pending blobs: data comes back whole, and nothing edited or invented opens.
pub fn envelopes(input: &[u8]) {
    SCENE.with(|Scene { keys, .. }| {
        let (path, scratch) = (plain("/a"), &mut Vec::new());
        assert!(envelope::open(keys, &path, Some(input), 0, scratch).is_err());
        assert!(
            securekeeper_core::format::sequential::finish(
                keys,
                &mut NameCache::new(0),
                0,
                input,
                &mut Vec::new()
            )
            .is_err()
        );

        let payload = Payload {
            writer: 0,
            data: Some(input),
            version: Some(3),
            padding: input.len() % 37,
        };
        let mut sealed = Vec::new();
        envelope::seal(keys, &path, &payload, &mut sealed);
        assert!(envelope::open(keys, &path, Some(&sealed), 3, scratch) == Ok(payload));
        let edited = edit(&sealed, input);
        assert!(
            edited == sealed || envelope::open(keys, &path, Some(&edited), 3, scratch).is_err()
        );
    });
}

/// Bundles and grants: an edited bundle loads or is refused, and only the owner's grant installs.
pub fn bundles(input: &[u8]) {
    SCENE.with(|scene| {
        let host = Host::blank();
        host.watches_for_leaks.set(false);
        let sealed = SoftwarePlatform::new(Host::MEASUREMENT)
            .seal(&edit(&scene.state, input))
            .unwrap();
        if host.call(op::LOAD, &text(sealed)).is_err() {
            assert!(
                host.call(op::RECOGNIZE, b"").is_err(),
                "a refused bundle was kept"
            );
        }
        host.attest(&scene.owner);
        assert!(host.call(op::INSTALL, input).is_err());
    });
}

/// Clients' chains, with critical policies to find: an edited one gets no session as another client.
pub fn chains(input: &[u8]) {
    SCENE.with(|scene| {
        let mut chain = scene.outsider.chain.clone();
        if let Some((which, script)) = input.split_first() {
            let certificate = &mut chain[usize::from(which % 2)];
            *certificate = edit(certificate, script).into();
        }
        let genuine = chain == scene.outsider.chain;
        let key = scene.outsider.key.serialize_der().try_into().unwrap();
        let identity = Identity { chain, key };
        let mut link = Link::open(
            &scene.host,
            &scene.owner,
            Some(&identity),
            &rustls::version::TLS13,
        );
        link.send(b"ruok");
        assert!(link.ended.is_none() || !genuine, "{:?}", link.ended);
        assert!(
            link.to_server.is_empty()
                || link.notices
                    == [Notice::Identity(
                        scene.keys.credentials.store_x509("CN=outsider")
                    )]
        );
    });
}

/// Sealed files, and the input of every call: an edited file is refused, and nothing leaks.
pub fn sealed_files(input: &[u8]) {
    SCENE.with(|scene| {
        let host = Host::blank();
        host.watches_for_leaks.set(!contains(input, SECRET));
        let edited = edit(&scene.sealed, input);
        let genuine = edited == scene.sealed || edited == SealedFile::parse(&scene.sealed).head;
        assert_eq!(host.call(op::LOAD, &edited).is_ok(), genuine);
        host.call(op::LOAD, &scene.sealed).unwrap();
        for part in input.split(|&byte| byte == SEPARATOR).take(16) {
            if let Some((&operation, input)) = part
                .split_first()
                .filter(|(operation, _)| **operation % 12 != 0)
            {
                let _ = host.call(u32::from(operation % 12), input);
            }
        }
    });
}

/// Applies a script to `genuine`: each three bytes overwrite one place, and a leftover byte cuts the end.
fn edit(genuine: &[u8], script: &[u8]) -> Vec<u8> {
    let mut edited = genuine.to_vec();
    let (writes, rest) = script.as_chunks::<3>();
    for &[high, low, value] in writes {
        edited[usize::from(u16::from_be_bytes([high, low])) % genuine.len()] = value;
    }
    if let [cut] = rest {
        edited.truncate(genuine.len().saturating_sub(usize::from(*cut)));
    }
    edited
}
