//! The published vectors of stored format 1. They are released data: add lines, never change one.

use securekeeper_core::format::envelope::{self, OpenError, Payload};
use securekeeper_core::format::{Keyset, NameCache, sequential};
use securekeeper_core::jute::Reader;
use securekeeper_harness::message::{plain, stored_name, stored_path};

const VECTORS: &str = include_str!("../../../../../docs/stored-format-1.tsv");

fn rows<const N: usize>(kind: &str) -> Vec<[&'static str; N]> {
    let fields = |line: &'static str| {
        line.strip_prefix(kind)?
            .strip_prefix('\t')
            .map(|rest| rest.split('\t').collect::<Vec<_>>())
    };
    let rows: Vec<_> = VECTORS
        .lines()
        .filter_map(fields)
        .map(|row| row.try_into().unwrap())
        .collect();
    assert!(!rows.is_empty());
    rows
}

fn bytes(hex: &str) -> Option<Vec<u8>> {
    match hex {
        "null" => None,
        "empty" => Some(Vec::new()),
        _ => Some(
            (0..hex.len())
                .step_by(2)
                .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
                .collect(),
        ),
    }
}

fn keys() -> Keyset {
    Keyset::parse(&bytes(rows::<1>("keyset")[0][0]).unwrap()).unwrap()
}

#[test]
fn names() {
    let keys = keys();
    for [path, stored] in rows("name") {
        assert_eq!(stored_path(&keys, path), stored);
        assert_eq!(
            keys.names.decode(stored.as_bytes()).unwrap().0.as_str(),
            path
        );
    }
    for [why, stored] in rows("bad-name") {
        assert!(keys.names.decode(stored.as_bytes()).is_err(), "{why}");
    }
}

#[test]
fn payloads() {
    let (keys, scratch) = (keys(), &mut Vec::new());
    for [path, version, padding, data, stored] in rows("payload") {
        let (data, version) = (bytes(data), version.parse().ok());
        let expected = Payload {
            writer: 0,
            data: data.as_deref(),
            version,
            padding: padding.parse().unwrap(),
        };
        let opened = envelope::open(
            &keys,
            &plain(path),
            bytes(stored).as_deref(),
            version.unwrap_or(99),
            scratch,
        );
        assert!(opened == Ok(expected), "{stored}");
    }
    for [why, path, version, stored] in rows("bad-payload") {
        let opened = envelope::open(
            &keys,
            &plain(path),
            bytes(stored).as_deref(),
            version.parse().unwrap(),
            scratch,
        );
        assert!(opened == Err(OpenError::Damaged), "{why}");
    }
}

#[test]
fn pending_blobs() {
    let keys = keys();
    for [number, path, data, blob] in rows("pending") {
        let (mut output, scratch) = (Vec::new(), &mut Vec::new());
        sequential::finish(
            &keys,
            &mut NameCache::new(0),
            number.parse().unwrap(),
            &bytes(blob).unwrap(),
            &mut output,
        )
        .unwrap();
        let mut output = Reader::new(&output);
        assert_eq!(output.string().unwrap(), stored_name(&keys, path));
        let payload =
            envelope::open(&keys, &plain(path), output.nullable().unwrap(), 0, scratch).unwrap();
        assert_eq!(
            (payload.data, payload.version),
            (bytes(data).as_deref(), Some(0))
        );
    }
}

#[test]
fn credentials() {
    let credentials = keys().credentials;
    for [login, id, mapped_login, stored] in rows("digest") {
        assert_eq!(credentials.digest_login(login.as_bytes()), mapped_login);
        assert_eq!(credentials.store_digest(id), stored);
        assert_eq!(credentials.recover_digest(stored).unwrap(), id);
    }
    for [subject, stored] in rows("x509") {
        assert_eq!(credentials.store_x509(subject), stored);
        assert_eq!(credentials.recover_x509(stored).unwrap(), subject);
    }
}
