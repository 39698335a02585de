//! A create of a node that only lies on the way to the client's grants.
//!
//! Other clients' subtrees may come to hang from that node, so its maker must gain no hold on it:
//! it has no data, an open ACL, and no session or timer that would take it away.

use super::expected::Expected;
use super::opcode::{self, Node, Scope, Treatment};
use super::step::Step;
use super::{Context, Refusal, acl};
use crate::format::PlainPath;
use crate::format::name::Place;
use crate::jute::{Malformed, Reader, Writer};
use crate::policy::Access;
use alloc::vec::Vec;

const PERSISTENT: i32 = 0;
const CONTAINER: i32 = 4;

/// `asked` is the client's whole request, behind its header.
pub(super) fn create(
    context: &mut Context,
    path: &PlainPath,
    opcode: &mut i32,
    mut asked: Reader,
    out: &mut Vec<u8>,
) -> Result<Expected, Refusal> {
    let (_path, data, _acl) = (asked.bytes()?, asked.nullable()?, acl::read(&mut asked)?);
    // Curator makes missing parents as containers.
    let is_bare_parent = data.is_none_or(<[u8]>::is_empty)
        && matches!(asked.i32()?, PERSISTENT | CONTAINER)
        && *opcode != opcode::CREATE_TTL;
    if !is_bare_parent || context.rights.below(path) < Access::Write || Place::is_plain_path(path) {
        // "Create if needed" still counts on NodeExists for a node that is there.
        *opcode = opcode::EXISTS;
        out.put_bytes(context.bundle.keys.names.encode(path).0.as_str().as_bytes());
        out.push(0);
        return Ok(Expected::Ancestor);
    }
    if *opcode == opcode::CREATE_CONTAINER {
        *opcode = opcode::CREATE2;
    }
    let Treatment::Node(node) = opcode::row(*opcode, Scope::Alone).treatment else {
        unreachable!("a create");
    };
    let mut request = Vec::new();
    request.put_bytes(path.as_str().as_bytes());
    request.put_nullable(data);
    acl::write_open(&mut request);
    request.put_i32(PERSISTENT);
    let needs = Access::See;
    let made = Step::translate(
        context,
        Node { needs, ..node },
        &mut Reader::new(&request),
        out,
    )?;
    // With its own row again, the audit trail takes it for the write that it is.
    let step = made.map_err(|_| Malformed)?;
    Ok(Expected::Step(Step { node, ..step }))
}
