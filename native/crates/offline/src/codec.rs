//! The calls behind `CoreLibrary.java`. Messages are in ZooKeeper's encoding.
#![forbid(unsafe_code)]

use securekeeper_core::format::envelope::{self, OpenError, Payload};
use securekeeper_core::format::name::Place;
use securekeeper_core::format::{Damaged, Keyset, NameCache, PlainPath};
use securekeeper_core::jute::{Malformed, Reader, Writer};
use securekeeper_core::ledger::Review;
use securekeeper_core::policy::Policy;
use std::cell::RefCell;

const STORE_NODE: i32 = 1;
const OPEN_NODE: i32 = 2;
const STORE_ID: i32 = 3;
const OPEN_ID: i32 = 4;
const ACCESS: i32 = 5;
const PADDING: i32 = 6;
const IS_PLAIN: i32 = 7;
const WRITER_OF_CLIENT: i32 = 8;
const WRITER_OF_NODE: i32 = 9;

// What `OPEN_NODE` found.
const GENUINE: i32 = 0;
const BAD_NAME: i32 = 1;
const BAD_VALUE: i32 = 2;
const UNKNOWN_EPOCH: i32 = 3;

pub struct Codec {
    /// Questions about the policy need no keys.
    keys: Option<Keyset>,
    policy: Policy,
    /// Nodes come in the order of a walk, so most have the parent of the one before.
    names: RefCell<NameCache>,
    review: RefCell<Option<Review>>,
}

impl Codec {
    /// `nullable` keyset, `bytes` policy.
    pub fn parse(input: &[u8]) -> Result<Self, Malformed> {
        let mut input = Reader::new(input);
        let keys = input.nullable()?.map(Keyset::parse).transpose()?;
        let policy = Policy::parse(input.bytes()?)?;
        input.finish()?;
        Ok(Self {
            keys,
            policy,
            names: RefCell::new(NameCache::new(0)),
            review: RefCell::default(),
        })
    }

    pub fn call(&self, op: i32, input: &[u8]) -> Result<Vec<u8>, Malformed> {
        let (mut input, mut out) = (Reader::new(input), Vec::new());
        match op {
            STORE_NODE => self.store_node(&mut input, &mut out)?,
            OPEN_NODE => self.open_node(&mut input, &mut out)?,
            STORE_ID => out.put_bytes(self.store_id(input.string()?, input.string()?)?.as_bytes()),
            OPEN_ID => {
                let id = self.open_id(input.string()?, input.string()?)?;
                out.put_nullable(id.as_deref().map(str::as_bytes).ok());
            }
            ACCESS => {
                let rights = self.policy.rights(&[*input.fixed()?], input.string()?);
                out.put_i32(rights.access(&path(&mut input)?) as i32);
            }
            PADDING => out.put_count(
                self.policy
                    .padding(&path(&mut input)?, input.u32()? as usize),
            ),
            IS_PLAIN => {
                let path = PlainPath::new(input.bytes()?);
                out.put_i32(path.as_ref().is_some_and(Place::is_plain_path).into());
            }
            WRITER_OF_CLIENT => out.put_u32(self.keys()?.writer(input.fixed()?, input.string()?)),
            WRITER_OF_NODE => {
                let (path, data, version) = (path(&mut input)?, input.nullable()?, input.i32()?);
                let scratch = &mut Vec::new();
                let payload = envelope::open(self.keys()?, &path, data, version, scratch);
                out.put_u32(payload.map_or(0, |payload| payload.writer));
            }
            _ if Review::OPS.contains(&op) => {
                let (keys, mut review) = (self.keys()?, self.review.borrow_mut());
                let review = review.get_or_insert_with(|| Review::new(keys));
                review
                    .call(keys, op, &mut input, &mut out)
                    .map_err(|_| Malformed)?;
            }
            _ => return Err(Malformed),
        }
        input.finish()?;
        Ok(out)
    }

    /// Path, data and version, to the stored path and data.
    fn store_node(&self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Malformed> {
        let (path, data, version) = (path(input)?, input.nullable()?, input.i32()?);
        let keys = self.keys()?;
        let (stored, place) = self.names.borrow_mut().encode(&keys.names, &path);
        out.put_bytes(stored.as_bytes());
        let length = data.map_or(0, <[u8]>::len);
        // A root that nobody has written has no envelope, as in a new cluster.
        if place.is_plain() || (path.is_root() && version == 0 && length == 0) {
            out.put_nullable(data);
            return Ok(());
        }
        let payload = Payload {
            writer: 0,
            data,
            version: Some(version),
            padding: self.policy.padding(&path, length),
        };
        let slot = out.slot();
        envelope::seal(keys, &path, &payload, out);
        out.end_bytes(slot);
        Ok(())
    }

    /// Stored path, data and version, to a verdict and then what is genuine: the path, the data.
    fn open_node(&self, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Malformed> {
        let (stored, data, version) = (input.bytes()?, input.nullable()?, input.i32()?);
        let keys = self.keys()?;
        let mut names = self.names.borrow_mut();
        let Ok(path) = names.decode(&keys.names, stored) else {
            out.put_i32(BAD_NAME);
            return Ok(());
        };
        names.encode_parent(&keys.names, &path.parent());
        let mut scratch = Vec::new();
        let opened = if Place::is_plain_path(&path) {
            Ok(data)
        } else {
            envelope::open(keys, &path, data, version, &mut scratch).map(|payload| payload.data)
        };
        out.put_i32(match opened {
            Ok(_) => GENUINE,
            Err(OpenError::Damaged) => BAD_VALUE,
            Err(OpenError::UnknownEpoch(_)) => UNKNOWN_EPOCH,
        });
        out.put_bytes(path.as_str().as_bytes());
        out.put_nullable(opened.unwrap_or_default());
        Ok(())
    }

    /// Ids of other schemes stay as they are, since the host has to match them.
    fn store_id(&self, scheme: &str, id: &str) -> Result<String, Malformed> {
        let credentials = &self.keys()?.credentials;
        Ok(match scheme {
            "digest" => credentials.store_digest(id),
            "x509" => credentials.store_x509(id),
            _ => id.into(),
        })
    }

    fn open_id(&self, scheme: &str, stored: &str) -> Result<Result<String, Damaged>, Malformed> {
        let credentials = &self.keys()?.credentials;
        Ok(match scheme {
            // Recovery reads the user part only. With another hash, another password would match.
            "digest" => credentials.recover_digest(stored).and_then(|id| {
                (credentials.store_digest(&id) == stored)
                    .then_some(id)
                    .ok_or(Damaged)
            }),
            "x509" => credentials.recover_x509(stored),
            _ => Ok(stored.into()),
        })
    }

    fn keys(&self) -> Result<&Keyset, Malformed> {
        self.keys.as_ref().ok_or(Malformed)
    }
}

fn path(input: &mut Reader) -> Result<PlainPath, Malformed> {
    PlainPath::new(input.bytes()?).ok_or(Malformed)
}
