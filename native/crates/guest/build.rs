//! Links the guest statically, since its image has no C library.
//!
//! Cargo gives `crt-static` to a whole build or to none of it, and the workspace's shared libraries
//! cannot have it. So the linker finds scripts in the place of the system's shared libraries.

use std::{env, fs};

fn main() {
    let out = env::var("OUT_DIR").expect("Cargo sets it");
    let archives = "GROUP(-l:libm.a -l:libc.a -l:libgcc_eh.a -l:libgcc.a)";
    for library in ["c", "m", "gcc_s"] {
        fs::write(format!("{out}/lib{library}.so"), archives).expect("OUT_DIR is writable");
    }
    println!("cargo::rustc-link-arg=-L{out}");
    println!("cargo::rustc-link-arg=-static-pie");
    println!("cargo::rerun-if-changed=build.rs");
}
