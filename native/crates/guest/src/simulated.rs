//! The guest as an ordinary process, on a Unix socket. Root can read its memory.

use std::convert::Infallible;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs, io, process, thread};

use ring::digest::{SHA256, digest};
use socket2::{Domain, SockAddr, Socket, Type};

use crate::connection::Guest;
use crate::platform::{Boot, Prover};

/// Nothing else would end the guest of a replica that is gone for good.
const SECONDS_WITHOUT_A_HOST: u32 = 300;

pub fn run(socket: &Path, mebibytes: &str) -> io::Result<Infallible> {
    let memory = mebibytes.parse::<usize>().map_err(io::Error::other)? << 20;
    let measurement = digest(&SHA256, &fs::read("/proc/self/exe")?);
    let boot = Boot::new(Prover::Unsigned(measurement.as_ref().into()))?;
    let guest = Guest::new(boot, memory);

    // A socket's address has room for 107 bytes, and a folder's path can be longer.
    let (folder, name) = (socket.parent().zip(socket.file_name()))
        .ok_or_else(|| io::Error::other("the socket has no folder"))?;
    env::set_current_dir(folder)?;
    let listener = Socket::new(Domain::UNIX, Type::STREAM, None)?;
    listener.bind(&SockAddr::unix(name)?)?;
    listener.listen(libc::SOMAXCONN)?;

    let watched = Arc::downgrade(&guest);
    thread::spawn(move || {
        let mut alone = 0;
        while alone < SECONDS_WITHOUT_A_HOST {
            thread::sleep(Duration::from_secs(1));
            // Each connection holds the guest, and so does the loop that accepts them.
            alone = if watched.strong_count() > 1 {
                0
            } else {
                alone + 1
            };
        }
        process::exit(0)
    });
    guest.serve(&listener)
}
