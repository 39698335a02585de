//! Process 1 of a Nitro enclave. It starts no other, and its only way out is the vsock.

use std::convert::Infallible;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::{mem, ptr};

use socket2::{Domain, SockAddr, Socket, Type};

use crate::connection::Guest;
use crate::nsm::Nsm;
use crate::platform::{Boot, Prover};

const PORT: u32 = 5000;
const DESCRIPTORS: libc::rlim_t = 1 << 16;

pub fn run() -> io::Result<Infallible> {
    let (devices, flags) = (c"devtmpfs".as_ptr(), libc::MS_NOSUID | libc::MS_NOEXEC);
    // SAFETY: the strings end in NUL.
    check(unsafe { libc::mount(devices, c"/dev".as_ptr(), devices, flags, ptr::null()) })?;
    load_modules()?;
    let descriptors = libc::rlimit {
        rlim_cur: DESCRIPTORS,
        rlim_max: DESCRIPTORS,
    };
    // SAFETY: both calls get a whole struct, and zeros are a valid `sysinfo`.
    let memory = unsafe {
        check(libc::setrlimit(libc::RLIMIT_NOFILE, &descriptors))?;
        let mut system: libc::sysinfo = mem::zeroed();
        check(libc::sysinfo(&mut system))?;
        system.totalram as usize * system.mem_unit as usize
    };
    let guest = Guest::new(Boot::new(Prover::Nsm(Nsm::open()?))?, memory);

    let listener = Socket::new(Domain::VSOCK, Type::STREAM, None)?;
    listener.bind(&SockAddr::vsock(libc::VMADDR_CID_ANY, PORT))?;
    listener.listen(libc::SOMAXCONN)?;
    say_ready()?;
    guest.serve(&listener)
}

/// The image numbers them, so that each comes after those that it needs.
fn load_modules() -> io::Result<()> {
    let modules = fs::read_dir("/modules")?.map(|entry| Ok(entry?.path()));
    let mut modules = modules.collect::<io::Result<Vec<PathBuf>>>()?;
    modules.sort();
    for module in modules {
        let file = File::open(module)?;
        // SAFETY: the file is open, and the string ends in NUL.
        check(unsafe { libc::syscall(libc::SYS_finit_module, file.as_raw_fd(), c"".as_ptr(), 0) })?;
    }
    Ok(())
}

/// `nitro-cli` ends an enclave that does not send this byte to the parent, which echoes it.
fn say_ready() -> io::Result<()> {
    const HEARTBEAT: [u8; 1] = [0xB7];
    let mut parent = Socket::new(Domain::VSOCK, Type::STREAM, None)?;
    parent.connect(&SockAddr::vsock(3, 9000))?;
    parent.write_all(&HEARTBEAT)?;
    parent.read_exact(&mut [0])
}

fn check(status: impl Into<i64>) -> io::Result<()> {
    match status.into() {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
