//! A TLS client's connection through the enclave, with the test in ZooKeeper's place.

use crate::message::{self, Message, Reply};
use crate::{Host, Identity, NOW, Owner};
use rustls::client::ClientConnection;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::PrivatePkcs8KeyDer;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore, SupportedProtocolVersion};
use securekeeper_core::jute::Reader;
use securekeeper_core::ledger::voucher::Query;
use securekeeper_core::{Fault, op};
use std::collections::VecDeque;
use std::io::{Read, Write};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Notice {
    Identity(String),
    Damaged(String),
    Denied,
    UnknownEpoch(u32),
    WantsPage(u32),
    Advice(String),
    Lie(String),
    /// The parts that ACLs should not bind.
    Cover(Vec<u8>),
    Pulse([u8; 8]),
}

pub struct Link {
    pub host: Host,
    pub session: i32,
    pub now: i64,
    pub tls: ClientConnection,
    /// What the enclave has given ZooKeeper and the client, and the test has not taken.
    pub to_server: Vec<u8>,
    pub to_client: Vec<u8>,
    /// The TLS bytes that the host has carried to the client.
    pub carried: Vec<u8>,
    /// How much plaintext the client has found in each record.
    pub contents: Vec<usize>,
    /// Clear this where the test itself answers the enclave's call for a page.
    pub gives_pages: bool,
    pub notices: Vec<Notice>,
    /// What to ask the ledger for the reply with each xid.
    pub asks: VecDeque<(i32, Query)>,
    pub paused: bool,
    /// The reason, once the session has ended.
    pub ended: Option<String>,
    /// What the client's TLS made of the server's.
    pub tls_error: Option<rustls::Error>,
}

impl Link {
    pub const MAX_FRAME: i32 = 0xf_ffff;

    /// A session of a new client of the owner's, with a ZooKeeper session on top.
    pub fn connect(host: &Host, owner: &Owner, name: &str) -> Self {
        Self::connect_as(host, owner, &owner.client_cas[0].issue(name))
    }

    pub fn connect_as(host: &Host, owner: &Owner, identity: &Identity) -> Self {
        let mut link = Self::open(host, owner, Some(identity), &rustls::version::TLS13);
        link.ask(&message::connect(0, [0; 16]));
        link.answer(&message::connected(1, [1; 16]));
        assert_eq!(link.take_replies().len(), 1, "no session: {:?}", link.ended);
        link.notices.clear();
        link
    }

    /// Opens a session in the enclave. The handshake runs with the first bytes that are sent.
    pub fn open(
        host: &Host,
        owner: &Owner,
        identity: Option<&Identity>,
        version: &'static SupportedProtocolVersion,
    ) -> Self {
        Self::open_with(host, owner, identity, version, |_| {})
    }

    /// As `open`, for a client with other ciphers or key exchanges.
    pub fn open_with(
        host: &Host,
        owner: &Owner,
        identity: Option<&Identity>,
        version: &'static SupportedProtocolVersion,
        edit: impl FnOnce(&mut CryptoProvider),
    ) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add(owner.server_ca.der().clone()).unwrap();
        #[allow(deprecated, reason = "the core's own provider")]
        let mut provider = rustls::crypto::ring::default_provider();
        // As real clients do. The provider's first choice, P-384, is many times slower.
        provider.kx_groups = vec![rustls::crypto::ring::kx_group::X25519];
        edit(&mut provider);
        let builder = ClientConfig::builder_with_provider(provider.into())
            .with_protocol_versions(&[version])
            .unwrap()
            .with_root_certificates(roots);
        let config = match identity {
            // Unchecked, since a test's chain may be one that rustls cannot read.
            Some(Identity { chain, key }) => {
                let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
                let key = builder.crypto_provider().key_provider.load_private_key(key);
                let identity = CertifiedKey::new(chain.clone(), key.unwrap());
                builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity)))
            }
            None => builder.with_no_client_auth(),
        };
        let mut tls =
            ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap()).unwrap();
        tls.set_buffer_limit(None);
        let session = host
            .call(
                op::OPEN,
                &Message::new().i64(NOW).i32(host.max_frame).i32(0),
            )
            .unwrap();
        Self {
            host: host.clone(),
            session: Reader::new(&session).i32().unwrap(),
            now: NOW,
            tls,
            to_server: Vec::new(),
            to_client: Vec::new(),
            carried: Vec::new(),
            contents: Vec::new(),
            gives_pages: true,
            notices: Vec::new(),
            asks: VecDeque::new(),
            paused: false,
            ended: None,
            tls_error: None,
        }
    }

    /// Sends one request, and returns the one frame that ZooKeeper gets for it.
    pub fn ask(&mut self, request: &[u8]) -> Vec<u8> {
        self.send(&Message::new().bytes(request));
        let mut frames = take_frames(&mut self.to_server);
        assert_eq!(frames.len(), 1, "ended: {:?}", self.ended);
        frames.remove(0)
    }

    /// Sends one request, has the host answer it with this body, and returns what the client gets.
    pub fn exchange(&mut self, request: &[u8], body: &[u8]) -> Option<Reply> {
        let sent = self.ask(request);
        self.answer(&message::reply_to(&sent, 0).raw(body));
        self.take_replies().pop().map(Reply::from)
    }

    pub fn answer(&mut self, frame: &[u8]) {
        for piece in Message::new().bytes(frame).chunks(256 << 10) {
            self.pump(&[], piece);
        }
    }

    pub fn take_replies(&mut self) -> Vec<Vec<u8>> {
        take_frames(&mut self.to_client)
    }

    pub fn take_requests(&mut self) -> Vec<Vec<u8>> {
        take_frames(&mut self.to_server)
    }

    pub fn send(&mut self, plain: &[u8]) {
        self.send_in_pieces(plain, 128 << 10);
    }

    /// Carries the client's TLS, handshake included, at most `size` bytes to a call.
    pub fn send_in_pieces(&mut self, plain: &[u8], size: usize) {
        let mut wire = self.encrypt(plain);
        while !wire.is_empty() && self.ended.is_none() {
            wire.chunks(size).for_each(|piece| self.pump(piece, &[]));
            wire = self.encrypt(&[]);
        }
    }

    /// The client's next TLS bytes, for the host to carry or not.
    pub fn encrypt(&mut self, plain: &[u8]) -> Vec<u8> {
        self.tls.writer().write_all(plain).unwrap();
        let mut wire = Vec::new();
        while self.tls.wants_write() {
            self.tls.write_tls(&mut wire).unwrap();
        }
        wire
    }

    pub fn pump(&mut self, from_client: &[u8], from_server: &[u8]) {
        let input = Message::new()
            .i32(self.session)
            .i32(0)
            .i64(self.now.saturating_mul(1000))
            .bytes(from_client)
            .raw(from_server);
        let output = self.host.call(op::PUMP, &input).unwrap();
        self.take_output(&output);
    }

    pub fn take_output(&mut self, output: &[u8]) {
        let mut output = Reader::new(output);
        self.paused = output.i32().unwrap() & 2 != 0;
        let mut frames = Reader::new(output.bytes().unwrap());
        self.carry(output.bytes().unwrap());
        let mut wanted = None;
        while output.finish().is_err() {
            let (kind, detail) = (output.i32().unwrap(), output.bytes().unwrap());
            let text = String::from_utf8_lossy(detail).into_owned();
            match kind {
                1 => self.notices.push(Notice::Identity(text)),
                2 => self.ended = Some(text),
                3 => self.notices.push(Notice::Damaged(text)),
                4 => self.notices.push(Notice::Denied),
                5 => self
                    .notices
                    .push(Notice::UnknownEpoch(Reader::new(detail).u32().unwrap())),
                6 => wanted = Reader::new(detail).u32().ok(),
                7 => self.notices.push(Notice::Advice(text)),
                8 => self.take_request(&mut Reader::new(detail), &mut frames),
                9 => self.notices.push(Notice::Lie(text)),
                12 => self.notices.push(Notice::Cover(detail.into())),
                13 => self.notices.push(Notice::Pulse(detail.try_into().unwrap())),
                _ => panic!("unknown notice {kind}"),
            }
        }
        assert!(frames.finish().is_ok() || self.ended.is_some());
        match wanted {
            Some(number) if self.gives_pages => {
                self.give_page(self.host.file.borrow().page(number))
                    .unwrap();
                self.pump(&[], &[]);
            }
            _ => self.notices.extend(wanted.map(Notice::WantsPage)),
        }
    }

    /// As the server does, this passes on only what a notice describes.
    fn take_request(&mut self, notice: &mut Reader, frames: &mut Reader) {
        let frame = frames.take(notice.u32().unwrap() as usize).unwrap();
        let [xid, _cost, path] = [(); 3].map(|()| notice.i32().unwrap());
        assert!(xid == 0 || frame[4..8] == xid.to_be_bytes());
        assert!(path == 0 || frame.len() == 16 + path as usize + 1);
        self.to_server.extend(frame);
        if notice.finish().is_err() {
            self.asks.push_back((xid, Query::read(notice).unwrap()));
        }
    }

    /// Gives the client one record at a time.
    fn carry(&mut self, mut wire: &[u8]) {
        self.carried.extend(wire);
        while let (Some(mut record), None) = (next_record(&mut wire), &self.tls_error) {
            let had = self.to_client.len();
            while !record.is_empty() {
                assert!(
                    self.tls.read_tls(&mut record).unwrap() > 0,
                    "bytes after the end of TLS"
                );
            }
            self.tls_error = self.tls.process_new_packets().err();
            // An error here only says that no more has come yet.
            let _ = self.tls.reader().read_to_end(&mut self.to_client);
            self.contents.push(self.to_client.len() - had);
        }
    }

    pub fn give_page(&self, page: &[u8]) -> Result<(), Fault> {
        let input = Message::new().i32(self.session).raw(page);
        self.host.call(op::RULES, &input).map(drop)
    }

    /// The length of each record that was carried since the last call, without its header.
    pub fn take_records(&mut self) -> Vec<usize> {
        let carried = std::mem::take(&mut self.carried);
        let mut wire = &carried[..];
        std::iter::from_fn(|| next_record(&mut wire))
            .map(|record| record.len() - 5)
            .collect()
    }

    /// Asserts that the session ended for this reason, and that the client got nothing.
    #[track_caller]
    pub fn assert_ended(&self, reason: &str) {
        assert!(
            self.ended
                .as_ref()
                .is_some_and(|ended| ended.contains(reason)),
            "ended: {:?}",
            self.ended
        );
        assert_eq!(self.to_client, []);
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        // A test may have closed the session itself.
        let _ = self.host.call(op::CLOSE, &self.session.to_be_bytes());
    }
}

fn next_record<'a>(wire: &mut &'a [u8]) -> Option<&'a [u8]> {
    let &[.., high, low] = wire.first_chunk::<5>()?;
    wire.split_off(..5 + usize::from(u16::from_be_bytes([high, low])))
}

fn take_frames(stream: &mut Vec<u8>) -> Vec<Vec<u8>> {
    let stream = std::mem::take(stream);
    let mut input = Reader::new(&stream);
    let mut frames = Vec::new();
    while input.finish().is_err() {
        frames.push(
            input
                .bytes()
                .expect("the enclave writes whole frames")
                .to_vec(),
        );
    }
    frames
}
