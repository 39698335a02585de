//! Cover reads: the host sees which group of siblings a read is for, and not which of them.
//!
//! What leaves here, for ZooKeeper, the client or the log, may depend on the group that a request
//! falls into, and on nothing else about its node.
//!
//! 1. `roster`: a parent's children, and how they fall into groups.
//! 2. `fetch`: a read grows into one of its whole group, and the reply shrinks again.
//! 3. `watches`: ZooKeeper watches a whole subtree, and the client's own watches are kept here.
//! 4. `restore`: how those watches come back after a reconnect.

mod fetch;
mod restore;
mod roster;
mod watches;

use super::expected::{Expected, HELD_STEP};
use super::opcode::{self, Sight};
use super::pending::Queue;
use super::request::{self, BODY, Request};
use super::step::Step;
use super::target::{Kind, Target};
use super::{Context, Failure, MAX_BATCH, Reply, code};
use crate::fault::End;
use crate::jute::Writer;
use crate::policy::{Policy, Sizes};
use alloc::borrow::Cow;
use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use restore::{Recheck, Restoring};
use roster::Rosters;
use watches::Watches;

/// A read gives up when its group has changed this many times in a row.
const MAX_TRIES: u8 = 32;

/// One connection's part. Every request of the connection goes through it.
#[derive(Default)]
pub(super) struct Cover {
    rules: Arc<Sizes>,
    jobs: VecDeque<Job>,
    /// What the jobs take of the heap.
    held: usize,
    rosters: Rosters,
    watches: Watches,
    restoring: Restoring,
    /// Events, and the fillers that stand in for those that are not the client's.
    pub(super) outbox: Vec<Reply>,
}

/// A request as it would be sent without cover. It waits its turn, and then for its fetch.
struct Job {
    request: Request,
    frame: Vec<u8>,
    held: usize,
    /// Set if no client waits for the reply.
    recheck: Option<Recheck>,
    tries: u8,
    /// Whether it lists its parents even if it has their rosters.
    lists: bool,
    /// How many parts of the last fetch each of its steps became.
    counts: Vec<usize>,
    /// That fetch lacked a roster, so it is no sign of change if it has to be repeated.
    blind: bool,
}

/// A reply as ZooKeeper would have given it without cover.
pub(super) struct Answered<'a> {
    pub(super) expected: Expected,
    pub(super) error: i32,
    pub(super) body: Cow<'a, [u8]>,
    /// The length to pad the client's frame to, or 0.
    pub(super) room: usize,
}

impl Cover {
    pub(super) fn new(policy: &Policy) -> Option<Self> {
        (!policy.cover.is_empty()).then(|| Self {
            rules: policy.cover.clone(),
            ..Self::default()
        })
    }

    /// Which watches are kept here follows from the rules, so a connection cannot outlast them.
    pub(super) fn fits(&mut self, policy: &Policy) -> bool {
        let before = core::mem::replace(&mut self.rules, policy.cover.clone());
        Arc::ptr_eq(&before, &self.rules) || before == self.rules
    }

    pub(super) fn held(&self) -> usize {
        let jobs = self.jobs.capacity() * size_of::<Job>() + self.held;
        jobs + self.rosters.held() + self.watches.held() + self.restoring.held
    }

    /// A fetch may have to be repeated, and no later request may overtake it. A `setWatches` is alone
    /// too, so that its events are known to be its own.
    pub(super) fn is_busy(&self, queue: &Queue) -> bool {
        !self.jobs.is_empty() || queue.ends_with_barrier()
    }

    /// Takes a request in the place of [`request::send`].
    pub(super) fn take(
        &mut self,
        context: &mut Context,
        mut request: Request,
        mut frame: Vec<u8>,
    ) -> Result<(), End> {
        match request.expected {
            Expected::SetWatches => frame = self.restore(context, &frame)?,
            Expected::Step(step) => request.expected = self.divert(context, step, &mut frame),
            _ => {}
        }
        self.push(request, frame, None);
        Ok(())
    }

    /// Keeps from the host a call that would name a covered node and needs no fetch.
    fn divert(&mut self, context: &mut Context, step: Step, frame: &mut Vec<u8>) -> Expected {
        let covered = group_size(context, &step.target).is_some();
        match (step.row().sight, step.node.opcode == opcode::ADD_WATCH) {
            (Sight::Group, _) if covered && step.tail != 0 => {
                self.subscribe(context, &step.target.path);
            }
            (Sight::Kept, true) if covered => {
                self.subscribe(context, &step.target.path);
                return Expected::Watch(step);
            }
            (Sight::Kept, false) if watches::keeps(context, &step) => return Expected::Watch(step),
            (Sight::Parent, _) if covered => {
                frame.truncate(BODY);
                Target::own(context, step.target.path.parent(), frame);
            }
            _ => {}
        }
        Expected::Step(step)
    }

    fn push(&mut self, request: Request, frame: Vec<u8>, recheck: Option<Recheck>) {
        let job = Job {
            held: (frame.len() + request.expected.held()).next_multiple_of(HELD_STEP),
            request,
            frame,
            recheck,
            tries: 0,
            lists: false,
            counts: Vec::new(),
            blind: false,
        };
        self.held += job.held;
        self.jobs.push_back(job);
    }

    fn pop(&mut self) -> Job {
        let job = self.jobs.pop_front().expect("a job stays until it is done");
        self.held -= job.held;
        job
    }

    /// Sends the jobs that may go.
    pub(super) fn send(
        &mut self,
        context: &mut Context,
        queue: &mut Queue,
        out: &mut Vec<u8>,
    ) -> Result<(), End> {
        while !queue.ends_with_barrier()
            && out.len() < MAX_BATCH
            && let Some(job) = self.jobs.front_mut()
        {
            let start = out.len();
            let (request, notice) = match job.fetch(context, &self.rosters, out)? {
                Some((request, exemptions)) => (request, Some(exemptions)),
                None => {
                    let job = self.pop();
                    out.put(&job.frame);
                    let subscribes = matches!(job.request.expected, Expected::Subscribe);
                    (job.request, subscribes.then(Vec::new))
                }
            };
            if let Some(exemptions) = notice {
                context.notices.cover(&exemptions);
            }
            request::send(context, queue, request, start, out);
        }
        self.jobs.shrink_to(self.jobs.len() * 2 + 4);
        Ok(())
    }

    /// Gives nothing if this reply is not, or not yet, for the client.
    pub(super) fn reply<'a>(
        &mut self,
        context: &mut Context,
        mut answered: Answered<'a>,
    ) -> Result<Option<Answered<'a>>, End> {
        match answered.expected {
            Expected::Subscribe if answered.error == code::OK => return Ok(None),
            Expected::Subscribe => return Err(End::Host("ZooKeeper refused to watch a subtree")),
            Expected::SetWatches => self.restored(context),
            // Its reply repeats the path.
            Expected::Sync(ref path) | Expected::Step(Step { echo: ref path, .. })
                if !path.is_empty() =>
            {
                answered.room = (fetch::FRAME + 4 + path.len()).next_multiple_of(watches::STEP);
            }
            Expected::Watch(step) => {
                let is_add = step.node.opcode == opcode::ADD_WATCH;
                answered.error = self.watches.judge(&step);
                answered.body = Cow::Borrowed(if is_add { &[0; 4] } else { &[] });
                answered.expected = Expected::Step(step);
            }
            Expected::Fetch(sent) => {
                let job = &mut self.jobs[0];
                let reduced = match answered.error {
                    code::OK => job.reduce(context, &mut self.rosters, &sent, &answered.body),
                    error => Err(Failure::Call(error)),
                };
                (answered.error, answered.body, answered.room) = match reduced {
                    Ok(Some((error, body, room))) => (error, body.into(), room),
                    Ok(None) if job.tries < MAX_TRIES => {
                        job.lists = !job.blind || job.tries > 0;
                        job.tries += 1;
                        return Ok(None);
                    }
                    Ok(None) => (code::OPERATION_TIMEOUT, Cow::default(), 0),
                    Err(Failure::Call(error)) => (error, Cow::default(), 0),
                    Err(Failure::Session(end)) => return Err(end),
                };
                let job = self.pop();
                answered.expected = job.request.expected;
                let mute =
                    |step: &mut Step| step.muted = group_size(context, &step.target).is_some();
                match &mut answered.expected {
                    Expected::Step(step) => mute(step),
                    Expected::Multi(parts) => parts.iter_mut().flatten().for_each(mute),
                    _ => {}
                }
                if let Some(recheck) = job.recheck {
                    return self.recheck(context, recheck, &answered).map(|()| None);
                }
            }
            _ => {}
        }
        Ok(Some(answered))
    }
}

/// How many nodes a read of this one should fetch, if a rule covers it.
fn group_size(context: &Context, target: &Target) -> Option<usize> {
    let size = context.bundle.policy.group_size(&target.path);
    size.filter(|_| matches!(target.kind, Kind::Node))
}
