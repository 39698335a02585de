//! ZooKeeper's tree, by stored path. It shares no code with the ledger's model, which checks it.

use crate::message::Message;
use securekeeper_core::ledger::code::*;
use std::collections::BTreeMap;

const BAD_ARGUMENTS: i32 = -8;

#[derive(Clone, Default)]
pub struct Znode {
    pub data: Vec<u8>,
    pub czxid: i64,
    pub mzxid: i64,
    pub pzxid: i64,
    pub version: i32,
    pub aversion: i32,
    /// The next sequence number.
    pub created: i32,
    pub owner: i64,
}

#[derive(Clone)]
pub struct Tree(pub BTreeMap<String, Znode>);

/// One write, or one part of a multi.
pub struct Op {
    pub opcode: i32,
    pub path: String,
    pub data: Vec<u8>,
    /// A create's flags, or the version that is expected.
    pub number: i32,
}

/// The clock's reading at this transaction.
pub fn time(zxid: i64) -> i64 {
    1000 * zxid
}

pub fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        None | Some(("", _)) => "/",
        Some((parent, _)) => parent,
    }
}

impl Tree {
    pub fn fresh() -> Self {
        Self(
            ["/", "/zookeeper"]
                .map(|path| (path.into(), Znode::default()))
                .into(),
        )
    }

    pub fn read(&self, opcode: i32, path: &str) -> Result<Message, i32> {
        let path = if path.is_empty() { "/" } else { path };
        let (node, out) = (self.0.get(path).ok_or(NO_NODE)?, Message::new());
        let stat = &*self.stat(path);
        Ok(match opcode {
            3 | 7 => out.raw(stat),
            4 => out.bytes(&node.data).raw(stat),
            6 => out.acl("world", "anyone").raw(stat),
            8 => out.list(&self.children(path)),
            12 => out.list(&self.children(path)).raw(stat),
            104 => out.i32(self.below(path).count() as i32),
            _ => panic!("opcode {opcode} is no read"),
        })
    }

    pub fn write(&mut self, op: &Op, session: i64, zxid: i64) -> Result<Message, i32> {
        let (path, out) = (&*op.path, Message::new());
        if path.is_empty() || path.contains(char::is_control) || (op.opcode, path) == (2, "/") {
            return Err(BAD_ARGUMENTS);
        }
        if matches!(op.opcode, 1 | 15 | 19) {
            return self.create(op, session, zxid);
        }
        let has_children = self.below(path).next().is_some();
        let node = self.0.get_mut(path).ok_or(NO_NODE)?;
        match op.opcode {
            _ if op.number != -1 && op.number != node.version => Err(BAD_VERSION),
            2 if has_children => Err(NOT_EMPTY),
            2 => {
                self.delete(path, zxid);
                Ok(out)
            }
            5 => {
                (node.data, node.mzxid) = (op.data.clone(), zxid);
                node.version += 1;
                Ok(self.stat(path))
            }
            _ => Ok(out),
        }
    }

    fn create(&mut self, op: &Op, session: i64, zxid: i64) -> Result<Message, i32> {
        let exists = self.0.contains_key(&op.path);
        let above = self.0.get_mut(parent(&op.path)).ok_or(NO_NODE)?;
        if exists {
            return Err(NODE_EXISTS);
        } else if above.owner != 0 {
            return Err(NO_CHILDREN_FOR_EPHEMERALS);
        }
        (above.created, above.pzxid) = (above.created + 1, zxid);
        let node = Znode {
            data: op.data.clone(),
            czxid: zxid,
            mzxid: zxid,
            pzxid: zxid,
            owner: if matches!(op.number, 1 | 3) {
                session
            } else {
                0
            },
            ..Znode::default()
        };
        self.0.insert(op.path.clone(), node);
        let out = Message::new().bytes(&op.path);
        Ok(match op.opcode {
            1 => out,
            _ => out.raw(&*self.stat(&op.path)),
        })
    }

    pub fn delete(&mut self, path: &str, zxid: i64) {
        self.0.remove(path);
        self.0.get_mut(parent(path)).unwrap().pzxid = zxid;
    }

    pub fn ephemerals(&self, session: i64) -> Vec<String> {
        let owned = self.0.iter().filter(|(_, node)| node.owner == session);
        owned.map(|(path, _)| path.clone()).collect()
    }

    /// What follows `path` and a slash, for each node below it.
    fn below(&self, path: &str) -> impl Iterator<Item = &str> {
        let prefix = format!("{}/", path.trim_end_matches('/'));
        let rests = self.0.keys().filter_map(move |it| it.strip_prefix(&prefix));
        rests.filter(|rest| !rest.is_empty())
    }

    fn children(&self, path: &str) -> Vec<&str> {
        self.below(path).filter(|it| !it.contains('/')).collect()
    }

    fn stat(&self, path: &str) -> Message {
        let (node, children) = (&self.0[path], self.children(path).len() as i32);
        let times = [node.czxid, node.mzxid, time(node.czxid), time(node.mzxid)];
        (times.into_iter().fold(Message::new(), Message::i64))
            .i32(node.version)
            .i32(2 * node.created - children)
            .i32(node.aversion)
            .i64(node.owner)
            .i32(node.data.len() as i32)
            .i32(children)
            .i64(node.pzxid)
    }
}
