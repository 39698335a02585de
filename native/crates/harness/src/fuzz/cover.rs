//! Cover reads, with a host that lies.

use super::{SEPARATOR, edit};
use crate::message::{self, Message, opcode_of, request, stored_data, stored_name, stored_path};
use crate::{Host, Identity, Link, Notice, Owner, Rules, SECRET, contains};
use securekeeper_core::jute::Reader;
use std::collections::VecDeque;

/// The client may read these. Their names have one length, which its requests would show.
const WANTED: [&str; 2] = ["/c/a", "/c/b"];

struct Node {
    path: String,
    name: String,
    data: Vec<u8>,
}

struct Scene {
    owner: Owner,
    host: Host,
    client: Identity,
    /// The wanted nodes, a forbidden sibling, and their parent.
    nodes: [Node; 4],
}

thread_local! {
    static SCENE: Scene = {
        let mut owner = Owner::new(1);
        owner.rules = Rules::granting("fuzz", &WANTED.map(|path| (path, false)));
        owner.rules.padding = vec![("/c".into(), 64)];
        owner.rules.cover = vec![("/c".into(), 16)];
        let (keys, forbidden) = (owner.keys(), format!("/c/{SECRET}"));
        let nodes = [(WANTED[0], "short"), (WANTED[1], &"long".repeat(40)), (&forbidden, SECRET), ("/c", SECRET)];
        Scene {
            host: Host::of(&owner),
            client: owner.client_cas[0].issue("fuzz"),
            nodes: nodes.map(|(path, data)| Node {
                path: stored_path(&keys, path),
                name: stored_name(&keys, path),
                data: stored_data(&keys, path, data),
            }),
            owner,
        }
    };
}

/// What the host sees of one step: requests, the lengths of records, notices, and the session's end.
type View = (Vec<Vec<u8>>, Vec<usize>, Vec<Notice>, Option<String>);

/// Whatever the host answers, it sees the same for either member that the client wants, and the
/// client gets no name or value of a forbidden one.
///
/// Each message starts with a choice. Below 0x40 it is a call, below 0x80 an event, and from there
/// the reply to the oldest request. The rest of the message edits the event or reply.
pub fn cover(input: &[u8]) {
    SCENE.with(|scene| {
        scene.host.watches_for_leaks.set(!contains(input, SECRET));
        let [first, second] = WANTED.map(|wanted| scene.play(wanted, input));
        for (step, (first, second)) in first.iter().zip(&second).enumerate() {
            assert_eq!(first, second, "step {step} shows the member");
        }
    });
}

impl Scene {
    fn play(&self, wanted: &str, input: &[u8]) -> Vec<View> {
        let mut link = Link::connect_as(&self.host, &self.owner, &self.client);
        let (mut views, mut waiting) = (Vec::new(), VecDeque::<Vec<u8>>::new());
        link.carried.clear();
        let parts = input.split(|&byte| byte == SEPARATOR).take(64);
        for (&choice, script) in parts.filter_map(<[u8]>::split_first) {
            match choice {
                ..0x40 => link.send(&Message::new().bytes(&*call(choice, wanted))),
                0x40..0x80 => link.answer(&edit(&self.event(choice), script)),
                _ => match waiting.pop_front() {
                    Some(request) => {
                        let reply = self.reply(choice, &with_xid(&request, &request, &ANY_XID));
                        link.answer(&with_xid(&edit(&reply, script), &ANY_XID, &request));
                    }
                    None => continue,
                },
            }
            let (requests, notices) = (link.take_requests(), std::mem::take(&mut link.notices));
            waiting.extend(requests.clone());
            let requests = requests
                .iter()
                .map(|it| with_xid(it, it, &ANY_XID))
                .collect();
            views.push((requests, link.take_records(), notices, link.ended.clone()));
            if link.ended.is_some() {
                break;
            }
        }
        assert!(
            contains(input, SECRET) || !contains(&link.to_client, SECRET),
            "the policy was passed"
        );
        views
    }

    fn event(&self, choice: u8) -> Message {
        let [node, kind, marks] = [0, 2, 4].map(|shift| choice >> shift & 3);
        let header = Message::new().i32(-1).i64(9).i32(0);
        header
            .i32(1 + i32::from(kind))
            .i32(3 | i32::from(marks) << 8)
            .bytes(&self.nodes[usize::from(node)].path)
    }

    /// The low bits of `choice` say which children are missing, and the next one is the parent's `pzxid`.
    fn reply(&self, choice: u8, request: &[u8]) -> Message {
        let (mut reply, input) = (
            message::reply_to(request, 0),
            &mut Reader::new(&request[8..]),
        );
        match opcode_of(request) {
            9 => return reply.raw(&request[8..]),
            106 => return reply.i32(0),
            22 => {}
            _ => return reply,
        }
        let is_there = |number: &usize| *number == 3 || choice >> number & 1 == 0;
        let present = || (0..4).filter(is_there).map(|number| &self.nodes[number]);
        while let (Ok(opcode), Ok(false), _) = (input.i32(), input.bool(), input.i32()) {
            let (path, _) = (input.bytes().unwrap(), input.bool());
            reply = match (opcode, present().find(|node| node.path.as_bytes() == path)) {
                (8, _) => {
                    let names: Vec<_> = present().map(|node| &node.name).collect();
                    reply.part(8, 0).list(&names[..names.len() - 1])
                }
                (_, Some(node)) => {
                    let value = message::value(&node.data, 0);
                    let pzxid = i64::from(choice >> 3 & 1);
                    reply.part(4, 0).raw(&value[..value.len() - 8]).i64(pzxid)
                }
                _ => reply.part(-1, -101).i32(-101),
            };
        }
        reply.done()
    }
}

/// Each connection counts from a random xid, so both runs see and edit this one in its place.
const ANY_XID: [u8; 4] = 1_i32.to_be_bytes();

/// Gives `frame` the xid of `new`, if it has that of `old` and both are ordinary ones.
fn with_xid(frame: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    match frame.strip_prefix(&old[..4]) {
        Some(rest) if old[0] < 0x80 && new[0] < 0x80 => [&new[..4], rest].concat(),
        _ => frame.into(),
    }
}

fn call(choice: u8, path: &str) -> Message {
    match choice % 16 {
        0 => message::get(path),
        1 => message::exists(path),
        2 => message::watching(4, path),
        3 => message::watching(3, path),
        4 => request(22).with(&message::get(path)).done(),
        5 => {
            let listing = message::children("/c");
            request(22).with(&listing).with(&message::get(path)).done()
        }
        6 => request(106).bytes(path).i32(0),
        7 => request(106).bytes(path).i32(1),
        8 => request(106).bytes("/c").i32(1),
        9 => request(17).bytes(path).i32(3),
        10 => request(18).bytes(path).i32(3),
        11 => request(9).bytes(path),
        12 => message::set_watches(0, -1, path),
        13 => message::set_watches(1, -1, path),
        14 => message::set_watches(3, -1, path),
        _ => message::set_watches(4, -1, path),
    }
}
