//! The attach: a ticket that makes this connection its session's only one. The client gets its
//! connect reply only once that ticket has run, so it sees every write that was acknowledged before.

use super::{Vetting, lie};
use crate::fault::End;
use crate::jute::Writer;
use crate::ledger::ticket::Body;
use crate::ledger::voucher::{Facts, Query, Verdict};
use crate::ledger::{Switch, secret_of};
use crate::notice::Cost;
use crate::protocol::connect::{Asked, Greeting};
use crate::protocol::{Context, MALFORMED_REPLY, multi, opcode, xid};
use crate::random::random;
use alloc::vec::Vec;

/// An attach is void if it names too old a height, as it does on a replica that lags.
const MAX_TRIES: u8 = 3;

#[derive(Default)]
pub(super) struct Attach {
    /// The connect reply that is held back, with the password that the client will have.
    reply: Option<Greeting>,
    xid: i32,
    tries: u8,
}

impl Vetting {
    /// Starts with the connect request.
    pub(in crate::protocol) fn new(switch: &Switch) -> Result<Self, End> {
        if switch.is_paused() {
            return Err(End::Owner("the ledger waits for its next generation"));
        }
        Ok(Self {
            generation: switch.founding.generation,
            connection: random(),
            ..Self::default()
        })
    }

    /// Takes the connect reply, and then the reply to each attach. Returns the xid of one that ran.
    pub(in crate::protocol) fn connect(
        &mut self,
        context: &mut Context,
        asked: &Asked,
        frame: &[u8],
        to_client: &mut Vec<u8>,
        to_server: &mut Vec<u8>,
    ) -> Result<Option<i32>, End> {
        let reply = match self.attach.reply.take() {
            None => self.greet(context, asked, frame, to_client)?,
            Some(reply) if frame.starts_with(&xid::EVENT.to_be_bytes()) => {
                self.attach.reply = Some(reply);
                return Ok(None);
            }
            Some(reply) if frame.starts_with(&self.attach.xid.to_be_bytes()) => {
                // Only the voucher counts here, whatever the reply says.
                let voucher = self.open(context)?;
                let Facts::Result(outcome) = &voucher.facts else {
                    return Err(lie(context, "an attach has a voucher of the wrong kind"));
                };
                match outcome.verdict {
                    Verdict::Ran if voucher.connection == self.connection => {
                        self.events.seen = voucher.height;
                        reply.write(to_client);
                        return Ok(Some(self.attach.xid));
                    }
                    Verdict::NoSession => return Err(reply.expire(to_client)),
                    _ if self.attach.tries < MAX_TRIES => reply,
                    _ => return Err(End::Host("the ledger let no attach count")),
                }
            }
            Some(_) => return Err(End::Host("a reply from ZooKeeper came before the attach's")),
        };

        let body = Body::Attach {
            new: asked.session == 0,
            height: self.height,
            secret: secret_of(&reply.password, &context.principal.id),
        };
        self.attach = Attach {
            reply: Some(reply),
            xid: xid::fresh(),
            tries: self.attach.tries + 1,
        };
        let (start, length) = (to_server.len(), to_server.slot());
        to_server.put_i32(self.attach.xid);
        to_server.put_i32(opcode::MULTI);
        multi::put_end(to_server);
        self.write_ticket(context, 0, body, to_server);
        to_server.end_bytes(length);
        let (frame, query) = (&to_server[start..], Some(Query::Result));
        context
            .notices
            .request(frame, self.attach.xid, Cost::Write, query);
        Ok(None)
    }

    /// Makes the client's connect reply of the host's, and learns a height for the attach to name.
    fn greet(
        &mut self,
        context: &mut Context,
        asked: &Asked,
        frame: &[u8],
        to_client: &mut Vec<u8>,
    ) -> Result<Greeting, End> {
        let mut reply = Greeting::of_reply(frame).map_err(|_| MALFORMED_REPLY)?;
        let credentials = &context.bundle.keys.credentials;
        reply.password = match (asked.session, &asked.password) {
            // The host may end any session, so this needs no voucher.
            _ if reply.is_expired() => return Err(reply.expire(to_client)),
            (0, _) if reply.session != 0 => credentials
                .ledger_password(reply.session, &context.principal.id, random())
                .into(),
            (session, Some(password)) if session == reply.session => password.clone(),
            (session, None) if session != 0 => return Err(reply.expire(to_client)),
            _ => return Err(lie(context, "the host gave the client another session")),
        };
        self.session = reply.session;
        self.open(context)?;
        Ok(reply)
    }
}
