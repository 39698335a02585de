//! Process 1 of the rehearsal's second emulated machine, which plays the parent instance. It echoes
//! the guest's heartbeat as `nitro-cli` does, and then calls the guest with the bridge's own code.

#[expect(dead_code, reason = "the Unix socket has other tests")]
#[path = "../../bridge/src/link.rs"]
mod link;

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::Duration;
use std::{process, thread};

use link::Link;
use securekeeper_core::{Fault, op};
use socket2::{Domain, SockAddr, Socket, Type};

const GUEST: u32 = 4;
const BOOT: u32 = 100;

fn main() {
    // A real machine's vsock leads to somebody else's hypervisor.
    assert!(process::id() == 1 && Path::new("/emulated-parent").exists());
    let mut modules: Vec<_> = fs::read_dir("/modules").unwrap().flatten().collect();
    modules.sort_by_key(|module| module.path());
    for module in modules {
        let file = File::open(module.path()).unwrap();
        // SAFETY: the file is open, and the string ends in NUL.
        unsafe { libc::syscall(libc::SYS_finit_module, file.as_raw_fd(), c"".as_ptr(), 0) };
    }
    let listener = Socket::new(Domain::VSOCK, Type::STREAM, None).unwrap();
    let address = SockAddr::vsock(libc::VMADDR_CID_ANY, 9000);
    listener.bind(&address).unwrap();
    listener.listen(1).unwrap();
    println!("parent: listening");
    let (mut guest, mut heartbeat) = (listener.accept().unwrap().0, [0]);
    guest.read_exact(&mut heartbeat).unwrap();
    assert_eq!(heartbeat, [0xB7]);
    guest.write_all(&heartbeat).unwrap();

    let connect = || Link::vsock(GUEST, Duration::from_secs(60));
    assert!(connect().is_err());
    File::create("/dev/nitro_enclaves").unwrap();
    let mut link = connect().unwrap();
    // Between two machines, vhost-device-vsock loses any packet that is longer than a page.
    assert_eq!(link.call(op::LOAD, &[0; 2000]), Err(Fault::Seal as i32));
    assert_eq!(link.call(BOOT, &[]).unwrap().len(), 8);
    println!("parent: the guest has answered");
    loop {
        thread::park();
    }
}
