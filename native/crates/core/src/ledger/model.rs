//! The committed state: the tree and the sessions. Equal chains leave equal models.

use super::entry::{Action, Claim, Entry};
use super::session::Session;
use super::ticket::{Body, Mode, Ticket};
use super::tree::Tree;
use super::voucher::{Facts, Nonce, Outcome, Query, Verdict, Voucher};
use super::write::Write;
use super::{Keys, NodeId, is_outside};
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// A pulse stands in a ticket's place, and its nonces follow a header of this length that starts with
/// 0. So every leader logs it, and a ledger that knows no pulses passes over it with the same state.
const PULSE_HEADER: usize = 42;

#[derive(Default)]
pub(super) struct Model {
    pub(super) tree: Tree,
    pub(super) sessions: BTreeMap<i64, Session>,
    pub(super) zxid: i64,
    /// The lowest serial of a bundle whose tickets count.
    pub(super) cutoff: i64,
    last: Last,
}

/// What the latest entry did. The host asks about it before it gives the next.
#[derive(Default)]
struct Last {
    /// Sorted.
    events: Vec<(i32, NodeId)>,
    outcome: Option<(i64, Outcome)>,
    ended: Option<(i64, Session)>,
    /// Sorted.
    nonces: Vec<Nonce>,
}

impl Model {
    /// Returns false if the host did what it had no right to. The model then does not follow it.
    pub(super) fn execute(&mut self, keys: &Keys, height: i64, entry: &Entry) -> bool {
        (self.zxid, self.last) = (entry.zxid, Last::default());
        match &entry.action {
            Action::Nothing | Action::Nonce(_) => {}
            // An ephemeral of session 0 would look persistent.
            Action::Birth if entry.session == 0 => return false,
            Action::Birth => {
                self.sessions
                    .entry(entry.session)
                    .or_insert(Session::born(height));
            }
            Action::Death => {
                self.last.ended = self.sessions.remove_entry(&entry.session);
                self.delete(keys, entry, self.tree.ephemerals(entry.session).collect());
            }
            Action::Reap(path) => {
                let id = keys.node(path);
                match self.tree.get(&id) {
                    Some(node) if node.mode == Mode::Reapable && node.children == 0 => {
                        self.delete(keys, entry, [id].into());
                    }
                    _ => return is_outside(path),
                }
            }
            Action::Ticket(pulse @ [0, ..], _) => {
                let (nonces, _) = pulse.get(PULSE_HEADER..).unwrap_or_default().as_chunks();
                self.last.nonces = nonces.into();
                self.last.nonces.sort_unstable();
            }
            // An honest log can hold an attach that was made just before its generation ended.
            Action::Ticket(ticket, claim) => {
                if let Ok(ticket) = Ticket::open(keys, ticket) {
                    let outcome = self.run(keys, height, entry, &ticket, claim);
                    let changes = matches!(&ticket.body, Body::Write(parts) if !parts.is_empty());
                    let honest = match outcome.verdict {
                        Verdict::Ran => true,
                        Verdict::Lie => false,
                        Verdict::Void | Verdict::NoSession => !changes || claim.code != 0,
                    };
                    self.last.outcome = Some((ticket.session, outcome));
                    return honest;
                }
            }
            Action::Seats { cutoff, .. } => self.cutoff = self.cutoff.max(*cutoff),
        }
        true
    }

    fn run(
        &mut self,
        keys: &Keys,
        height: i64,
        entry: &Entry,
        ticket: &Ticket,
        claim: &Claim,
    ) -> Outcome {
        let verdict = match (self.sessions.get_mut(&ticket.session), &ticket.body) {
            _ if ticket.serial < self.cutoff => Verdict::Void,
            (None, Body::Attach { .. }) => Verdict::NoSession,
            (None, Body::Write(_)) => Verdict::Void,
            (Some(_), Body::Attach { .. }) if claim.code != 0 => Verdict::Void,
            (
                Some(session),
                &Body::Attach {
                    new,
                    height: named,
                    secret,
                },
            ) => session.attach(ticket.connection, new, secret, named, height),
            (Some(session), Body::Write(parts)) => {
                if session.spend(ticket) {
                    let mut write = Write::new(&mut self.tree, keys, entry.zxid, entry.time);
                    let outcome = write.run(ticket.session, parts, claim);
                    self.last.keep(write.events);
                    return outcome;
                }
                Verdict::Void
            }
        };
        Outcome {
            verdict,
            ..Outcome::default()
        }
    }

    fn delete(&mut self, keys: &Keys, entry: &Entry, leaves: Vec<NodeId>) {
        let mut write = Write::new(&mut self.tree, keys, entry.zxid, entry.time);
        leaves.into_iter().for_each(|leaf| write.delete(leaf));
        self.last.keep(write.events);
    }

    /// Starts a generation. No older bundle can write in it, so the cutoff starts anew, and one that
    /// a leader has set too high does not last. After a recovery no client may go on as if nothing
    /// was lost. Its ephemerals stay until ZooKeeper ends the session.
    pub(super) fn enter(&mut self, recovered: bool) {
        self.cutoff = 0;
        for session in self.sessions.values_mut().filter(|_| recovered) {
            *session = Session::default();
        }
    }

    pub(super) fn vouch(&self, keys: &Keys, height: i64, session: i64, query: &Query) -> Voucher {
        let fact = |node| self.tree.fact(keys, node);
        let facts = match query {
            Query::Head => Facts::Head,
            Query::Nodes(nodes) => Facts::Nodes(nodes.iter().copied().map(fact).collect()),
            Query::Result => Facts::Result(match &self.last.outcome {
                Some((of, outcome)) if *of == session => outcome.clone(),
                _ => Outcome::default(),
            }),
            Query::Ephemerals => Facts::Ephemerals(keys.listing_of(self.tree.ephemerals(session))),
            Query::Pulse(nonce) => match self.last.nonces.binary_search(nonce) {
                Ok(_) => Facts::Pulse(*nonce),
                Err(_) => Facts::Head,
            },
            Query::Event(kind, path) => {
                let (event, events) = ((*kind, keys.node(path)), &self.last.events);
                let count = events.partition_point(|other| *other <= event)
                    - events.partition_point(|other| *other < event);
                Facts::Event {
                    kind: *kind,
                    count: count as u32,
                    fact: fact(event.1),
                }
            }
        };
        // A client that closes its session still gets the events of that last transaction.
        let ended = self.last.ended.as_ref().filter(|(id, _)| *id == session);
        let state = ended
            .map(|(_, state)| state)
            .or(self.sessions.get(&session));
        let state = state.copied().unwrap_or_default();
        Voucher {
            height,
            zxid: self.zxid,
            session,
            connection: state.connection,
            counter: state.counter,
            ended: ended.is_some(),
            facts,
        }
    }
}

impl Last {
    fn keep(&mut self, events: Vec<(i32, NodeId)>) {
        self.events = events;
        self.events.sort_unstable();
    }
}
