//! An enclave in a guest, which is one connection to it. `docs/nitro.md` gives the bytes.

use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;

use securekeeper_core::{Fault, max_input, op};
use socket2::{Domain, SockAddr, Socket, Type};

const PORT: u32 = 5000;
/// Longer writes have stalled on a vsock.
const WRITE_BYTES: usize = 32 << 10;
const KEPT_BYTES: usize = 256 << 10;

pub struct Link {
    reader: BufReader<Socket>,
    /// The request, and then its output. `FETCH` is answered from here, with no second trip.
    buffer: Vec<u8>,
    dead: bool,
}

impl Link {
    pub fn unix(path: &Path, patience: Duration) -> io::Result<Self> {
        // A socket's address has room for 107 bytes, and a folder's path can be longer.
        let (folder, name) =
            (path.parent().zip(path.file_name())).ok_or(io::ErrorKind::NotFound)?;
        let folder = File::open(folder)?;
        let short = Path::new(&format!("/proc/self/fd/{}", folder.as_raw_fd())).join(name);
        Self::connect(Domain::UNIX, &SockAddr::unix(short)?, patience)
    }

    pub fn vsock(cid: u32, patience: Duration) -> io::Result<Self> {
        // On any other machine, a vsock leads to somebody else's hypervisor.
        if !Path::new("/dev/nitro_enclaves").exists() {
            return Err(io::Error::other("there is no /dev/nitro_enclaves"));
        }
        Self::connect(Domain::VSOCK, &SockAddr::vsock(cid, PORT), patience)
    }

    fn connect(domain: Domain, address: &SockAddr, patience: Duration) -> io::Result<Self> {
        let socket = Socket::new(domain, Type::STREAM, None)?;
        socket.set_read_timeout(Some(patience))?;
        socket.set_write_timeout(Some(patience))?;
        socket.connect(address)?;
        Ok(Self {
            reader: BufReader::with_capacity(16 << 10, socket),
            buffer: Vec::new(),
            dead: false,
        })
    }

    /// The output, or a fault's number. A guest that hangs up or falls silent ends the enclave.
    pub fn call(&mut self, operation: u32, input: &[u8]) -> Result<&[u8], i32> {
        if self.dead {
            return Err(Fault::Dead as i32);
        }
        if input.len() > max_input(operation) {
            return Err(Fault::Malformed as i32);
        }
        if operation != op::FETCH {
            let result = self.exchange(operation, input).unwrap_or_else(|_| {
                self.dead = true;
                let _ = self.reader.get_ref().shutdown(Shutdown::Both);
                Fault::Dead as i32
            });
            if result < 0 {
                return Err(result);
            }
        }
        Ok(&self.buffer)
    }

    /// One direction at a time, since a vsock can deadlock when both are full.
    fn exchange(&mut self, operation: u32, input: &[u8]) -> io::Result<i32> {
        self.buffer.clear();
        self.buffer.shrink_to(KEPT_BYTES);
        self.buffer.extend(operation.to_be_bytes());
        self.buffer.extend((input.len() as u32).to_be_bytes());
        self.buffer.extend_from_slice(input);
        for part in self.buffer.chunks(WRITE_BYTES) {
            self.reader.get_ref().write_all(part)?;
        }
        let mut result = [0; 4];
        self.reader.read_exact(&mut result)?;
        let result = i32::from_be_bytes(result);
        self.buffer.resize(result.max(0) as usize, 0);
        self.reader.read_exact(&mut self.buffer)?;
        Ok(result)
    }
}
