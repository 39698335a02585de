//! A request on one path, alone or as part of a multi, on its way to ZooKeeper.

use super::opcode::{self, Body, Node, Row, Scope, Shape, Sight, Treatment};
use super::target::{Denied, Kind, Target};
use super::{Context, acl, code};
use crate::format::envelope::{self, Payload};
use crate::format::name::Place;
use crate::format::{PlainPath, sequential};
use crate::jute::{Malformed, Reader, Writer};
use crate::policy::Access;
use alloc::vec::Vec;

/// The create modes for which ZooKeeper appends a number.
pub(super) const SEQUENTIAL_MODES: [i32; 3] = [2, 3, 6];

/// What is kept of the request, to check and translate its result.
#[derive(Clone)]
pub(super) struct Step {
    pub(super) node: Node,
    pub(super) target: Target,
    /// The length of the data that the request writes.
    pub(super) written: Option<usize>,
    /// How much of the stored value is padding, where a Stat comes without it and this is known.
    pub(super) padding: u64,
    /// The path as the client spelt it, for a reply that repeats it.
    pub(super) echo: Vec<u8>,
    /// The request's last field: a watch flag, a mode or a type of watcher.
    pub(super) tail: i32,
    /// The client gave the empty path, on which ZooKeeper reads the root but no watch ever fires.
    pub(super) blank: bool,
    /// Its damage has been reported with that of its group, and must not stand out.
    pub(super) muted: bool,
}

/// A part of a multi. `None` was denied and not sent.
pub(super) type Part = Option<Step>;

impl Step {
    /// Reads one request and, if the policy allows it, appends its translation.
    pub(super) fn translate(
        context: &mut Context,
        node: Node,
        input: &mut Reader,
        out: &mut Vec<u8>,
    ) -> Result<Result<Self, Denied>, Malformed> {
        let asked = input.bytes()?;
        let writes = matches!(node.body, Body::Create | Body::SetData);
        let data = if writes { input.nullable()? } else { None };
        let null_acl = input.at_null();
        let entries = match node.body {
            Body::Create | Body::Acl => Some(acl::read(input)?),
            Body::SetData | Body::Nothing => None,
        };
        // A create's mode, or the version that setData expects.
        let number = if writes { Some(input.i32()?) } else { None };
        let tail = input.take(node.tail)?;

        if !context.can_pad
            && let Some(path) = PlainPath::new(asked).filter(|it| needs_padding(context, node, it))
        {
            let kind = Kind::Node;
            return Ok(Err(Denied { path, kind }));
        }
        let sequential = node.body == Body::Create
            && number.is_some_and(|mode| SEQUENTIAL_MODES.contains(&mode));
        let target = match Target::write(context, asked, sequential, node.needs, out) {
            Ok(target) => target,
            Err(denied) => return Ok(Err(denied)),
        };

        if writes {
            let version = match (node.body, number) {
                (Body::Create, _) => Some(0),
                (_, Some(-1) | None) => None,
                (_, Some(expected)) => Some(expected.wrapping_add(1)),
            };
            write_data(context, &target, data, version, out);
        }
        match entries {
            // In a multi, ZooKeeper's error for a null list is not that for an empty one.
            Some(_) if null_acl => out.put_nullable(None),
            Some(entries) => acl::write_stored(context.bundle, &entries, out),
            None => {}
        }
        if let Some(number) = number {
            out.put_i32(number);
        }
        out.put(tail);
        Ok(Ok(Self {
            node,
            target,
            written: writes.then(|| data.map_or(0, <[u8]>::len)),
            padding: 0,
            echo: if node.reply == Shape::Echo {
                asked.into()
            } else {
                Vec::new()
            },
            tail: tail.iter().fold(0, |high, &low| high << 8 | i32::from(low)),
            blank: asked.is_empty(),
            muted: false,
        }))
    }

    /// Appends a read of the enclave's own, with no watch. Its result is not for the client.
    pub(super) fn own(
        context: &mut Context,
        opcode: i32,
        path: PlainPath,
        out: &mut Vec<u8>,
    ) -> Self {
        let Treatment::Node(node) = opcode::row(opcode, Scope::Alone).treatment else {
            unreachable!("a read of one path");
        };
        let target = Target::own(context, path, out);
        out.push(0);
        Self {
            node,
            target,
            written: None,
            padding: 0,
            echo: Vec::new(),
            tail: 0,
            blank: false,
            muted: false,
        }
    }

    pub(super) fn row(&self) -> Row {
        opcode::row(self.node.opcode, Scope::Alone)
    }

    /// A write is recorded as it leaves, since it counts even if no reply comes.
    pub(super) fn record_request(&self, context: &mut Context) {
        if self.node.needs == Access::Write {
            self.record(context, code::OK);
        }
    }

    pub(super) fn record_result(&self, context: &mut Context, result: i32) {
        if self.node.needs != Access::Write || result != code::OK {
            self.record(context, result);
        }
    }

    fn record(&self, context: &mut Context, result: i32) {
        let Target { path, kind, .. } = &self.target;
        context.record(self.node.opcode, result, path, kind);
    }

    /// What its texts take of the heap, with the allocator's own bytes.
    pub(super) fn held(&self) -> usize {
        let prefix = match &self.target.kind {
            Kind::Sequential(prefix) => prefix.text().len(),
            Kind::Node | Kind::Bad => 0,
        };
        self.target.path.as_str().len() + prefix + self.echo.len() + 64
    }
}

/// Whether the reply's true length would show what the owner's rules hide. This goes by the rules
/// alone, since a refusal that depended on the value would show something too.
fn needs_padding(context: &Context, node: Node, path: &PlainPath) -> bool {
    let (policy, sight) = (
        &context.bundle.policy,
        opcode::row(node.opcode, Scope::Alone).sight,
    );
    let padded = node.reply == Shape::DataStat && policy.padding(path, 0) > 0;
    let covered = matches!(sight, Sight::Group | Sight::Kept) && policy.group_size(path).is_some();
    covered || (padded && !Place::is_plain_path(path))
}

fn write_data(
    context: &Context,
    target: &Target,
    data: Option<&[u8]>,
    version: Option<i32>,
    out: &mut Vec<u8>,
) {
    let keys = &context.bundle.keys;
    let padding = context
        .bundle
        .policy
        .padding(&target.path, data.map_or(0, <[u8]>::len));
    let payload = Payload {
        data,
        version,
        padding,
        writer: context.writer,
    };
    match &target.kind {
        Kind::Bad => out.put_nullable(None),
        Kind::Node if target.place.is_plain() => out.put_nullable(data),
        Kind::Node => {
            let slot = out.slot();
            envelope::seal(keys, &target.path, &payload, out);
            out.end_bytes(slot);
        }
        Kind::Sequential(prefix) => {
            let slot = out.slot();
            sequential::seal_pending(keys, prefix, &payload, out);
            out.end_bytes(slot);
        }
    }
}
