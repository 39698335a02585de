//! One TLS connection, driven from byte buffers.

use super::Trust;
use crate::Fault;
use crate::buffer::trim;
use crate::fault::End;
use crate::jute::Writer;
use alloc::vec::Vec;
use rustls::pki_types::CertificateDer;
use rustls::server::{ServerConnectionData, UnbufferedServerConnection};
use rustls::unbuffered::{
    ConnectionState, EncodeError, EncodeTlsData, EncryptError, InsufficientSizeError,
    UnbufferedStatus,
};
use rustls::{CertificateError, Error};

/// Bytes that rustls may leave unused: its longest handshake message, in records.
const MAX_UNUSED: usize = 128 << 10;

pub(crate) struct Channel {
    connection: UnbufferedServerConnection,
    /// The start of a record or handshake message that is not yet whole.
    incoming: Vec<u8>,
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
        let connection =
            UnbufferedServerConnection::new(trust.config.clone()).map_err(|_| Fault::Bundle)?;
        Ok(Self {
            connection,
            incoming: Vec::new(),
            failed: false,
        })
    }

    /// The client's chain, once it has proved that it holds the key.
    pub(crate) fn peer(&self) -> Option<&[CertificateDer<'static>]> {
        self.connection
            .peer_certificates()
            .filter(|_| !self.connection.is_handshaking())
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
        self.incoming.put(bytes);
        self.drive(Then::Wait, plain, wire)?;
        if self.incoming.len() > MAX_UNUSED {
            return Err(End::Client("the client's TLS handshake is too long"));
        }
        trim(&mut self.incoming);
        Ok(())
    }

    pub(crate) fn send(&mut self, plain: &[u8], wire: &mut Vec<u8>) -> Result<(), End> {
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
        let mut outcome = Ok(());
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
                Ok(ConnectionState::PeerClosed) => outcome = Err(End::Orderly),
                Ok(ConnectionState::WriteTraffic(mut traffic)) => {
                    let written = append(wire, |room| {
                        match then {
                            Then::Wait => Ok(0),
                            Then::Send(plain) => traffic.encrypt(plain, room),
                            Then::Close => traffic.queue_close_notify(room),
                        }
                        .map_err(|error| match error {
                            EncryptError::InsufficientSize(size) => Some(size),
                            EncryptError::EncryptExhausted => None,
                        })
                    });
                    outcome = outcome.and(written.ok_or(BROKEN));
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
                    return Err(End::Client(explain(&error)));
                }
            }
        }
        self.incoming.drain(..used);
        outcome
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

/// rustls's own messages can quote the peer, so the host gets one of these instead.
fn explain(error: &Error) -> &'static str {
    use CertificateError::*;
    match error {
        Error::NoCertificatesPresented => "the client sent no certificate",
        Error::InvalidCertificate(UnknownIssuer | BadSignature) => {
            "the client's certificate is not from a CA that the owner trusts"
        }
        Error::InvalidCertificate(
            Expired | ExpiredContext { .. } | NotValidYet | NotValidYetContext { .. },
        ) => "the client's certificate has ended or not yet begun",
        Error::InvalidCertificate(_) => {
            "the client's certificate cannot be used: it must be X.509 v3, not a CA, and fit for client authentication"
        }
        Error::AlertReceived(_) => {
            "the client broke off TLS; it may not trust the server's certificate"
        }
        Error::PeerIncompatible(_) => {
            "the client offers no TLS 1.3 or 1.2 with ECDSA and an AEAD cipher"
        }
        _ => "the client's bytes are not valid TLS",
    }
}
