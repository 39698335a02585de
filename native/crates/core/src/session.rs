//! One client's connection: TLS on one side, ZooKeeper's frames on the other.

use crate::Fault;
use crate::buffer::{consume, trim};
use crate::bundle::Bundle;
use crate::fault::End;
use crate::format::NameCache;
use crate::jute::Writer;
use crate::notice::Notices;
use crate::policy::Rights;
use crate::protocol::{Context, Conversation};
use crate::tls::{Channel, Principal};
use alloc::vec::Vec;
use zeroize::Zeroizing;

/// State bits.
const ENDED: i32 = 1;
const PAUSED: i32 = 2;

/// The largest plaintext frame that a host may allow.
const MAX_FRAME: usize = 64 << 20;

/// How far a client may run ahead of a whole frame while the host is told to pause.
const MAX_BACKLOG: usize = 4 << 20;

pub(crate) struct Input<'a> {
    pub(crate) server_closed: bool,
    pub(crate) now: i64,
    pub(crate) from_client: &'a [u8],
    pub(crate) from_server: &'a [u8],
}

/// Buffers that live for one call, shared by an enclave's sessions.
#[derive(Default)]
pub(crate) struct Scratch {
    replies: Zeroizing<Vec<u8>>,
    payload: Zeroizing<Vec<u8>>,
    wire: Vec<u8>,
}

pub(crate) struct Session {
    channel: Channel,
    /// Who the client is under the current bundle. Nothing is translated without it.
    client: Option<(Principal, Rights, NameCache)>,
    announced: bool,
    conversation: Conversation,
    max_frame: usize,
    cache_room: usize,
    from_client: Zeroizing<Vec<u8>>,
    from_server: Vec<u8>,
    end: Option<End>,
}

impl Session {
    pub(crate) fn new(bundle: &Bundle, max_frame: usize, cache_room: usize) -> Result<Self, Fault> {
        if max_frame > MAX_FRAME {
            return Err(Fault::Malformed);
        }
        Ok(Self {
            channel: Channel::new(&bundle.trust)?,
            client: None,
            announced: false,
            conversation: Conversation::default(),
            max_frame,
            cache_room,
            from_client: Zeroizing::default(),
            from_server: Vec::new(),
            end: None,
        })
    }

    /// Makes the next call check the client's certificate and rights again.
    pub(crate) fn forget_client(&mut self) {
        self.client = None;
    }

    pub(crate) fn pump(
        &mut self,
        bundle: &Bundle,
        input: &Input,
        scratch: &mut Scratch,
        out: &mut Vec<u8>,
    ) {
        let mut notices = Notices::default();
        let (state, to_server) = (out.slot(), out.slot());
        if self.end.is_none() {
            let translated = self.translate(bundle, input, scratch, &mut notices, out);
            // Replies leave through TLS and in no other way. Each ends its record, as with stock:
            // kazoo reads one reply and then waits on the socket, whatever else the record held.
            let sent = self
                .conversation
                .messages(&scratch.replies)
                .try_for_each(|message| self.channel.send(message, &mut scratch.wire));
            self.end = translated
                .and(sent)
                .err()
                .or(input.server_closed.then_some(End::Orderly));
            if self.end.is_some() {
                self.channel.close(&mut scratch.wire);
            }
        }
        out.end_bytes(to_server);
        out.put_bytes(&scratch.wire);
        let bits = match self.end {
            Some(end) => {
                notices.ended(end);
                ENDED
            }
            None if self.conversation.is_holding_back() => PAUSED,
            None => 0,
        };
        out.end_count(state, bits as usize);
        out.put(notices.as_bytes());
        for buffer in [
            &mut *scratch.replies,
            &mut *scratch.payload,
            &mut scratch.wire,
        ] {
            buffer.clear();
            trim(buffer);
        }
    }

    fn translate(
        &mut self,
        bundle: &Bundle,
        input: &Input,
        scratch: &mut Scratch,
        notices: &mut Notices,
        to_server: &mut Vec<u8>,
    ) -> Result<(), End> {
        bundle
            .tick(input.now)
            .map_err(|_| End::Owner("the replica's certificate has ended"))?;
        // What a client sent just before it closed still counts.
        let received =
            match self
                .channel
                .receive(input.from_client, &mut self.from_client, &mut scratch.wire)
            {
                received @ (Ok(()) | Err(End::Orderly)) => received,
                broken => return broken,
            };

        let (principal, rights, name_cache) = match (&mut self.client, self.channel.peer()) {
            (Some(client), _) => client,
            (unknown, Some(chain)) => {
                let principal = bundle.trust.identify(chain)?;
                let rights = bundle.policy.rights(&principal.cas, &principal.subject);
                unknown.insert((principal, rights, NameCache::new(self.cache_room)))
            }
            (None, None) if input.from_server.is_empty() => return received,
            (None, None) => return Err(End::Host("ZooKeeper spoke before the handshake ended")),
        };
        if !core::mem::replace(&mut self.announced, true) {
            notices.identity(&bundle.keys.credentials.store_x509(&principal.subject));
        }

        let context = &mut Context {
            bundle,
            principal,
            rights,
            name_cache,
            max_frame: self.max_frame,
            notices,
            payload: &mut scratch.payload,
        };
        consume(&mut self.from_server, input.from_server, |stream| {
            self.conversation
                .replies(context, stream, &mut scratch.replies)
        })?;

        consume(&mut self.from_client, &[], |stream| {
            self.conversation.requests(context, stream, to_server)
        })?;
        if self.from_client.len() > self.max_frame + MAX_BACKLOG {
            return Err(End::Client("the client sent too far ahead of its replies"));
        }
        received
    }
}
