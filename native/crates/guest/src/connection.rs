//! One connection is one enclave, with a thread of its own. It ends with its connection, unless the
//! host has had it kept. `docs/nitro.md` gives the bytes.

use std::convert::Infallible;
use std::io::{self, BufReader, Read, Write};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use securekeeper_core::{Enclave, Fault, max_input};
use socket2::Socket;

use crate::memory::{Charge, held};
use crate::platform::Boot;

const BOOT: u32 = 100;
const KEEP: u32 = 101;
const RESUME: u32 = 102;
const RELEASE: u32 = 103;

const STACK_BYTES: usize = 256 << 10;
/// The part of a stack that is used, and the kernel's share of a thread and a socket.
const CONNECTION_BYTES: usize = 128 << 10;
/// Longer writes have stalled on a vsock.
const WRITE_BYTES: usize = 32 << 10;

type Shared = Arc<Mutex<Enclave<&'static Boot>>>;

pub struct Guest {
    boot: &'static Boot,
    memory: usize,
    /// The one enclave that outlives its connection. An honest host puts its ledger here.
    kept: Mutex<Option<Shared>>,
}

impl Guest {
    pub fn new(boot: Boot, memory: usize) -> Arc<Self> {
        Arc::new(Self {
            boot: Box::leak(Box::new(boot)),
            memory,
            kept: Mutex::new(None),
        })
    }

    pub fn serve(self: Arc<Self>, listener: &Socket) -> io::Result<Infallible> {
        loop {
            let Ok((socket, _)) = listener.accept() else {
                thread::sleep(Duration::from_millis(50)); // Out of descriptors, until one is closed.
                continue;
            };
            if let Some(charge) = Charge::within(self.limit(false), CONNECTION_BYTES) {
                let guest = self.clone();
                // A thread that cannot start, or that panics, closes its socket.
                let _ = thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn(move || (guest.converse(&socket), drop(charge)));
            }
        }
    }

    /// Clients fill their own enclaves first, so they cannot cost the ledger its seat.
    /// The rest is for the kernel, and for what a call needs while it runs.
    fn limit(&self, kept: bool) -> usize {
        self.memory / 8 * if kept { 6 } else { 5 }
    }

    fn converse(&self, mut socket: &Socket) -> Option<Infallible> {
        let mut reader = BufReader::with_capacity(16 << 10, socket);
        let mut enclave: Shared = Arc::new(Mutex::new(Enclave::new(self.boot)));
        let mut is_kept = false;
        loop {
            let (operation, length) = (read_u32(&mut reader)?, read_u32(&mut reader)? as usize);
            if length > max_input(operation) {
                return None;
            }
            // Charged before it is allocated, so that connections cannot all pass one check.
            let mut input =
                Charge::within(self.limit(is_kept), length).map(|_c| vec![0; length])?;
            reader.read_exact(&mut input).ok()?;

            let reply = match operation {
                BOOT => reply(Ok(&self.boot.id)),
                KEEP | RESUME | RELEASE => {
                    let result = self.keep(operation, &mut enclave);
                    is_kept = result.is_ok() && operation != RELEASE;
                    reply(result)
                }
                _ => {
                    let most = self.limit(is_kept).max(held());
                    let mut core = enclave.lock().ok()?;
                    let result = core.call(operation, &input);
                    if held() > most {
                        drop(core);
                        let _ = self.keep(RELEASE, &mut enclave);
                        return None;
                    }
                    reply(result)
                }
            };
            drop(input);
            for part in reply.chunks(WRITE_BYTES) {
                socket.write_all(part).ok()?;
            }
        }
    }

    /// Nothing is copied, so a kept ledger is still one ledger, whoever is connected to it.
    fn keep(&self, operation: u32, enclave: &mut Shared) -> Result<&'static [u8], Fault> {
        let mut kept = self.kept.lock().map_err(|_| Fault::Dead)?;
        match operation {
            KEEP => *kept = Some(enclave.clone()),
            RESUME => *enclave = kept.clone().ok_or(Fault::Order)?,
            _ => drop(kept.take_if(|kept| Arc::ptr_eq(kept, enclave))),
        }
        Ok(&[])
    }
}

fn read_u32(reader: &mut impl Read) -> Option<u32> {
    let mut bytes = [0; 4];
    reader.read_exact(&mut bytes).ok()?;
    Some(u32::from_be_bytes(bytes))
}

fn reply(result: Result<&[u8], Fault>) -> Vec<u8> {
    match result {
        Ok(output) => [&(output.len() as u32).to_be_bytes(), output].concat(),
        Err(fault) => (fault as i32).to_be_bytes().into(),
    }
}
