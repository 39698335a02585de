//! One TLS connection, driven from byte buffers.

use super::records::{self, Wear};
use super::{Trust, refusal};
use crate::Fault;
use crate::buffer::trim;
use crate::fault::End;
use crate::jute::Writer;
use alloc::sync::Arc;
use alloc::vec::Vec;
use rustls::server::{ServerConnectionData, UnbufferedServerConnection};
use rustls::unbuffered::{
    ConnectionState, EncodeError, EncodeTlsData, EncryptError, InsufficientSizeError,
    UnbufferedStatus,
};
use rustls::{CipherSuite, CommonState, ServerConfig, SupportedCipherSuite};

/// Bytes that rustls may leave unused: its longest handshake message, in records.
const MAX_UNUSED: usize = 128 << 10;

/// About what rustls keeps for a connection, besides what it keeps of the handshake.
const KEYS_AND_STATE: usize = 2 << 10;

pub(crate) struct Channel {
    connection: UnbufferedServerConnection,
    /// The start of a record or handshake message that is not yet whole.
    incoming: Vec<u8>,
    /// Until the first answer: all that the client has sent, and the config to try it on next.
    second_try: Option<(Vec<u8>, Arc<ServerConfig>)>,
    handshake_bytes: usize,
    wear: Wear,
    closed: bool,
    failed: bool,
}

/// What to do once rustls has used all that it can of the input.
#[derive(Clone, Copy)]
enum Then<'a> {
    Wait,
    Send(&'a [u8]),
    Close,
}

impl Channel {
    pub(crate) fn new(trust: &Trust) -> Result<Self, Fault> {
        Ok(Self {
            second_try: Some((Vec::new(), trust.fallback.clone())),
            ..Self::with(trust.config.clone()).ok_or(Fault::Bundle)?
        })
    }

    fn with(config: Arc<ServerConfig>) -> Option<Self> {
        Some(Self {
            connection: UnbufferedServerConnection::new(config).ok()?,
            incoming: Vec::new(),
            second_try: None,
            handshake_bytes: 0,
            wear: Wear::default(),
            closed: false,
            failed: false,
        })
    }

    /// What is known of the client, once it has proved that it holds its key.
    pub(crate) fn peer(&self) -> Option<&CommonState> {
        (!self.connection.is_handshaking()).then_some(&self.connection)
    }

    /// Whether the client has said that it sends no more.
    pub(crate) fn is_closed(&self) -> bool {
        self.closed
    }

    pub(crate) fn held(&self) -> usize {
        KEYS_AND_STATE + 2 * self.handshake_bytes + self.incoming.capacity()
    }

    pub(crate) fn shrink(&mut self) {
        self.incoming.shrink_to_fit();
    }

    /// Appends the client's plaintext to `plain`, and handshake messages and alerts to `wire`.
    pub(crate) fn receive(
        &mut self,
        bytes: &[u8],
        plain: &mut Vec<u8>,
        wire: &mut Vec<u8>,
    ) -> Result<(), End> {
        if bytes.is_empty() {
            return Ok(());
        }
        let (handshaking, had, start) = (self.peer().is_none(), plain.len(), wire.len());
        self.incoming.put(bytes);
        let outcome = self.drive(Then::Wait, plain, wire);
        if let Some((mut hello, fallback)) = self.second_try.take() {
            hello.put(bytes);
            if outcome == Err(refusal::NO_GROUP) {
                wire.truncate(start);
                *self = Self::with(fallback).ok_or(refusal::NO_GROUP)?;
                return self.receive(&hello, plain, wire);
            }
            self.second_try = (wire.len() == start).then_some((hello, fallback));
        }
        outcome?;
        if handshaking {
            self.handshake_bytes += bytes.len().saturating_sub(plain.len() - had);
        }
        if self.incoming.len().max(self.handshake_bytes) > MAX_UNUSED {
            return Err(End::Client("the client's TLS handshake is too long"));
        }
        trim(&mut self.incoming);
        Ok(())
    }

    pub(crate) fn can_pad(&self) -> bool {
        matches!(
            self.connection.negotiated_cipher_suite(),
            Some(SupportedCipherSuite::Tls13(_))
        )
    }

    /// Sends `plain` in records of its own. Only those of TLS 1.3 have room for the padding.
    pub(crate) fn send(
        &mut self,
        plain: &[u8],
        padding: usize,
        wire: &mut Vec<u8>,
    ) -> Result<(), End> {
        use CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256 as CHACHA;
        match self.connection.negotiated_cipher_suite() {
            Some(SupportedCipherSuite::Tls13(_)) => {
                return records::padded(plain, padding)
                    .try_for_each(|record| self.drive(Then::Send(&record), &mut Vec::new(), wire));
            }
            Some(suite) if suite.suite() == CHACHA => {}
            _ => self.wear.add(plain.len())?,
        }
        self.drive(Then::Send(plain), &mut Vec::new(), wire)
    }

    pub(crate) fn close(&mut self, wire: &mut Vec<u8>) {
        // The socket closes next, whether or not the client can still be told.
        let _ = self.drive(Then::Close, &mut Vec::new(), wire);
    }

    fn drive(&mut self, then: Then, plain: &mut Vec<u8>, wire: &mut Vec<u8>) -> Result<(), End> {
        const BROKEN: End = End::Client("the TLS stream is broken");
        if self.failed {
            return Err(BROKEN);
        }
        let mut used = 0;
        loop {
            let UnbufferedStatus { discard, state } = self
                .connection
                .process_tls_records(&mut self.incoming[used..]);
            used += discard;
            match state {
                Ok(ConnectionState::ReadTraffic(mut traffic)) => {
                    while let Some(record) = traffic.next_record() {
                        let record = record.map_err(|_| BROKEN)?;
                        used += record.discard;
                        plain.put(record.payload);
                    }
                }
                Ok(ConnectionState::EncodeTlsData(message)) => encode(message, wire),
                Ok(ConnectionState::TransmitTlsData(sent)) => sent.done(),
                Ok(ConnectionState::PeerClosed) => self.closed = true,
                Ok(ConnectionState::WriteTraffic(mut traffic)) => {
                    append(wire, |room| {
                        match then {
                            Then::Wait => Ok(0),
                            Then::Send(plain) => traffic.encrypt(plain, room),
                            Then::Close => traffic.queue_close_notify(room),
                        }
                        .map_err(|error| match error {
                            EncryptError::InsufficientSize(size) => Some(size),
                            EncryptError::EncryptExhausted => None,
                        })
                    })
                    .ok_or(BROKEN)?;
                    break;
                }
                Ok(ConnectionState::BlockedHandshake) => break,
                Ok(_) => return Err(End::Orderly),
                Err(error) => {
                    self.failed = true;
                    // rustls has queued the alert that tells the client why.
                    if self.connection.wants_write()
                        && let Ok(ConnectionState::EncodeTlsData(alert)) =
                            self.connection.process_tls_records(&mut []).state
                    {
                        encode(alert, wire);
                    }
                    return Err(refusal::explain(&error));
                }
            }
        }
        self.incoming.drain(..used);
        Ok(())
    }
}

fn encode(mut message: EncodeTlsData<ServerConnectionData>, wire: &mut Vec<u8>) {
    append(wire, |room| {
        message.encode(room).map_err(|error| match error {
            EncodeError::InsufficientSize(size) => Some(size),
            EncodeError::AlreadyEncoded => None,
        })
    });
}

/// Lets rustls write at the end of `wire`, with as much room as it asks for.
fn append(
    wire: &mut Vec<u8>,
    mut write: impl FnMut(&mut [u8]) -> Result<usize, Option<InsufficientSizeError>>,
) -> Option<()> {
    let start = wire.len();
    loop {
        match write(&mut wire[start..]) {
            Err(Some(size)) => wire.resize(start + size.required_size, 0),
            done => {
                wire.truncate(start + done.as_ref().map_or(0, |&length| length));
                return done.ok().map(|_| ());
            }
        }
    }
}
