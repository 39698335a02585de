//! What the enclave tells the host about a session. Nothing here takes a plaintext type.

use crate::fault::End;
use crate::format::StoredPath;
use crate::jute::Writer;
use crate::ledger::voucher::{Nonce, Query};
use alloc::string::ToString;
use alloc::vec::Vec;

const IDENTITY: i32 = 1;
const ENDED: i32 = 2;
const DAMAGED: i32 = 3;
const DENIED: i32 = 4;
const UNKNOWN_EPOCH: i32 = 5;
const WANTS_PAGE: i32 = 6;
const ADVICE: i32 = 7;
const REQUEST: i32 = 8;
const LIE: i32 = 9;
const OWNER: i32 = 10;
/// It comes first, so that no failure of the host's with another notice loses it.
pub(crate) const TRAIL: i32 = 11;
const COVER: i32 = 12;
const PULSE: i32 = 13;

const MAX_PATH: usize = 4096;
/// Past this many bytes in one call, damage or a lie is counted without its path.
const MAX_DETAIL: usize = 16 * MAX_PATH;

/// What a request costs the host, which paces a connection by it and answers plain reads at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cost {
    Small,
    /// It is answered out of turn.
    Aside,
    /// It goes through the leader, and may enlarge what later requests read.
    Write,
    /// The plain reads: of a node's Stat, its value or its listing, or of what no one node bounds.
    Stat,
    Value,
    Listing,
    Any,
}

#[derive(Default)]
pub(crate) struct Notices(Vec<u8>);

impl Notices {
    pub(crate) fn identity(&mut self, mapped: &str) {
        self.add(IDENTITY, mapped.as_bytes());
    }

    /// The client is the owner, whom ACLs should not stop.
    pub(crate) fn owner(&mut self) {
        self.add(OWNER, b"");
    }

    pub(crate) fn ended(&mut self, end: End) {
        self.add(ENDED, end.to_string().as_bytes());
    }

    /// Damage at a node that the client asked for, or at what the host called one of its children.
    pub(crate) fn damaged(&mut self, node: impl FnOnce() -> StoredPath, child: Option<&[u8]>) {
        if self.0.len() > MAX_DETAIL {
            return self.add(DAMAGED, b"");
        }
        let mut path = Vec::from(node().as_str());
        if let Some(child) = child {
            if path != b"/" {
                path.push(b'/');
            }
            path.put(child);
        }
        self.damaged_path(&path);
    }

    /// Damage in a path that came from the host.
    pub(crate) fn damaged_path(&mut self, path: &[u8]) {
        self.add_path(DAMAGED, path);
    }

    /// Goes with all bytes for ZooKeeper. The host asks the query when it makes the reply.
    pub(crate) fn request(&mut self, frame: &[u8], xid: i32, cost: Cost, query: Option<Query>) {
        self.0.put_i32(REQUEST);
        let length = self.0.slot();
        self.0.put_count(frame.len());
        self.0.put_i32(xid);
        self.0.put_i32(cost as i32);
        self.0.put(match cost {
            // The length of the path, behind the frame's own, the xid and the opcode.
            Cost::Value | Cost::Listing => &frame[12..16],
            _ => &[0; 4],
        });
        query.inspect(|query| query.write(&mut self.0));
        self.0.end_bytes(length);
    }

    /// The next request is one of cover's. The client's ACLs should not bind these parts.
    pub(crate) fn cover(&mut self, parts: &[u8]) {
        self.add(COVER, parts);
    }

    /// A ping waits for an entry that holds this nonce.
    pub(crate) fn pulse(&mut self, nonce: &Nonce) {
        self.add(PULSE, nonce);
    }

    /// The host has said what the ledger does not. The path is a stored one, or empty.
    pub(crate) fn lie(&mut self, path: &[u8]) {
        self.add_path(LIE, path);
    }

    fn add_path(&mut self, kind: i32, path: &[u8]) {
        let room = if self.0.len() > MAX_DETAIL {
            0
        } else {
            MAX_PATH
        };
        self.add(kind, &path[..path.len().min(room)]);
    }

    pub(crate) fn denied(&mut self) {
        self.add(DENIED, b"");
    }

    pub(crate) fn unknown_epoch(&mut self, epoch: u32) {
        self.add(UNKNOWN_EPOCH, &epoch.to_be_bytes());
    }

    pub(crate) fn wants_page(&mut self, number: u32) {
        self.add(WANTS_PAGE, &number.to_be_bytes());
    }

    /// What the operator should know about a session that goes on.
    pub(crate) fn advice(&mut self, sentence: &'static str) {
        self.add(ADVICE, sentence.as_bytes());
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    fn add(&mut self, kind: i32, detail: &[u8]) {
        self.0.put_i32(kind);
        self.0.put_bytes(detail);
    }
}
