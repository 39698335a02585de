//! One client's connection: TLS on one side, ZooKeeper's frames on the other.

use crate::Fault;
use crate::buffer::consume;
use crate::bundle::Bundle;
use crate::fault::End;
use crate::format::NameCache;
use crate::jute::Writer;
use crate::notice::Notices;
use crate::policy::Rights;
use crate::protocol::{Context, Conversation, Reply};
use crate::tls::{Channel, Principal};
use crate::trail::Accesses;
use alloc::vec::Vec;
use zeroize::Zeroizing;

/// The largest plaintext frame that a host may allow.
const MAX_FRAME: usize = 64 << 20;

/// How far a client may run ahead of a whole frame while the host is told to pause.
const MAX_BACKLOG: usize = 4 << 20;

/// The operator's limits on a client's requests, which ZooKeeper cannot judge in their stored form.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(crate) frame: usize,
    /// The parts of a `multiRead`.
    pub(crate) reads: usize,
}

pub(crate) struct Input<'a> {
    pub(crate) server_closed: bool,
    pub(crate) millis: i64,
    pub(crate) from_client: &'a [u8],
    pub(crate) from_server: &'a [u8],
}

/// Buffers that live for one call, shared by an enclave's sessions.
#[derive(Default)]
pub(crate) struct Scratch {
    pub(crate) reply: Reply,
    pub(crate) payload: Zeroizing<Vec<u8>>,
    pub(crate) accesses: Accesses,
    /// The TLS bytes for the client.
    pub(crate) wire: Vec<u8>,
}

pub(crate) struct Session {
    channel: Channel,
    /// Who the client is under the current bundle, and what it may do. Nothing is translated
    /// without both.
    principal: Option<Principal>,
    rights: Option<Rights>,
    writer: u32,
    /// The principal's first id, which outlasts a change of bundle. Empty during the handshake.
    pub(crate) client_id: Vec<u8>,
    name_cache: NameCache,
    conversation: Conversation,
    limits: Limits,
    from_client: Zeroizing<Vec<u8>>,
    from_server: Vec<u8>,
}

impl Session {
    pub(crate) fn new(bundle: &Bundle, limits: Limits, cache_room: usize) -> Result<Self, Fault> {
        if limits.frame > MAX_FRAME {
            return Err(Fault::Malformed);
        }
        Ok(Self {
            channel: Channel::new(&bundle.trust)?,
            principal: None,
            rights: None,
            writer: 0,
            client_id: Vec::new(),
            name_cache: NameCache::new(cache_room),
            conversation: Conversation::default(),
            limits,
            from_client: Zeroizing::default(),
            from_server: Vec::new(),
        })
    }

    /// Appends what is for ZooKeeper to `to_server`, and leaves what is for the client in `scratch`.
    pub(crate) fn pump(
        &mut self,
        bundle: &Bundle,
        input: &Input,
        shared: bool,
        scratch: &mut Scratch,
        notices: &mut Notices,
        to_server: &mut Vec<u8>,
    ) -> Result<(), End> {
        self.translate(bundle, input, shared, scratch, notices, to_server)
            .inspect_err(|_| self.channel.close(&mut scratch.wire))
    }

    fn translate(
        &mut self,
        bundle: &Bundle,
        input: &Input,
        shared: bool,
        scratch: &mut Scratch,
        notices: &mut Notices,
        to_server: &mut Vec<u8>,
    ) -> Result<(), End> {
        bundle
            .tick(input.millis / 1000)
            .map_err(|_| End::Owner("the replica's certificate has ended"))?;
        self.channel
            .receive(input.from_client, &mut self.from_client, &mut scratch.wire)?;
        if self.from_client.len() > self.limits.frame + MAX_BACKLOG {
            return Err(End::Client("the client sent too far ahead of its replies"));
        }
        if self.principal.is_none() {
            self.identify(bundle, notices)?;
        }
        let max_stored_frame = self.max_stored_frame(shared);
        let (principal, rights) = match (&self.principal, &self.rights) {
            (Some(principal), Some(rights)) => (principal, rights),
            (Some(principal), None) => {
                notices.wants_page(bundle.pages.number(&principal.subject));
                self.from_server.put(input.from_server);
                return Ok(());
            }
            (None, _) if input.from_server.is_empty() => return self.goes_on(input),
            (None, _) => return Err(End::Host("ZooKeeper spoke before the handshake ended")),
        };

        let context = &mut Context {
            bundle,
            principal,
            rights,
            name_cache: &mut self.name_cache,
            max_frame: self.limits.frame,
            max_stored_frame,
            max_reads: self.limits.reads,
            notices,
            payload: &mut scratch.payload,
            accesses: &mut scratch.accesses,
            writer: self.writer,
            can_pad: self.channel.can_pad(),
        };
        // Replies leave through TLS and in no other way. Each ends its record, as with stock:
        // kazoo reads one reply and then waits on the socket, whatever else the record held.
        let send = |reply: &Reply| {
            self.channel
                .send(&reply.frame, reply.padding, &mut scratch.wire)
        };
        consume(&mut self.from_server, input.from_server, |stream| {
            self.conversation
                .replies(context, stream, &mut scratch.reply, to_server, send)
        })?;
        consume(&mut self.from_client, &[], |stream| {
            self.conversation.requests(context, stream, to_server)
        })?;
        self.goes_on(input)
    }

    /// What either side sent just before it closed still counts, and a word still gets its answer.
    fn goes_on(&self, input: &Input) -> Result<(), End> {
        match input.server_closed || (self.channel.is_closed() && !self.conversation.is_word()) {
            true => Err(End::Orderly),
            false => Ok(()),
        }
    }

    fn identify(&mut self, bundle: &Bundle, notices: &mut Notices) -> Result<(), End> {
        let Some(peer) = self.channel.peer() else {
            return Ok(());
        };
        let principal = self.principal.insert(bundle.trust.identify(peer)?);
        let is_owner = bundle.trust.is_owner(principal);
        self.rights = is_owner.then(Rights::all).or(bundle.policy.rights_of_all());
        self.writer = bundle.keys.writer(&principal.cas[0], &principal.subject);
        if self.client_id.is_empty() {
            self.client_id.clone_from(&principal.id);
            notices.identity(&bundle.keys.credentials.store_x509(&principal.subject));
            if is_owner {
                notices.owner();
            }
        }
        Ok(())
    }

    pub(crate) fn forget_client(&mut self) {
        (self.principal, self.rights) = (None, None);
        self.name_cache.clear();
    }

    pub(crate) fn principal(&self) -> Option<&Principal> {
        self.principal.as_ref()
    }

    pub(crate) fn awaiting_rights(&self) -> Option<&Principal> {
        self.principal.as_ref().filter(|_| self.rights.is_none())
    }

    pub(crate) fn rights_of(&self, principal: &Principal) -> Option<Rights> {
        let same = self.principal.as_ref() == Some(principal);
        self.rights.as_ref().filter(|_| same).cloned()
    }

    pub(crate) fn grant(&mut self, rights: Rights) {
        self.rights = Some(rights);
    }

    pub(crate) fn is_paused(&self) -> bool {
        self.conversation.is_holding_back()
    }

    /// The heap's limits grow with a frame limit that the operator has raised.
    pub(crate) fn frame_unit(&self) -> usize {
        self.limits.frame.max(1 << 20)
    }

    /// The longest frame behind the enclave. A path of one-letter names grows the most: 22.5 times.
    /// That takes most of the heap to translate, so a session that shares the heap gets less.
    fn max_stored_frame(&self, shared: bool) -> usize {
        let alone = 24 * self.limits.frame;
        if shared {
            alone.min(8 * self.frame_unit())
        } else {
            alone
        }
    }

    /// The bytes that it keeps between calls, but for its rights and its name cache, whose sums
    /// have limits of their own. No value's true length counts, since the host can probe this.
    pub(crate) fn held(&self) -> usize {
        let buffers = self.from_client.capacity() + self.from_server.capacity();
        size_of::<Self>() + buffers + self.channel.held() + self.conversation.held()
    }

    pub(crate) fn shrink(&mut self) {
        self.from_client.shrink_to_fit();
        self.from_server.shrink_to_fit();
        self.channel.shrink();
        self.conversation.shrink();
    }
}
