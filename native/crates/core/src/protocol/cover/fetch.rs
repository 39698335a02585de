//! A read of a covered node becomes one `multiRead` of its parent and its whole group. The parent's
//! Stat shows whether the roster still held, so the answer is that of one point in time.

use super::roster::{Roster, Rosters};
use super::{Job, group_size};
use crate::fault::End;
use crate::jute::{Malformed, Reader, Writer};
use crate::protocol::answer::{Answer, Stat, Stored};
use crate::protocol::expected::Expected;
use crate::protocol::opcode::{self, Shape, Sight};
use crate::protocol::request::{BODY, Request};
use crate::protocol::step::Step;
use crate::protocol::{Context, Failure, WRONG_REPLY, code, multi};
use alloc::vec::Vec;

/// The length and header of a reply, the header of a part, and a part that is an error.
pub(super) const FRAME: usize = 20;
const PART: usize = 9;
const FAILED_PART: usize = PART + 4;

/// These bound the heap and the time of one call: the parts of a client's `multiRead`, and of a fetch.
const MAX_ASKED: usize = 1024;
const MAX_SENT: usize = 16 * MAX_ASKED;

/// A part's result with its bytes, or its error code.
type Outcome<'a> = Result<(Answer<'a>, &'a [u8]), i32>;

fn size_for(context: &Context, step: &Step) -> Option<usize> {
    group_size(context, &step.target).filter(|_| step.row().sight == Sight::Group)
}

impl Job {
    /// Appends the frame of a fetch, and also gives the parts that ACLs should not bind, as the
    /// notice lists them. Gives nothing if the job is to be sent as it stands.
    pub(super) fn fetch(
        &mut self,
        context: &mut Context,
        rosters: &Rosters,
        out: &mut Vec<u8>,
    ) -> Result<Option<(Request, Vec<u8>)>, End> {
        let (asked, start) = (&self.request.expected, out.len());
        if !asked.steps().any(|step| size_for(context, step).is_some()) {
            return Ok(None);
        }
        let end = start + context.max_stored_frame;
        out.put(&[0; BODY]);
        let (mut sent, mut listed, mut exemptions) = (Vec::new(), Vec::new(), Vec::new());
        (self.counts, self.blind) = (Vec::new(), false);
        let uncovered = &mut Reader::new(&self.frame[BODY..]);
        let mut too_large = matches!(asked, Expected::Multi(parts) if parts.len() > MAX_ASKED);
        for step in asked.steps() {
            if too_large {
                break;
            }
            let as_it_was = match self.request.opcode {
                opcode::MULTI_READ => sent_part(uncovered).expect("it was written here"),
                _ => &[],
            };
            let first = sent.len();
            if let Some(size) = size_for(context, step) {
                let (parent, tag) = (step.target.path.parent(), step.target.place.tag_bits());
                let roster = rosters.get(&parent);
                self.blind |= roster.is_none();
                let lists = (roster.is_none() || self.lists) && !listed.contains(&parent);
                let mut read = |opcode, path, exempt, out: &mut Vec<u8>| {
                    multi::put_header(opcode, -1, out);
                    let at = out.len();
                    sent.push(Step::own(context, opcode, path, out));
                    if exempt {
                        exemptions.put_count(sent.len() - 1);
                        exemptions.push((opcode == opcode::GET_CHILDREN).into());
                        exemptions.put(&out[at..out.len() - 1]);
                    }
                };
                read(opcode::GET_DATA, parent.clone(), true, out);
                if lists {
                    read(opcode::GET_CHILDREN, parent.clone(), true, out);
                }
                for name in roster.iter().flat_map(|roster| roster.group(tag, size)) {
                    let mut member = parent.clone();
                    member.push(name);
                    read(opcode::GET_DATA, member, self.recheck.is_some(), out);
                    if out.len() > end {
                        break;
                    }
                }
                listed.extend(lists.then_some(parent));
            } else {
                out.put(as_it_was);
                sent.push(step.clone());
            }
            self.counts.push(sent.len() - first);
            too_large = out.len() + PART > end || sent.len() > MAX_SENT;
        }
        multi::put_end(out);
        if too_large && self.recheck.is_some() {
            return Err(End::Client("a watched path is too long to cover"));
        } else if too_large {
            out.truncate(start);
            self.request.expected = Expected::Refused(code::BAD_ARGUMENTS);
            return Ok(None);
        }
        let request = Request {
            opcode: opcode::MULTI_READ,
            expected: Expected::Fetch(sent),
            ..self.request
        };
        Ok(Some((request, exemptions)))
    }

    /// Gives the error code and body that the job's own request would have got, and the length of
    /// the longest reply that any members of the same groups would give. Gives nothing if a group
    /// has a member that was not fetched.
    pub(super) fn reduce(
        &mut self,
        context: &mut Context,
        rosters: &mut Rosters,
        sent: &[Step],
        reply: &[u8],
    ) -> Result<Option<(i32, Vec<u8>, usize)>, Failure> {
        let outcomes = parse(sent, reply)?;
        let mut parts = sent.iter().zip(&outcomes);
        let asked = &self.request.expected;
        let is_multi = self.request.opcode == opcode::MULTI_READ;
        rosters.trim(|parent| {
            asked.steps().any(|step| {
                step.target
                    .path
                    .split_last()
                    .is_some_and(|(above, _)| above == parent.trim_end_matches('/'))
            })
        });
        // No client could be told of such an error, so all members must fail a recheck alike.
        let is_odd = |error: &&i32| **error != code::NO_NODE && self.recheck.is_some();
        if let Some(&error) = outcomes
            .iter()
            .filter_map(|it| it.as_ref().err())
            .find(is_odd)
        {
            return Err(Failure::Call(error));
        }
        let (mut error, mut body, mut room, mut whole) = (code::OK, Vec::new(), FRAME, true);
        let mut padding = 0;
        for (step, &count) in asked.steps().zip(&self.counts) {
            let parts: Vec<_> = parts.by_ref().take(count).collect();
            let (found, longest) = match size_for(context, step) {
                Some(size) => {
                    whole &= is_whole(context, rosters, step, size, &parts)?;
                    pick(context, step, &parts, &mut padding)?
                }
                None => {
                    let found = bytes_of(parts[0].1);
                    (found, found.map_or(0, <[u8]>::len))
                }
            };
            room += longest;
            match found {
                Ok(bytes) if is_multi => {
                    multi::put_header(step.node.opcode, code::OK, &mut body);
                    body.put(bytes);
                }
                Ok(bytes) => body.put(bytes),
                Err(code) if is_multi => multi::put_error(code, &mut body),
                Err(code) => error = code,
            }
        }
        if let Expected::Multi(parts) = asked {
            multi::put_end(&mut body);
            room += parts.len() * FAILED_PART + PART;
            // Else the size at which the client drops the reply would tell the members apart.
            if whole && room > multi::CLIENT_LIMIT {
                context.notices.advice(
                    "its multiRead of covered nodes could pass 1 MiB: ask for fewer at a time",
                );
                return Err(Failure::Call(code::BAD_ARGUMENTS));
            }
        }
        if let Expected::Step(step) = &mut self.request.expected {
            step.padding = padding as u64;
        }
        Ok(whole.then_some((error, body, room)))
    }
}

fn parse<'a>(sent: &[Step], reply: &'a [u8]) -> Result<Vec<Outcome<'a>>, Failure> {
    let (input, mut outcomes) = (&mut Reader::new(reply), Vec::new());
    for step in sent {
        outcomes.push(match multi::next_result(step.node.opcode, input)? {
            Some(code::OK) => return Err(Failure::Session(WRONG_REPLY)),
            Some(error) => Err(error),
            None => Ok(input.spanned(|input| Answer::parse(step.node.reply, input))?),
        });
    }
    let more = multi::next_part(input)?;
    input.finish()?;
    more.map_or(Ok(outcomes), |_| Err(Failure::Session(WRONG_REPLY)))
}

fn sent_part<'a>(input: &mut Reader<'a>) -> Result<&'a [u8], Malformed> {
    let part = input.spanned(|input| Ok((input.take(PART)?, input.bytes()?, input.bool()?)));
    part.map(|(_, bytes)| bytes)
}

fn bytes_of<'a>(outcome: &Outcome<'a>) -> Result<&'a [u8], i32> {
    outcome
        .as_ref()
        .map(|(_, bytes)| *bytes)
        .map_err(|&code| code)
}

/// Whether `parts` hold all that the wanted node's group had when they were read. They are the
/// parent, perhaps its listing, which renews the roster, and the members.
fn is_whole(
    context: &mut Context,
    rosters: &mut Rosters,
    wanted: &Step,
    size: usize,
    parts: &[(&Step, &Outcome)],
) -> Result<bool, Failure> {
    let parent = &parts[0].0.target;
    let version = match parts[0].1 {
        Ok((answer, _)) => answer.stat.as_ref().ok_or(Malformed)?.zxid(Stat::PZXID),
        Err(code::NO_NODE) => return Ok(true),
        Err(error) => return Err(Failure::Call(*error)),
    };
    let listing = parts.get(1).filter(|it| it.0.node.reply == Shape::Children);
    match listing.map(|(_, outcome)| outcome.as_ref().map(|(answer, _)| &answer.stored)) {
        Some(Ok(Stored::Children(listed))) => {
            rosters.insert(&parent.path, Roster::new(context, parent, version, listed));
        }
        Some(Err(error)) => return Err(Failure::Call(*error)),
        _ => {}
    }
    let Some(roster) = rosters.get(&parent.path).filter(|it| it.version == version) else {
        return Ok(false);
    };
    // Both are in the order of their tags.
    let mut fetched = members(parts).filter_map(|(step, _)| step.target.path.split_last());
    let mut group = roster.group(wanted.target.place.tag_bits(), size);
    Ok(group.all(|name| fetched.any(|(_, other)| other == name)))
}

/// The wanted node's result, and the length of the longest in its group. Also notes its padding.
fn pick<'a>(
    context: &mut Context,
    wanted: &Step,
    parts: &[(&Step, &Outcome<'a>)],
    padding: &mut usize,
) -> Result<(Result<&'a [u8], i32>, usize), Failure> {
    let (mut found, mut longest) = (Err(code::NO_NODE), 0);
    for (member, outcome) in members(parts) {
        let (mut bytes, mut zeros) = (bytes_of(outcome), 0);
        // The host could spoil some members and see whether the enclave minds. So it minds them all.
        if let Ok((answer, _)) = outcome
            && let Stored::Data { data, version } = &answer.stored
        {
            match member.data(context, *data, *version) {
                Ok((_, opened)) => zeros = opened,
                Err(Failure::Call(_)) => {}
                Err(end) => return Err(end),
            }
        }
        if wanted.node.opcode == opcode::EXISTS {
            bytes = bytes.map(|bytes| &bytes[bytes.len() - size_of::<Stat>()..]);
        }
        longest = longest.max(bytes.map_or(0, <[u8]>::len));
        if member.target.path == wanted.target.path {
            (found, *padding) = (bytes, zeros);
        }
    }
    Ok((found, longest))
}

fn members<'a, T>(parts: &'a [(&'a Step, T)]) -> impl Iterator<Item = &'a (&'a Step, T)> {
    let reads_data = |(step, _): &&(&Step, T)| step.node.opcode == opcode::GET_DATA;
    parts[1..].iter().filter(reads_data)
}
