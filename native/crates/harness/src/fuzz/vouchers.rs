//! The entry enclave with the ledger on.

use super::{SEPARATOR, edit, expand, text};
use crate::message::{self, Message, create, create2, get, multi, opcode_of, set};
use crate::zookeeper::{ZooKeeper, ticket_of};
use crate::{Host, Link, Owner, SECRET, contains};
use securekeeper_core::jute::Reader;
use securekeeper_core::ledger::code::is_about_tree;
use securekeeper_core::ledger::ticket::Ticket;
use securekeeper_core::ledger::voucher::Query;
use std::cell::RefCell;

thread_local! {
    /// A replica, and an owner and entry enclave of the same keys with the ledger off.
    static SCENE: RefCell<(ZooKeeper, Owner, Host)> = {
        let (mut zk, owner) = (ZooKeeper::new(Owner::new(1)), Owner::new(1));
        let client = &mut zk.connect("fuzz");
        for path in ["/secret", "/secret/a"] {
            zk.call(client, &create(path, SECRET, 0));
        }
        let host = Host::of(&owner);
        host.watches_for_leaks.set(false);
        (zk, owner, host).into()
    };
}

/// Whatever the host edits in a reply, its query or its voucher, a client gets the true answer or
/// none. And whatever a client sends, the ledger adds a good ticket to it and refuses nothing.
pub fn vouchers(input: &[u8]) {
    let parts = || {
        let parts = input.split(|&byte| byte == SEPARATOR).take(16);
        parts.filter_map(<[u8]>::split_first)
    };
    SCENE.with_borrow_mut(|(zk, owner, off)| {
        zk.entry.watches_for_leaks.set(!contains(input, SECRET));
        parts().for_each(|(&choice, script)| edit_reply(zk, choice, script));

        let tokens = [
            text("/a"),
            text("/a/"),
            text("/zookeeper/a"),
            text(""),
            Message::new().acl("world", "anyone"),
            Message::new().done(),
            Message::new().i32(0),
            Message::new().i32(2),
            Message::new().part(2, -1),
            Message::new().part(4, -1),
            text("/a").bytes("").acl("world", "anyone"),
            text("/a").raw([0]),
            text("/a").i32(-1),
            text("/a").bytes("").i32(-1),
        ];
        let (mut on, mut off) = (zk.connect("fuzz"), Link::connect(off, owner, "fuzz"));
        for (&opcode, body) in parts() {
            let request = message::request((opcode as i8).into()).raw(expand(body, &tokens));
            let (sent, usual) = (on.link.ask(&request), opcode_of(&off.ask(&request)));
            assert_eq!(opcode_of(&sent), if usual == 9 { 14 } else { usual });
            if matches!(opcode_of(&sent), 1 | 2 | 5 | 14 | 15 | 19 | 21) {
                Ticket::open(&zk.owner.ledger_keys(), ticket_of(&sent).unwrap()).unwrap();
            }
        }
        zk.expire(on.session);
    });
}

fn edit_reply(zk: &mut ZooKeeper, choice: u8, script: &[u8]) {
    // Each request, and whether its reply ends in a Stat.
    let requests = [
        (get("/secret/a"), true),
        (get("/secret/none"), false),
        (message::exists("/secret/a"), true),
        (message::request(12).bytes("/secret").raw([0]), true),
        (message::request(104).bytes("/secret"), false),
        (create("/secret/a", "", 0), false),
        (create2("/secret/a/n", 3), true),
        (set("/secret/a", SECRET, -1), true),
        (multi(&[set("/secret", "", -1), set("/none", "", 0)]), false),
    ];
    let (request, has_stat) = &requests[usize::from(choice) % requests.len()];
    let client = &mut zk.connect("fuzz");
    let sent = client.link.ask(request);
    let mut query = Vec::new();
    client.link.asks[0].1.write(&mut query);
    let honest = zk.serve(client, &sent);

    let mut served = honest.clone();
    served.frame = edit(&honest.frame, script);
    match choice / 64 {
        0 => served.voucher = served.voucher.map(|signed| edit(&signed, script)),
        1 => {
            let query = Query::read(&mut Reader::new(&edit(&query, script)));
            served.voucher = query.ok().and_then(|it| zk.vouch(client.session, it));
        }
        _ => {}
    }
    // The zxid, `aversion` and what the enclave writes anew in a multi are the host's to choose.
    let essence = |frame: &[u8]| {
        let mut kept = frame[12..].to_vec();
        match kept.len() {
            length @ 68.. if *has_stat => kept[length - 28..length - 24].fill(0),
            39 if opcode_of(request) == 14 => {
                kept = [&kept[..4], &kept[13..17], &kept[26..30]].concat()
            }
            _ => {}
        }
        kept
    };
    if client
        .receive(&served)
        .is_some_and(|it| it.error == 0 || is_about_tree(it.error))
    {
        assert_eq!(
            essence(&served.frame),
            essence(&honest.frame),
            "a lie got through"
        );
    }
    zk.expire(client.session);
}
