//! Builds and reads ZooKeeper's messages.

use securekeeper_core::format::envelope::{self, Payload};
use securekeeper_core::format::{Keyset, PlainPath};
use securekeeper_core::jute::{Reader, Writer};
use std::ops::Deref;

pub const DATA_INCONSISTENCY: i32 = -3;
pub const NO_AUTH: i32 = -102;

/// The xid of every request that is built here.
pub const XID: i32 = 77;

#[derive(Clone, Default)]
pub struct Message(Vec<u8>);

impl Deref for Message {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Message {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn raw(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.put(bytes.as_ref());
        self
    }

    pub fn i32(self, value: i32) -> Self {
        self.raw(value.to_be_bytes())
    }

    pub fn i64(self, value: i64) -> Self {
        self.raw(value.to_be_bytes())
    }

    pub fn bytes(mut self, bytes: impl AsRef<[u8]>) -> Self {
        self.0.put_bytes(bytes.as_ref());
        self
    }

    pub fn list(self, items: &[impl AsRef<[u8]>]) -> Self {
        items.iter().fold(self.i32(items.len() as i32), Self::bytes)
    }

    /// An ACL of one entry.
    pub fn acl(self, scheme: &str, id: &str) -> Self {
        self.i32(1).i32(31).bytes(scheme).bytes(id)
    }

    pub fn stat(self, version: i32, data_length: i32, children: i32) -> Self {
        self.raw([0; 32])
            .i32(version)
            .raw([0; 16])
            .i32(data_length)
            .i32(children)
            .i64(0)
    }

    /// The header of a part of a multi.
    pub fn part(self, opcode: i32, error: i32) -> Self {
        self.i32(opcode).raw([0]).i32(error)
    }

    /// A request as a part of a multi.
    pub fn with(self, request: &[u8]) -> Self {
        self.part(opcode_of(request), -1).raw(&request[8..])
    }

    pub fn done(self) -> Self {
        self.i32(-1).raw([1]).i32(-1)
    }
}

pub fn connect(session: i64, password: [u8; 16]) -> Message {
    Message::new()
        .i32(0)
        .i64(0)
        .i32(30_000)
        .i64(session)
        .bytes(password)
        .raw([0])
}

pub fn connected(session: i64, password: [u8; 16]) -> Message {
    Message::new()
        .i32(0)
        .i32(30_000)
        .i64(session)
        .bytes(password)
        .raw([0])
}

pub fn request(opcode: i32) -> Message {
    Message::new().i32(XID).i32(opcode)
}

pub fn create(path: &str, data: impl AsRef<[u8]>, mode: i32) -> Message {
    request(1)
        .bytes(path)
        .bytes(data)
        .acl("world", "anyone")
        .i32(mode)
}

/// A create whose reply has a Stat.
pub fn create2(path: &str, mode: i32) -> Message {
    request(15).raw(&create(path, "", mode)[8..])
}

pub fn delete(path: &str, version: i32) -> Message {
    request(2).bytes(path).i32(version)
}

pub fn multi(parts: &[Message]) -> Message {
    let add = |multi: Message, part: &Message| multi.with(part);
    parts.iter().fold(request(14), add).done()
}

pub fn exists(path: &str) -> Message {
    request(3).bytes(path).raw([0])
}

pub fn get(path: &str) -> Message {
    request(4).bytes(path).raw([0])
}

pub fn set(path: &str, data: impl AsRef<[u8]>, version: i32) -> Message {
    request(5).bytes(path).bytes(data).i32(version)
}

pub fn children(path: &str) -> Message {
    request(8).bytes(path).raw([0])
}

pub fn watching(opcode: i32, path: &str) -> Message {
    request(opcode).bytes(path).raw([1])
}

/// A `setWatches2` with this path in one of its lists.
pub fn set_watches(list: usize, zxid: i64, path: &str) -> Message {
    let add = |message: Message, at| message.list(&[path][..usize::from(at == list)]);
    (0..5).fold(request(105).i64(zxid), add)
}

pub fn opcode_of(request: &[u8]) -> i32 {
    Reader::new(&request[4..]).i32().unwrap()
}

/// The data in a create or setData request.
pub fn data_of(request: &[u8]) -> Vec<u8> {
    let mut input = Reader::new(&request[8..]);
    input
        .bytes()
        .and_then(|_path| input.bytes())
        .unwrap()
        .to_vec()
}

/// The header of ZooKeeper's reply to this request.
pub fn reply_to(request: &[u8], error: i32) -> Message {
    Message::new().raw(&request[..4]).i64(5).i32(error)
}

/// The body of a reply to getData.
pub fn value(stored: &[u8], version: i32) -> Message {
    Message::new()
        .bytes(stored)
        .stat(version, stored.len() as i32, 0)
}

pub fn event(path: &str) -> Message {
    Message::new()
        .i32(-1)
        .i64(-1)
        .i32(0)
        .i32(3)
        .i32(3)
        .bytes(path)
}

pub fn plain(path: &str) -> PlainPath {
    PlainPath::new(path.as_bytes()).unwrap()
}

pub fn stored_path(keys: &Keyset, path: &str) -> String {
    keys.names.encode(&plain(path)).0.as_str().to_owned()
}

pub fn stored_name(keys: &Keyset, path: &str) -> String {
    stored_path(keys, path)
        .rsplit('/')
        .next()
        .unwrap()
        .to_owned()
}

/// An envelope that binds no version.
pub fn stored_data(keys: &Keyset, path: &str, data: &str) -> Vec<u8> {
    let mut out = Vec::new();
    envelope::seal(
        keys,
        &plain(path),
        &Payload {
            writer: 0,
            data: Some(data.as_bytes()),
            version: None,
            padding: 0,
        },
        &mut out,
    );
    out
}

/// A reply as the client gets it.
#[derive(Debug, PartialEq, Eq)]
pub struct Reply {
    pub xid: i32,
    pub error: i32,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn ok(body: &[u8]) -> Option<Self> {
        Some(Self {
            xid: XID,
            error: 0,
            body: body.to_vec(),
        })
    }

    pub fn failed(error: i32) -> Option<Self> {
        Some(Self {
            xid: XID,
            error,
            body: Vec::new(),
        })
    }
}

impl From<Vec<u8>> for Reply {
    fn from(frame: Vec<u8>) -> Self {
        let mut input = Reader::new(&frame);
        let (xid, _, error) = (input.i32().unwrap(), input.i64(), input.i32().unwrap());
        Self {
            xid,
            error,
            body: input.rest().to_vec(),
        }
    }
}
