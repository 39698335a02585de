//! A client's request, on its way to ZooKeeper.

use super::expected::Expected;
use super::opcode::{self, Body, Node, Proof, Scope, Treatment};
use super::pending::Queue;
use super::step::Step;
use super::target::{Denied, Kind};
use super::vetting::Claim;
use super::{Context, MAX_BATCH, Refusal, acl, ancestor, code, multi};
use crate::fault::End;
use crate::format::PlainPath;
use crate::jute::{Malformed, Reader, Writer, narrow};
use crate::policy::Access;
use alloc::vec::Vec;

/// Where a frame's body starts, behind its length, xid and opcode.
pub(super) const BODY: usize = 12;

/// A request whose body is translated.
pub(super) struct Request {
    pub(super) client_xid: i32,
    pub(super) opcode: i32,
    pub(super) expected: Expected,
    /// The length of the client's frame.
    pub(super) size: usize,
}

impl Request {
    /// One that no client has asked for.
    pub(super) fn own(opcode: i32, expected: Expected) -> Self {
        Self {
            client_xid: 0,
            opcode,
            expected,
            size: 0,
        }
    }
}

/// Appends a frame that still lacks all before its body. What follows a request's last field is
/// ignored, as by stock, so a client can pad there.
pub(super) fn translate(
    context: &mut Context,
    frame: &[u8],
    out: &mut Vec<u8>,
) -> Result<Request, End> {
    let mut input = Reader::new(frame);
    let (Ok(client_xid), Ok(mut opcode)) = (input.i32(), input.i32()) else {
        return Err(End::Client("a request has no header"));
    };
    let header = out.len() + 4;
    out.put(&[0; BODY]);
    let expected = match body(context, &mut opcode, &mut input, out) {
        Ok(_) if out.len() - header > context.max_stored_frame => {
            Expected::Refused(code::BAD_ARGUMENTS)
        }
        Ok(expected) => expected,
        Err(Refusal(error)) => Expected::Refused(error),
    };
    Ok(Request {
        client_xid,
        opcode,
        expected,
        size: frame.len(),
    })
}

/// Finishes the frame at `start`, or makes it a ping if the enclave answers.
pub(super) fn send(
    context: &mut Context,
    queue: &mut Queue,
    request: Request,
    start: usize,
    out: &mut Vec<u8>,
) {
    let (mut opcode, mut expected) = (request.opcode, request.expected);
    let mut claim = None;
    if let Some(vetting) = queue.vetting.as_mut().filter(|_| !expected.is_ping()) {
        if let Expected::Step(step) = &mut expected
            && step.row().proof == Proof::Turn
        {
            let path = core::mem::take(&mut step.echo);
            (opcode, expected) = (opcode::MULTI, Expected::Sync(path));
            out.truncate(start + BODY);
            multi::put_end(out);
        }
        match vetting.request(context, opcode, start + BODY, out) {
            Ok(made) => claim = made,
            Err(Refusal(error)) => expected = Expected::Refused(error),
        }
    }
    if expected.is_ping() {
        opcode = opcode::PING;
        out.truncate(start + BODY);
    }
    expected
        .steps()
        .for_each(|step| step.record_request(context));
    let asks = queue.vetting.is_some() && expected.is_in_turn();
    let query = asks.then(|| Claim::query(claim.as_ref()));
    let xid = queue.push(request.client_xid, expected, claim, request.size);
    let head = [narrow(out.len() - start - 4), xid, opcode].map(i32::to_be_bytes);
    out[start..start + BODY].copy_from_slice(head.as_flattened());
    let cost = opcode::row(opcode, Scope::Alone).cost;
    context.notices.request(&out[start..], xid, cost, query);
}

fn body(
    context: &mut Context,
    opcode: &mut i32,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<Expected, Refusal> {
    Ok(match opcode::row(*opcode, Scope::Alone).treatment {
        Treatment::Node(node) => return single(context, node, opcode, input, out),
        Treatment::Multi(scope) => multi::request(context, scope, input, out)?,
        Treatment::SetWatches(lists) => {
            out.put_i64(input.i64()?);
            (0..lists).try_for_each(|_| watches(context, input, out))?;
            Expected::SetWatches
        }
        Treatment::GetEphemerals => {
            let prefix = input.nullable()?.unwrap_or_default();
            out.put_bytes(b"/");
            // ZooKeeper takes a prefix that is blank, or `/` among blanks, to mean all.
            let mut visible = prefix.iter().filter(|&&byte| byte > b' ');
            let all = matches!((visible.next(), visible.next()), (None | Some(b'/'), None));
            Expected::Ephemerals(if all { Vec::new() } else { prefix.into() })
        }
        Treatment::Auth => {
            acl::translate_auth(context.bundle, input, out)?;
            Expected::Auth
        }
        Treatment::Sasl if context.bundle.opens(b"sasl") => {
            out.put_nullable(input.nullable()?);
            Expected::Sasl
        }
        Treatment::Sasl => {
            context.notices.advice(
                "it tried SASL, which the owner has not allowed. A Java client does that when it finds a JAAS `Client` section: start it with -Dzookeeper.sasl.client=false, or have the owner run `trust add --auth-scheme sasl`",
            );
            Expected::Refused(code::AUTH_FAILED)
        }
        Treatment::WhoAmI => Expected::WhoAmI,
        Treatment::Reconfig => {
            let path = PlainPath::new(b"/zookeeper/config").ok_or(Malformed)?;
            if context.rights.access(&path) < Access::Write {
                let kind = Kind::Node;
                context.deny(*opcode, &Denied { path, kind });
                return Err(Refusal(code::NO_AUTH));
            }
            // The joining servers, the leaving ones, the new members; then the version.
            for _ in 0..3 {
                out.put_nullable(input.nullable()?);
            }
            out.put_i64(input.i64()?);
            Expected::Config
        }
        Treatment::Ping => Expected::Ping,
        Treatment::Close => Expected::Close,
        Treatment::Refuse => Expected::Refused(code::UNIMPLEMENTED),
    })
}

fn single(
    context: &mut Context,
    node: Node,
    opcode: &mut i32,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<Expected, Refusal> {
    let whole = input.clone();
    match Step::translate(context, node, input, out)? {
        Ok(step) => Ok(Expected::Step(step)),
        Err(Denied {
            path,
            kind: Kind::Node,
        }) if node.body == Body::Create && context.rights.below(&path) > Access::None => {
            ancestor::create(context, &path, opcode, whole, out)
        }
        Err(denied) => {
            context.deny(node.opcode, &denied);
            Err(Refusal(code::NO_AUTH))
        }
    }
}

/// One list of paths to watch again, without those that the client could not have watched.
fn watches(context: &mut Context, input: &mut Reader, out: &mut Vec<u8>) -> Result<(), Refusal> {
    let (slot, mut kept) = (out.slot(), 0);
    for _ in 0..input.count()? {
        if out.len() > MAX_BATCH + context.max_stored_frame {
            return Err(Refusal(code::BAD_ARGUMENTS));
        }
        let path = PlainPath::new(input.bytes()?);
        if let Some(path) = path.filter(|path| context.rights.access(path) >= Access::See) {
            let (stored, _) = context.name_cache.encode(&context.bundle.keys.names, &path);
            out.put_bytes(stored.as_bytes());
            kept += 1;
        }
    }
    out.end_count(slot, kept);
    Ok(())
}
