//! The guest: all of a replica's enclaves, in a program that shares no memory with the JVM.
//!
//! `nitro` starts it as process 1 of a Nitro enclave, and `simulated` as an ordinary process. Both
//! end in `connection`, where each of the host's connections is one enclave.
#![deny(clippy::undocumented_unsafe_blocks)]

mod connection;
mod memory;
mod nitro;
mod nsm;
mod platform;
mod simulated;

use std::path::Path;
use std::process::{self, ExitCode};
use std::{env, io, panic};

fn main() -> ExitCode {
    // A panic's message can quote the data that caused it, so only its place is printed.
    panic::set_hook(Box::new(|panic| {
        if let Some(place) = panic.location() {
            eprintln!("SecureKeeper: an enclave panicked at {place}");
        }
    }));
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let Err(failure) = match &arguments[..] {
        [mode, socket, mebibytes] if mode == "simulate" => {
            simulated::run(Path::new(socket), &mebibytes.to_string_lossy())
        }
        // Linux passes on the words of its own command line that it does not know.
        _ if process::id() == 1 => nitro::run(),
        _ => Err(io::Error::other("a replica starts this program itself")),
    };
    eprintln!("SecureKeeper's guest cannot run: {failure}");
    ExitCode::FAILURE
}
