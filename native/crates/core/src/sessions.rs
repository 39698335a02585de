//! An entry enclave's sessions, and how they share its heap.
//!
//! A full heap kills the enclave for all of them. So what they hold between calls has a budget, and
//! a frame limit bounds what one call needs on top. A session that is alone can harm only itself.

use crate::Fault;
use crate::buffer::trim;
use crate::bundle::Bundle;
use crate::fault::End;
use crate::jute::{Reader, Writer};
use crate::notice::{Notices, TRAIL};
use crate::session::{Input, Limits, Scratch, Session};
use crate::trail::Chain;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;

/// State bits.
const ENDED: usize = 1;
const PAUSED: usize = 2;

const MAX_SESSIONS: usize = 4096;
/// A session has room for listed names unless it finds this many others, so all take 16 MiB at most.
const MAX_CACHING: usize = 64;
const CACHE_ROOM: usize = 256 << 10;
/// What all sessions may hold, in frames of the largest size: 40 MiB by default.
const BUDGET: usize = 40;

/// Of a session that has ended, only the reason is kept until the host closes it.
type Place = Result<Box<Session>, End>;

#[derive(Default)]
pub(crate) struct Sessions {
    places: BTreeMap<u32, Place>,
    last: u32,
    /// The sum of what they hold.
    held: usize,
    scratch: Scratch,
    trail: Chain,
}

impl Sessions {
    pub(crate) fn open(&mut self, bundle: &Bundle, limits: Limits) -> Result<u32, Fault> {
        if self.places.len() == MAX_SESSIONS {
            return Err(Fault::Full);
        }
        let cache_room = if self.places.len() < MAX_CACHING {
            CACHE_ROOM
        } else {
            0
        };
        let session = Box::new(Session::new(bundle, limits, cache_room)?);
        // Numbers stay positive as an `i32`, and come round again only after 2^31 sessions.
        loop {
            self.last = self.last % i32::MAX as u32 + 1;
            if !self.places.contains_key(&self.last) {
                break;
            }
        }
        self.held += session.held();
        self.places.insert(self.last, Ok(session));
        Ok(self.last)
    }

    pub(crate) fn pump(
        &mut self,
        id: u32,
        bundle: &Bundle,
        input: &Input,
        out: &mut Vec<u8>,
    ) -> Result<(), Fault> {
        let shared = self.places.len() > 1;
        let place = self.places.get_mut(&id).ok_or(Fault::Order)?;
        let (scratch, mut notices) = (&mut self.scratch, Notices::default());
        let (state, to_server) = (out.slot(), out.slot());
        self.held -= held(place);
        let mut record = None;
        if let Ok(session) = place {
            let outcome = session.pump(bundle, input, shared, scratch, &mut notices, out);
            if let Some(client) = session.principal() {
                record = self
                    .trail
                    .record(bundle, client, input.millis, &scratch.accesses);
            }
            if let Err(end) = outcome {
                *place = Err(end);
            }
        }
        self.held += held(place);
        for buffer in [
            &mut *scratch.reply.frame,
            &mut *scratch.payload,
            &mut *scratch.accesses.0,
        ] {
            buffer.clear();
            trim(buffer);
        }
        out.end_bytes(to_server);
        out.put_bytes(&scratch.wire);
        scratch.wire.clear();
        trim(&mut scratch.wire);
        match place {
            Ok(session) => out.end_count(state, if session.is_paused() { PAUSED } else { 0 }),
            Err(end) => {
                out.end_count(state, ENDED);
                notices.ended(*end);
            }
        }
        if let Some(record) = record {
            out.put_i32(TRAIL);
            out.put_bytes(&record);
        }
        out.put(notices.as_bytes());
        if shared && let Ok(session) = place {
            let budget = BUDGET * session.frame_unit();
            self.keep_within(budget);
        }
        Ok(())
    }

    /// Ends the largest session of the client that holds the most, until the rest fit. So a client
    /// that keeps to an equal share of the budget is never ended, whatever the others do.
    fn keep_within(&mut self, budget: usize) {
        if self.held > budget {
            self.places
                .values_mut()
                .flatten()
                .for_each(|session| session.shrink());
            self.held = self.places.values().map(held).sum();
        }
        while self.held > budget {
            let mut by_client = BTreeMap::new();
            for session in self.places.values().flatten() {
                *by_client.entry(&session.client_id).or_insert(0) += session.held();
            }
            let live = self
                .places
                .iter()
                .filter_map(|(id, place)| Some((id, place.as_ref().ok()?)));
            let (&id, largest) = live
                .max_by_key(|(_, session)| (by_client[&session.client_id], session.held()))
                .expect("a session holds those bytes");
            self.held -= largest.held();
            let end = End::Client(
                "the shared enclave's heap is full, and this client holds the most of it; lower securekeeper.clientsPerEnclave to give each more",
            );
            self.places.insert(id, Err(end));
        }
    }

    /// Gives a session the page that it has asked for.
    pub(crate) fn grant(
        &mut self,
        id: u32,
        bundle: &Bundle,
        page: &mut Reader,
    ) -> Result<(), Fault> {
        // It may have ended since, or met a new bundle, under which it will ask again.
        let place = self.places.get(&id).ok_or(Fault::Order)?;
        let Some(principal) = place
            .as_ref()
            .ok()
            .and_then(|session| session.awaiting_rights())
        else {
            return Ok(());
        };
        // A client's connections share one table, so all tables together stay within the policy's limit.
        let known = self
            .places
            .values()
            .flatten()
            .find_map(|other| other.rights_of(principal));
        let rights = known.map_or_else(|| bundle.pages.rights(principal, page), Ok)?;
        if let Some(Ok(session)) = self.places.get_mut(&id) {
            session.grant(rights);
        }
        Ok(())
    }

    /// Makes each session's next call check its client's certificate and rights again.
    pub(crate) fn forget_clients(&mut self) {
        self.trail.forget_key();
        self.places
            .values_mut()
            .flatten()
            .for_each(|session| session.forget_client());
    }

    pub(crate) fn close(&mut self, id: u32) -> Result<(), Fault> {
        self.held -= held(&self.places.remove(&id).ok_or(Fault::Order)?);
        self.scratch = Scratch::default();
        Ok(())
    }
}

fn held(place: &Place) -> usize {
    place.as_ref().map_or(0, |session| session.held())
}
