//! Cuts both streams into frames, and knows what kind of frame may come next.

use super::pending::Queue;
use super::{Context, MALFORMED_REPLY, connect, reply, request};
use crate::fault::End;
use crate::jute::{Reader, Writer};
use alloc::vec::Vec;

/// ZooKeeper's four-letter words. Any other first four bytes are a frame's length.
const WORDS: &[u8] =
    b"conf cons crst dirs dump envi gtmk hash isro mntr ruok srst srvr stat stmk wchc wchp wchs";

/// One call takes no further request once it has this much for ZooKeeper. The replies to what it
/// did take bring the next call.
const MAX_BATCH: usize = 1 << 20;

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
}

impl Conversation {
    /// Whether a whole request waits for replies to make room.
    pub(crate) fn is_holding_back(&self) -> bool {
        self.holding_back
    }

    /// Cuts what `replies` wrote into its frames. The answer to a four-letter word is one piece.
    pub(crate) fn messages<'a>(
        &self,
        mut written: &'a [u8],
    ) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let framed = self.phase != Phase::Word;
        core::iter::from_fn(move || {
            let length = match Reader::new(written).bytes() {
                Ok(frame) if framed => 4 + frame.len(),
                _ => written.len(),
            };
            written
                .split_off(..length)
                .filter(|message| !message.is_empty())
        })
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
            self.phase = Phase::Word;
        }
        if self.phase == Phase::Word {
            return Ok(stream.len());
        }

        const TOO_LONG: End = End::Client("a request is longer than jute.maxbuffer");
        let mut used = 0;
        self.holding_back = false;
        while let Some(frame) = next_frame(&stream[used..], context.max_frame, TOO_LONG)? {
            match self.phase {
                Phase::Start => {
                    connect::translate(context, connect::REQUEST_HEAD, frame, out)
                        .map_err(|_| End::Client("the connect request is malformed"))?;
                    self.phase = Phase::Connecting;
                }
                Phase::Connected if !self.queue.is_full() && out.len() < MAX_BATCH => {
                    request::translate(context, &mut self.queue, frame, out)?;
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

    /// As `requests`, for the stream from ZooKeeper.
    pub(crate) fn replies(
        &mut self,
        context: &mut Context,
        stream: &[u8],
        out: &mut Vec<u8>,
    ) -> Result<usize, End> {
        if self.phase == Phase::Word {
            out.put(stream);
            return Ok(stream.len());
        }
        const TOO_LONG: End = End::Host("a reply is longer than 24 times jute.maxbuffer");
        let mut used = 0;
        while let Some(frame) = next_frame(&stream[used..], context.max_stored_frame(), TOO_LONG)? {
            match self.phase {
                Phase::Connecting => {
                    connect::translate(context, connect::REPLY_HEAD, frame, out)
                        .map_err(|_| MALFORMED_REPLY)?;
                    self.phase = Phase::Connected;
                }
                Phase::Connected => reply::translate(context, &mut self.queue, frame, out)?,
                Phase::Start | Phase::Word => {
                    return Err(End::Host("ZooKeeper spoke before the client"));
                }
            }
            used += 4 + frame.len();
        }
        Ok(used)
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
