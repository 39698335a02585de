//! Sequential creates, and what else the host may try with the counter enclave.

use crate::{session, session_of};
use securekeeper_core::jute::Reader;
use securekeeper_core::{Fault, op};
use securekeeper_harness::message::*;
use securekeeper_harness::{Host, NOW, Owner};

fn number(counter: &Host, number: i32, blob: &[u8]) -> Result<(String, Vec<u8>), Fault> {
    let output = counter.call(op::NUMBER, &Message::new().i32(number).bytes(blob))?;
    let mut output = Reader::new(&output);
    Ok((
        output.string().unwrap().to_owned(),
        output.bytes().unwrap().to_vec(),
    ))
}

#[test]
fn a_pending_blob_becomes_zookeepers_name_and_a_readable_value() {
    let owner = Owner::new(1);
    let ((mut link, keys), counter) = (session_of(&owner), Host::of(&owner));
    for (prefix, given, path) in [
        ("/q/secret-", 42, "/q/secret-0000000042"),
        ("/q/", 0, "/q/0000000000"),
        ("/q/.", -5, "/q/.-000000005"),
        ("/q/n", i32::MIN, "/q/n-2147483648"),
    ] {
        let sent = link.ask(&create(prefix, "secret", 2));
        assert_eq!(
            Reader::new(&sent[8..]).string(),
            Ok(&*format!("{}/_", stored_path(&keys, "/q")))
        );
        let (chunk, stored) = number(&counter, given, &data_of(&sent)).unwrap();
        link.answer(&reply_to(&sent, 0).bytes(format!("{}/{chunk}", stored_path(&keys, "/q"))));
        assert_eq!(
            link.take_replies().pop().map(Reply::from),
            Reply::ok(&Message::new().bytes(path))
        );
        assert_eq!(
            link.exchange(&get(path), &value(&stored, 0)),
            Reply::ok(&value(b"secret", 0))
        );
    }
}

#[test]
fn a_row_of_blobs_gets_a_row_of_numbers_up_to_a_bad_blob_or_the_last_number() {
    let owner = Owner::new(1);
    let ((mut link, keys), counter) = (session_of(&owner), Host::of(&owner));
    let blob = data_of(&link.ask(&create("/n", "secret", 2)));
    let row = |first: i32| {
        let blobs = Message::new()
            .i32(first)
            .bytes(&blob)
            .bytes(&blob)
            .bytes(&blob);
        let output = counter
            .call(op::NUMBER, &blobs.bytes("bad").bytes(&blob))
            .unwrap();
        let fields = Reader::new(&output).until_end(Reader::bytes).unwrap();
        Vec::from_iter(
            fields
                .chunks(3)
                .map(|node| format!("/{}", str::from_utf8(node[0]).unwrap())),
        )
    };
    let name = |number: i32| stored_path(&keys, &format!("/n{number:010}"));
    assert_eq!(row(7), [7, 8, 9].map(name));
    assert_eq!(row(i32::MAX - 1), [i32::MAX - 1, i32::MAX].map(name));
}

#[test]
fn the_counter_takes_nothing_but_pending_blobs() {
    let owner = Owner::new(1);
    let ((mut link, keys), counter) = (session_of(&owner), Host::of(&owner));
    // Even an envelope whose data is laid out as a blob's content.
    let stored = stored_data(
        &keys,
        "/a",
        "\0\0\0\x02/n\0\0\0\0 and enough bytes for the inner header",
    );
    let relabelled = [&[2], &stored[1..]].concat();
    let mut changed = data_of(&link.ask(&create("/n", "secret", 2)));
    changed[40] ^= 1;
    let foreign = data_of(&session_of(&Owner::new(2)).0.ask(&create("/n", "secret", 2)));
    for blob in [stored, relabelled, changed, foreign, Vec::new()] {
        assert_eq!(number(&counter, 1, &blob), Err(Fault::Pending));
    }
}

#[test]
fn a_pending_blob_is_not_a_value() {
    let (mut link, _) = session();
    let sent = link.ask(&create("/n", "secret", 2));
    link.answer(&reply_to(&sent, -4));
    link.take_replies();
    for stored in [data_of(&sent), [&[1], &data_of(&sent)[1..]].concat()] {
        for path in ["/n", "/_", "/n0000000000"] {
            assert_eq!(
                link.exchange(&get(path), &value(&stored, 0)),
                Reply::failed(DATA_INCONSISTENCY)
            );
        }
    }
    assert_eq!(
        link.exchange(&create("/n", "secret", 2), &Message::new().bytes("/_")),
        None
    );
    link.assert_ended("does not fit");
}

#[test]
fn the_envelope_keeps_the_blobs_epoch() {
    let mut owner = Owner::new(1);
    let old_blob = data_of(&session_of(&owner).0.ask(&create("/n", "secret", 2)));
    let old_counter = Host::of(&owner);
    owner.epoch = 2;
    let (_, stored) = number(&Host::of(&owner), 1, &old_blob).unwrap();
    assert_eq!(stored[..5], [1, 0, 0, 0, 1]);

    let new_blob = data_of(&session_of(&owner).0.ask(&create("/n", "secret", 2)));
    assert_eq!(number(&old_counter, 1, &new_blob), Err(Fault::Epoch));
}

#[test]
fn a_blobs_length_tells_no_more_than_the_stored_path() {
    let (mut link, _) = session();
    let lengths = ["/a/b", "/a-much-longer/lock-", "/a/"]
        .map(|prefix| link.ask(&create(prefix, "secret", 2)).len());
    assert_eq!(lengths, [lengths[0]; 3]);
}

#[test]
fn an_enclave_keeps_its_first_role() {
    let owner = Owner::new(1);
    let (mut link, _) = session_of(&owner);
    let blob = data_of(&link.ask(&create("/n", "secret", 2)));
    assert_eq!(number(&link.host, 1, &blob), Err(Fault::Role));

    let counter = Host::of(&owner);
    number(&counter, 1, &blob).unwrap();
    assert_eq!(
        counter.call(op::OPEN, &Message::new().i64(NOW).i32(1024).i32(0)),
        Err(Fault::Role)
    );
}
