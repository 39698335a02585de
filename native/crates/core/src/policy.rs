//! The owner's policy: who may do what under which path, what is padded, audited and covered.
//! A decision costs one hash look-up for each level of the path, however many rules there are.

use crate::format::PlainPath;
use crate::format::name::Place;
use crate::jute::{Malformed, Reader, Writer};
use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;
use hashbrown::HashMap;

const MAX_PADDING: usize = 1 << 20;
const MAX_GROUP: usize = 256;

/// A number for each rule's path, and `None` for a path that only leads to a rule.
pub(crate) type Sizes = HashMap<String, Option<usize>>;

/// The SHA-256 of a CA's certificate.
pub type CaId = [u8; 32];

/// Each level includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    #[default]
    None,
    /// The node lies on the way to a grant: the client may know that it exists, and its ACL.
    See,
    Read,
    Write,
}

pub struct Policy {
    restricted: bool,
    clients: HashMap<(CaId, String), Rights>,
    /// A multiple of 0 means the next power of two.
    padding: Sizes,
    pub(crate) cover: Arc<Sizes>,
    /// `false` for a path that only leads to an audited subtree.
    audited: HashMap<String, bool>,
}

#[derive(Clone, Default)]
pub struct Rights {
    /// The client is the owner, or the owner has no policy.
    unrestricted: bool,
    /// One principal's grants, with each path that leads to one.
    grants: Arc<HashMap<String, Grant>>,
}

#[derive(Clone, Copy, Default)]
struct Grant {
    subtree: Access,
    /// The most that a grant further down gives.
    below: Access,
}

/// One principal's entry in an encoded policy.
pub(crate) struct Rules<'a> {
    pub(crate) subject: &'a str,
    encoded: &'a [u8],
}

impl Policy {
    pub fn parse(encoded: &[u8]) -> Result<Self, Malformed> {
        let mut input = Reader::new(encoded);
        let mut policy = Self {
            restricted: input.flag()?,
            clients: HashMap::new(),
            padding: Sizes::new(),
            cover: Arc::default(),
            audited: HashMap::new(),
        };
        for _ in 0..input.count()? {
            let principal = (*input.fixed()?, input.string()?.into());
            let rights = policy.clients.entry(principal).or_default();
            for _ in 0..input.count()? {
                let (path, write) = (path(&mut input)?, input.flag()?);
                rights.grant(&path, if write { Access::Write } else { Access::Read });
            }
        }
        policy.padding = sizes(&mut input, MAX_PADDING)?;
        while input.finish().is_err() {
            // An empty path ends the audited ones.
            let top = input.bytes()?;
            if top.is_empty() {
                policy.cover = sizes(&mut input, MAX_GROUP)?.into();
                return input.finish().map(|()| policy);
            }
            let top = PlainPath::new(top).ok_or(Malformed)?;
            for prefix in prefixes(top.as_str()) {
                policy.audited.entry(prefix.into()).or_default();
            }
            policy.audited.insert(top.as_str().into(), true);
        }
        Ok(policy)
    }

    /// Takes the principals' entries out of an encoded policy, and gives what is left.
    pub(crate) fn split(encoded: &[u8]) -> Result<(Vec<u8>, Vec<Rules<'_>>), Malformed> {
        let mut input = Reader::new(encoded);
        let restricted = input.take(4)?;
        let clients = input.list(|input| {
            let (subject, encoded) = input.spanned(|input| {
                let (_ca, subject) = (input.bytes()?, input.string()?);
                input.list(|input| input.bytes().and_then(|_path| input.flag()))?;
                Ok(subject)
            })?;
            Ok(Rules { subject, encoded })
        })?;
        Ok(([restricted, &[0; 4], input.rest()].concat(), clients))
    }

    /// The encoded policy of these entries alone, with no padding rule.
    pub(crate) fn join(clients: &[&Rules]) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_i32(1);
        out.put_count(clients.len());
        clients.iter().for_each(|rules| out.put(rules.encoded));
        out.put_count(0);
        out
    }

    pub fn is_restricted(&self) -> bool {
        self.restricted
    }

    /// The rights that every client has, unless the policy tells clients apart.
    pub(crate) fn rights_of_all(&self) -> Option<Rights> {
        (!self.restricted).then(Rights::all)
    }

    pub(crate) fn audits(&self, path: &str) -> bool {
        prefixes(path)
            .map_while(|prefix| self.audited.get(prefix))
            .any(|&audited| audited)
    }

    /// The rights of `subject` under the first of `cas` that the policy names it with.
    pub fn rights(&self, cas: &[CaId], subject: &str) -> Rights {
        let named = cas
            .iter()
            .find_map(|ca| self.clients.get(&(*ca, String::from(subject))));
        self.rights_of_all().or(named.cloned()).unwrap_or_default()
    }

    /// How many bytes to add to `length` bytes of data at `path`. The deepest rule wins.
    pub fn padding(&self, path: &PlainPath, length: usize) -> usize {
        let rule = rules(&self.padding, path.as_str())
            .last()
            .map(|(_, multiple)| multiple);
        // Empty data fills a block too, or it would stand out.
        match rule {
            None | Some(1) => 0,
            Some(0) => length.next_power_of_two() - length,
            Some(multiple) => length.max(1).next_multiple_of(multiple) - length,
        }
    }

    /// The cover rules at and above `path`, the outermost first.
    pub(crate) fn cover_rules<'a>(&self, path: &'a str) -> impl Iterator<Item = (&'a str, usize)> {
        rules(&self.cover, path)
    }

    /// About how many siblings a read of `path` fetches. The deepest rule above it wins.
    pub(crate) fn group_size(&self, path: &PlainPath) -> Option<usize> {
        let above = |(rule, _): &(&str, usize)| rule.len() < path.as_str().len();
        let (_, size) = self.cover_rules(path.as_str()).filter(above).last()?;
        (!Place::is_plain_path(path)).then_some(size)
    }
}

fn path(input: &mut Reader) -> Result<PlainPath, Malformed> {
    PlainPath::new(input.bytes()?).ok_or(Malformed)
}

fn sizes(input: &mut Reader, most: usize) -> Result<Sizes, Malformed> {
    let mut sizes = Sizes::new();
    for _ in 0..input.count()? {
        let (path, size) = (path(input)?, input.u32()? as usize);
        if size > most {
            return Err(Malformed);
        }
        for prefix in prefixes(path.as_str()) {
            sizes.entry(prefix.into()).or_default();
        }
        sizes.insert(path.as_str().into(), Some(size));
    }
    Ok(sizes)
}

fn rules<'a>(sizes: &Sizes, path: &'a str) -> impl Iterator<Item = (&'a str, usize)> {
    prefixes(path)
        .map_while(|prefix| Some((prefix, *sizes.get(prefix)?)))
        .filter_map(|(prefix, size)| Some((prefix, size?)))
}

impl Rights {
    pub(crate) fn all() -> Self {
        Self {
            unrestricted: true,
            ..Self::default()
        }
    }

    fn grant(&mut self, path: &PlainPath, access: Access) {
        let grants = Arc::make_mut(&mut self.grants);
        for prefix in prefixes(path.as_str()) {
            let grant = grants.entry(prefix.into()).or_default();
            if prefix == path.as_str() {
                grant.subtree = grant.subtree.max(access);
            } else {
                grant.below = grant.below.max(access);
            }
        }
    }

    /// The most that any grant below `path` gives.
    pub(crate) fn below(&self, path: &PlainPath) -> Access {
        (self.grants.get(path.as_str())).map_or(Access::None, |grant| grant.below)
    }

    pub fn access(&self, path: &PlainPath) -> Access {
        if self.unrestricted {
            return Access::Write;
        }
        // A quota node spells the path that it refers to, so it is as secret as that path.
        // Changing a quota needs the right to write the quota tree as well.
        let mut path = path.as_str();
        let mut cap = Access::Write;
        while let Some(referred) = below(path, "/zookeeper/quota") {
            cap = cap.min(self.granted(path).max(Access::Read));
            path = referred;
        }
        // Clients need these at start, and the host knows them anyway.
        let public = match path {
            "/" | "/zookeeper" => Access::See,
            "/zookeeper/config" => Access::Read,
            _ => Access::None,
        };
        self.granted(path).max(public).min(cap)
    }

    fn granted(&self, path: &str) -> Access {
        let mut inherited = Access::None;
        for prefix in prefixes(path) {
            let Some(grant) = self.grants.get(prefix) else {
                return inherited;
            };
            inherited = inherited.max(grant.subtree);
        }
        // The path is in the table, so it is a grant or leads to one.
        inherited.max(Access::See)
    }
}

/// `/`, `/a` and `/a/b` for `/a/b`: whole chunks only.
pub(crate) fn prefixes(path: &str) -> impl Iterator<Item = &str> {
    let ancestors = path
        .match_indices('/')
        .map(move |(end, _)| &path[..end.max(1)]);
    ancestors.chain((path.len() > 1).then_some(path))
}

/// `path` as seen from `top`, if it is `top` or lies under it.
fn below<'a>(path: &'a str, top: &str) -> Option<&'a str> {
    match path.strip_prefix(top)? {
        "" => Some("/"),
        rest => rest.starts_with('/').then_some(rest),
    }
}
