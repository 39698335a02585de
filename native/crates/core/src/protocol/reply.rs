//! A reply from the host, on its way to the client.

use super::answer::Stat;
use super::cover::{Answered, Cover};
use super::event::{Event, reveal, write_ping};
use super::expected::Expected;
use super::pending::Queue;
use super::{Context, Failure, MALFORMED_REPLY, Reply, acl, code, multi, xid};
use crate::fault::End;
use crate::jute::{Malformed, Reader, Writer};
use alloc::vec::Vec;

/// Leaves one whole frame in `reply`, or nothing.
pub(super) fn translate(
    context: &mut Context,
    queue: &mut Queue,
    mut cover: Option<&mut Cover>,
    frame: &[u8],
    reply: &mut Reply,
) -> Result<(), End> {
    let out = &mut *reply.frame;
    let mut input = Reader::new(frame);
    let (Ok(xid), Ok(mut zxid), Ok(mut error)) = (input.i32(), input.i64(), input.i32()) else {
        return Err(MALFORMED_REPLY);
    };
    if xid == xid::EVENT {
        let parsed = Event::parse(zxid, &mut input).map_err(|_| MALFORMED_REPLY)?;
        return event(context, queue, cover, parsed, out);
    }
    if let (xid::PULSE, Some(vetting)) = (xid, &mut queue.vetting) {
        return vetting
            .pulse(context)
            .map(|()| write_ping(vetting.zxid, out));
    }
    let mut pending = queue.pop(xid).ok_or(End::Host(
        "a reply from ZooKeeper answers no request, or comes out of turn",
    ))?;
    let stored = input.rest();
    if let Some(vetting) = &mut queue.vetting {
        let claim = pending.claim.as_deref();
        error = vetting.reply(context, claim, &mut pending.expected, error, stored)?;
        if matches!(pending.expected, Expected::Ping) {
            vetting.defer_ping(context);
            return Ok(());
        }
        // People use it as a fencing token, and the client names it to set its watches again.
        zxid = if pending.expected.is_in_turn() {
            vetting.zxid
        } else {
            0
        };
    }
    let mut answered = Answered {
        expected: pending.expected,
        error,
        body: stored.into(),
        room: 0,
    };
    if let Some(cover) = &mut cover {
        let Some(reduced) = cover.reply(context, answered)? else {
            return Ok(());
        };
        answered = reduced;
    }
    let (expected, input) = (&answered.expected, &mut Reader::new(&answered.body));

    let length = out.slot();
    out.put_i32(if matches!(expected, Expected::Ping) {
        xid::PING
    } else {
        pending.client_xid
    });
    out.put_i64(zxid);
    let header = out.len();
    out.put_i32(code::OK);
    let translated = match (expected, answered.error) {
        (expected, code::OK) => body(context, expected, input, out),
        (Expected::Ancestor, code::NO_NODE) => {
            context.notices.denied();
            Err(Failure::Call(code::NO_AUTH))
        }
        (_, error) => Err(Failure::Call(error)),
    };
    let error = match translated {
        Ok(padding) => {
            reply.padding = padding;
            code::OK
        }
        Err(Failure::Call(error)) => {
            expected
                .steps()
                .for_each(|step| step.record_result(context, error));
            out.truncate(header);
            out.put_i32(error);
            // Stock fails SASL with a null token. Without it, the Java client reconnects for ever.
            if matches!(
                expected,
                Expected::Sasl | Expected::Refused(code::AUTH_FAILED)
            ) {
                out.put_nullable(None);
            }
            error
        }
        Err(Failure::Session(end)) => {
            out.clear();
            return Err(end);
        }
    };
    out.end_bytes(length);
    if let (Some(cover), Expected::Step(step)) = (cover, expected) {
        cover.observe(context, step, error);
    }
    reply.pad_to(answered.room);
    match expected {
        Expected::Close => Err(End::Orderly),
        Expected::Refused(code::UNIMPLEMENTED) => {
            Err(End::Client("the client sent an unknown or internal opcode"))
        }
        _ => Ok(()),
    }
}

fn event(
    context: &mut Context,
    queue: &mut Queue,
    cover: Option<&mut Cover>,
    mut event: Event,
    out: &mut Vec<u8>,
) -> Result<(), End> {
    let cover = cover.map(|cover| (cover, Cover::unmark(&mut event)));
    let Some(zxid) = queue.vet(context, &event)? else {
        return Ok(());
    };
    event.zxid = zxid;
    if cover.is_none_or(|(cover, marks)| cover.event(context, &event, marks))
        && let Some(path) = reveal(context, event.path)
    {
        let path = path.as_str().as_bytes();
        Event { path, ..event }.write(out);
    }
    Ok(())
}

/// Returns how many bytes of padding the reply's payloads had.
fn body(
    context: &mut Context,
    expected: &Expected,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<usize, Failure> {
    let mut padding = 0;
    match expected {
        Expected::Step(step) => padding = step.finish(context, input, out)?,
        Expected::Multi(parts) => padding = multi::reply(context, parts, input, out)?,
        Expected::Ephemerals(prefix) => ephemerals(context, prefix, input, out)?,
        Expected::Sync(path) => {
            multi::reply(context, &[], input, &mut Vec::new())?;
            out.put_bytes(path);
        }
        Expected::WhoAmI => acl::translate_who_am_i(context.bundle, input, out)?,
        Expected::Config => {
            out.put_nullable(input.nullable()?);
            out.put(&Stat::parse(input)?.0);
        }
        Expected::Sasl => out.put_nullable(input.nullable()?),
        Expected::SetWatches | Expected::Ping | Expected::Close | Expected::Auth => {}
        Expected::Fetch(_) | Expected::Subscribe | Expected::Watch(_) => {
            unreachable!("cover has answered it")
        }
        Expected::Ancestor => return Err(Failure::Call(code::NODE_EXISTS)),
        Expected::Refused(error) => return Err(Failure::Call(*error)),
        Expected::DeniedMulti { parts, denied } => multi::denial(*parts, *denied, out),
    }
    input.finish()?;
    Ok(padding)
}

fn ephemerals(
    context: &mut Context,
    prefix: &[u8],
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<(), Malformed> {
    let (slot, mut shown) = (out.slot(), 0);
    for _ in 0..input.count()? {
        let path = reveal(context, input.bytes()?);
        if let Some(path) = path.filter(|path| path.as_str().as_bytes().starts_with(prefix)) {
            out.put_bytes(path.as_str().as_bytes());
            shown += 1;
        }
    }
    out.end_count(slot, shown);
    Ok(())
}
