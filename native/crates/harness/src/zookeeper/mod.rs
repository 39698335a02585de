//! A small replica with the ledger on: real entry, counter and ledger enclaves around a tree of
//! its own. It is honest until a test edits that tree, or what it is about to send.

mod requests;
mod tree;

pub use requests::ticket_of;
pub use tree::{Tree, Znode};

use crate::ledger::{Item, LedgerHost, Txn};
use crate::message::{self, Message, Reply, stored_path};
use crate::{Host, Link, Notice, Owner};
use securekeeper_core::jute::Reader;
use securekeeper_core::ledger::voucher::{self, Query};

pub struct ZooKeeper {
    pub owner: Owner,
    pub entry: Host,
    counter: Host,
    pub ledger: LedgerHost,
    pub tree: Tree,
    pub zxid: i64,
    /// How many transactions the ledger has found false.
    pub alarms: usize,
    /// The error that the next write gets, whatever the tree says.
    pub refusal: Option<i32>,
}

pub struct Client {
    pub link: Link,
    pub session: i64,
    pub password: [u8; 16],
}

/// A reply or an event, and the signed voucher that goes ahead of it.
#[derive(Clone)]
pub struct Served {
    pub voucher: Option<Vec<u8>>,
    pub frame: Vec<u8>,
}

impl ZooKeeper {
    pub fn new(mut owner: Owner) -> Self {
        let ledger = LedgerHost::founded(&mut owner);
        Self {
            entry: Host::of(&owner),
            counter: Host::of(&owner),
            owner,
            ledger,
            tree: Tree::fresh(),
            zxid: 0,
            alarms: 0,
            refusal: None,
        }
    }

    pub fn stored(&self, path: &str) -> String {
        stored_path(&self.owner.keys(), path)
    }

    pub fn node(&mut self, path: &str) -> &mut Znode {
        let stored = self.stored(path);
        self.tree.0.get_mut(&stored).unwrap()
    }

    pub fn commit(&mut self, txn: Txn) {
        self.zxid += 1;
        let (zxid, time) = (self.zxid, tree::time(self.zxid));
        let stepped = self.ledger.step(&[Item::Entry { zxid, time, txn }]);
        self.alarms += stepped.unwrap().alarms.len();
    }

    pub fn vouch(&self, session: i64, query: Query) -> Option<Vec<u8>> {
        let stepped = self.ledger.step(&[Item::Question(session, query)]);
        stepped.unwrap().vouchers.pop()
    }

    pub fn expire(&mut self, session: i64) {
        self.commit(Txn::Death(session));
        for path in self.tree.ephemerals(session) {
            self.tree.delete(&path, self.zxid);
        }
    }

    /// A new session, attached.
    pub fn connect(&mut self, name: &str) -> Client {
        self.resume(name, 0, [0; 16]).expect("no session")
    }

    /// Gives nothing if the client is told that its session has expired.
    pub fn resume(&mut self, name: &str, session: i64, password: [u8; 16]) -> Option<Client> {
        let mut client = self.dial(name, session, password);
        client.deliver(&self.greet(&client));
        self.settle(&mut client);
        assert_eq!(client.lies(), [""; 0]);
        client.is_connected().then_some(client)
    }

    /// Sends the connect request, which gets a session if it names none. Any password will do.
    pub fn dial(&mut self, name: &str, mut session: i64, password: [u8; 16]) -> Client {
        let identity = self.owner.client_cas[0].issue(name);
        let version = &rustls::version::TLS13;
        let mut link = Link::open(&self.entry, &self.owner, Some(&identity), version);
        link.ask(&message::connect(session, password));
        assert_eq!(link.asks.pop_front(), Some((0, Query::Head)));
        if session == 0 {
            session = 0x100 + self.zxid;
            self.commit(Txn::Birth(session));
        }
        Client {
            link,
            session,
            password,
        }
    }

    pub fn greet(&self, client: &Client) -> Served {
        Served {
            voucher: self.vouch(client.session, Query::Head),
            frame: message::connected(client.session, [1; 16]).to_vec(),
        }
    }

    /// Serves all that the enclave has sent, and all that this makes it send.
    pub fn settle(&mut self, client: &mut Client) {
        while !client.link.to_server.is_empty() {
            for request in client.link.take_requests() {
                let served = self.serve(client, &request);
                client.deliver(&served);
            }
        }
    }

    /// Runs a request as the enclave sent it.
    pub fn serve(&mut self, client: &mut Client, request: &[u8]) -> Served {
        let answer = self.answer(client.session, request).unwrap();
        self.reply(client, request, answer)
    }

    /// Makes this reply, with the voucher that the enclave asked for, and runs nothing.
    pub fn reply(
        &self,
        client: &mut Client,
        request: &[u8],
        answer: Result<Message, i32>,
    ) -> Served {
        let xid = Reader::new(request).i32().unwrap();
        let header = Message::new().i32(xid).i64(self.zxid);
        let frame = match answer {
            Ok(body) => header.i32(0).raw(&*body),
            Err(code) => header.i32(code),
        };
        let ask = client.link.asks.iter().position(|ask| ask.0 == xid);
        let ask = ask.and_then(|at| client.link.asks.remove(at));
        Served {
            voucher: ask.and_then(|(_, query)| self.vouch(client.session, query)),
            frame: frame.to_vec(),
        }
    }

    /// Runs a client's request, and holds the reply back.
    pub fn run(&mut self, client: &mut Client, request: &[u8]) -> Served {
        let sent = client.link.ask(request);
        self.serve(client, &sent)
    }

    pub fn call(&mut self, client: &mut Client, request: &[u8]) -> Option<Reply> {
        let served = self.run(client, request);
        client.receive(&served)
    }

    /// An event of the latest transaction, whether it made one or not.
    pub fn event(&self, client: &Client, kind: i32, path: &str) -> Served {
        let stored = self.stored(path);
        let header = Message::new().i32(-1).i64(self.zxid).i32(0);
        Served {
            frame: header.i32(kind).i32(3).bytes(&stored).to_vec(),
            voucher: self.vouch(client.session, Query::Event(kind, stored.into())),
        }
    }
}

impl Client {
    pub fn deliver(&mut self, served: &Served) {
        if let Some(signed) = &served.voucher {
            let frame = Message::new().i32(voucher::XID).raw(signed);
            self.link.answer(&frame);
        }
        self.link.answer(&served.frame);
    }

    /// What the client gets of this reply or event.
    pub fn receive(&mut self, served: &Served) -> Option<Reply> {
        self.deliver(served);
        self.link.take_replies().pop().map(Reply::from)
    }

    /// Reads the connect reply, which must have come, and keeps its password.
    pub fn is_connected(&mut self) -> bool {
        let reply = self.link.take_replies().pop();
        let reply = reply.unwrap_or_else(|| panic!("no reply: {:?}", self.link.ended));
        let reply = &mut Reader::new(&reply[4..]);
        let (timeout, session) = (reply.i32().unwrap(), reply.i64().unwrap());
        self.password = *reply.fixed().unwrap();
        if timeout == 0 {
            assert_eq!((session, self.password), (0, [0; 16]));
        }
        session == self.session
    }

    /// Takes the stored path of each lie that the enclave has reported.
    pub fn lies(&mut self) -> Vec<String> {
        let paths = self.link.notices.drain(..).filter_map(|it| match it {
            Notice::Lie(path) => Some(path),
            _ => None,
        });
        paths.collect()
    }
}
