//! Cuts both streams into frames, and knows what kind of frame may come next.

use super::connect::Asked;
use super::cover::Cover;
use super::pending::Queue;
use super::vetting::Vetting;
use super::{Context, MALFORMED_REPLY, MAX_BATCH, Reply, connect, reply, request, xid};
use crate::fault::End;
use crate::jute::{Reader, Writer};
use crate::ledger::voucher::Query;
use crate::notice::Cost;
use alloc::boxed::Box;
use alloc::vec::Vec;

/// ZooKeeper's four-letter words. Any other first four bytes are a frame's length.
const WORDS: &[u8] =
    b"conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat stmk wchc wchp wchs";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Start,
    Connecting,
    Connected,
    /// The client asked a four-letter word. The answer is the host's own text and passes as it is.
    Word,
}

#[derive(Default)]
pub(crate) struct Conversation {
    phase: Phase,
    queue: Queue,
    holding_back: bool,
    asked: Asked,
    /// There from the connect request on, if the policy had cover then.
    cover: Option<Box<Cover>>,
}

impl Conversation {
    /// Whether a whole request waits for replies to make room.
    pub(crate) fn is_holding_back(&self) -> bool {
        self.holding_back
    }

    /// Whether the client has asked a four-letter word, whose answer ends the connection.
    pub(crate) fn is_word(&self) -> bool {
        self.phase == Phase::Word
    }

    pub(crate) fn held(&self) -> usize {
        self.queue.held() + self.cover.as_deref().map_or(0, Cover::held)
    }

    pub(crate) fn shrink(&mut self) {
        self.queue.shrink();
    }

    /// Translates the whole frames at the start of `stream`, and returns how many bytes they were.
    pub(crate) fn requests(
        &mut self,
        context: &mut Context,
        stream: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<usize, End> {
        if self.phase == Phase::Start
            && let Some(word) = WORDS
                .split(|&byte| byte == b' ')
                .find(|word| stream.starts_with(word))
        {
            // One word has an argument: the trace mask.
            let Some(command) = stream.get(..if word == b"stmk" { 12 } else { 4 }) else {
                return Ok(0);
            };
            out.put(command);
            context.notices.request(command, 0, Cost::Aside, None);
            self.phase = Phase::Word;
        }
        if self.phase == Phase::Word {
            return Ok(stream.len());
        }

        self.check_switch(context)?;
        const TOO_LONG: End = End::Client("a request is longer than jute.maxbuffer");
        let mut used = 0;
        self.holding_back = false;
        if let Some(cover) = &mut self.cover {
            cover.send(context, &mut self.queue, out)?;
        }
        while let Some(frame) = next_frame(&stream[used..], context.max_frame, TOO_LONG)? {
            match self.phase {
                Phase::Start => {
                    if let Some(switch) = &context.bundle.ledger {
                        self.queue.vetting = Some(Vetting::new(switch)?.into());
                    }
                    self.cover = Cover::new(&context.bundle.policy).map(Box::new);
                    let start = out.len();
                    self.asked = connect::request(context, frame, out)
                        .map_err(|_| End::Client("the connect request is malformed"))?;
                    let query = self.queue.vetting.as_ref().map(|_| Query::Head);
                    context
                        .notices
                        .request(&out[start..], 0, Cost::Small, query);
                    self.phase = Phase::Connecting;
                }
                Phase::Connected if self.has_room() && out.len() < MAX_BATCH => {
                    self.request(context, frame, out)?;
                }
                _ => {
                    self.holding_back = true;
                    break;
                }
            }
            used += 4 + frame.len();
        }
        Ok(used)
    }

    fn has_room(&self) -> bool {
        let busy = self
            .cover
            .as_ref()
            .is_some_and(|it| it.is_busy(&self.queue));
        !busy && !self.queue.is_full()
    }

    fn request(
        &mut self,
        context: &mut Context,
        frame: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<(), End> {
        let (queue, start) = (&mut self.queue, out.len());
        let request = request::translate(context, frame, out)?;
        let Some(cover) = &mut self.cover else {
            request::send(context, queue, request, start, out);
            return Ok(());
        };
        cover.take(context, request, out.split_off(start))?;
        cover.send(context, queue, out)
    }

    /// As `requests`, for the stream from ZooKeeper. Each message is made in `out`, and sent.
    pub(crate) fn replies(
        &mut self,
        context: &mut Context,
        stream: &[u8],
        out: &mut Reply,
        to_server: &mut Vec<u8>,
        mut send: impl FnMut(&Reply) -> Result<(), End>,
    ) -> Result<usize, End> {
        if self.phase == Phase::Word {
            out.start(stream.len());
            out.frame.put(stream);
            return send(out).map(|()| stream.len());
        }
        self.check_switch(context)?;
        const TOO_LONG: End = End::Host(
            "a reply is longer than 24 times jute.maxbuffer, or than 8 times in a shared enclave",
        );
        let mut used = 0;
        while let Some(frame) = next_frame(&stream[used..], context.max_stored_frame, TOO_LONG)? {
            used += 4 + frame.len();
            if let Some(vetting) = &mut self.queue.vetting
                && vetting.keep_voucher(frame)
            {
                continue;
            }
            out.start(4 + frame.len());
            let outcome = match self.phase {
                Phase::Connecting => self.connect(context, frame, &mut out.frame, to_server),
                Phase::Connected => {
                    let cover = self.cover.as_deref_mut();
                    reply::translate(context, &mut self.queue, cover, frame, out)
                }
                Phase::Start | Phase::Word => Err(End::Host("ZooKeeper spoke before the client")),
            };
            // A session can end with a last reply.
            send(out).and(outcome)?;
            if let Some(cover) = &mut self.cover {
                cover.outbox.drain(..).try_for_each(|event| send(&event))?;
            }
        }
        Ok(used)
    }

    fn connect(
        &mut self,
        context: &mut Context,
        frame: &[u8],
        to_client: &mut Vec<u8>,
        to_server: &mut Vec<u8>,
    ) -> Result<(), End> {
        if let Some(vetting) = &mut self.queue.vetting {
            match vetting.connect(context, &self.asked, frame, to_client, to_server)? {
                Some(last_xid) => self.queue.last_xid = last_xid,
                None => return Ok(()),
            }
            connect::limit_timeout(&self.asked, to_client);
        } else {
            connect::reply(context, &self.asked, frame, to_client).map_err(|_| MALFORMED_REPLY)?;
            self.queue.last_xid = xid::fresh();
        }
        (self.phase, self.asked) = (Phase::Connected, Asked::default());
        Ok(())
    }

    /// A connection lives under one generation, or with the ledger off, from first to last. So
    /// it does under one set of cover rules.
    fn check_switch(&mut self, context: &Context) -> Result<(), End> {
        let policy = &context.bundle.policy;
        let fits = self.cover.as_mut().map(|cover| cover.fits(policy));
        if self.phase != Phase::Start && !fits.unwrap_or(policy.cover.is_empty()) {
            return Err(End::Owner("the policy's cover rules have changed"));
        }
        let now = context.bundle.ledger.as_ref();
        let now = now.map(|switch| switch.founding.generation);
        let then = self.queue.vetting.as_ref().map(|it| it.generation);
        if self.phase == Phase::Start || now == then {
            return Ok(());
        }
        Err(End::Owner(
            "the ledger was turned on or off, or has a new generation",
        ))
    }
}

/// The first frame, once it is whole. Its length is judged at once, before any of it is kept.
fn next_frame(stream: &[u8], limit: usize, too_long: End) -> Result<Option<&[u8]>, End> {
    let mut input = Reader::new(stream);
    match input.u32() {
        Ok(length) if length as usize > limit => Err(too_long),
        Ok(length) => Ok(input.take(length as usize).ok()),
        Err(_) => Ok(None),
    }
}
