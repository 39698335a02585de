//! Bridge.java's native methods. It promises that no reference is null, and `Enclave.java` that a
//! handle is live and is not destroyed during a call.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::time::Duration;
use std::{io, ptr};

use jni_sys::{jbyteArray, jclass, jint, jlong, jobject};
use securekeeper_boundary::Call;

use crate::instance::{Instance, spin};
use crate::java::Java;
use crate::link::Link;
use crate::quote::{Quoter, with_quoter};
use crate::runtime::Runtime;

fn handle<T>(value: T) -> jlong {
    Box::into_raw(Box::new(value)) as jlong
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_createSoftware(
    java: Java,
    _: jclass,
    measurement: jbyteArray,
) -> jlong {
    // SAFETY: Java's promise.
    let measurement = unsafe { java.read(measurement) };
    let measurement = measurement.try_into().unwrap_or_default();
    handle(Instance::software(measurement))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_loadRuntime(
    java: Java,
    _: jclass,
    library: jbyteArray,
) -> jlong {
    // SAFETY: Java's promise.
    let library = unsafe { java.read(library) };
    let load = || Runtime::load(OsStr::from_bytes(&library));
    java.throwing(|| load().map_err(|error| error.to_string()))
        .map_or(0, handle)
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_createSgx(
    java: Java,
    _: jclass,
    runtime: jlong,
    image: jbyteArray,
) -> jlong {
    // SAFETY: Java's promise. A runtime is never freed.
    let (runtime, image) = unsafe { (&*(runtime as *const Runtime), java.read(image)) };
    match runtime.launch(image) {
        Ok(enclave) => handle(Instance::Sgx(enclave)),
        Err(status) => -jlong::from(status),
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_connectUnix(
    java: Java,
    _: jclass,
    path: jbyteArray,
    patience_millis: jlong,
) -> jlong {
    // SAFETY: Java's promise.
    let path = unsafe { java.read(path) };
    let patience = Duration::from_millis(patience_millis as u64);
    connected(java, || {
        Link::unix(Path::new(OsStr::from_bytes(&path)), patience)
    })
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_securekeeper_enclave_Bridge_connectVsock(
    java: Java,
    _: jclass,
    cid: jint,
    patience_millis: jlong,
) -> jlong {
    let patience = Duration::from_millis(patience_millis as u64);
    connected(java, || Link::vsock(cid as u32, patience))
}

fn connected(java: Java, connect: impl FnOnce() -> io::Result<Link>) -> jlong {
    java.throwing(|| connect().map_err(|error| error.to_string()))
        .map_or(0, |link| handle(Instance::Guest(link.into())))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_call(
    java: Java,
    _: jclass,
    handle: jlong,
    op: jint,
    input: jobject,
    input_offset: jint,
    input_len: jint,
    output: jobject,
    output_offset: jint,
    output_len: jint,
    modelled_cycles: jlong,
) -> jint {
    if modelled_cycles > 0 {
        spin(modelled_cycles as u64);
    }
    // SAFETY: Java's promise. Each range lies in its buffer, or is null and will be refused.
    unsafe {
        (*(handle as *const Instance)).call(Call {
            op: op as u32,
            input: java.address(input, input_offset, input_len),
            input_len: input_len as usize,
            output: java.address(output, output_offset, output_len),
            output_len: output_len as usize,
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_destroy(
    _: Java,
    _: jclass,
    handle: jlong,
) {
    // SAFETY: Java's promise.
    let instance = unsafe { Box::from_raw(handle as *mut Instance) };
    // What a panic left half-changed may panic again as it goes.
    let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(instance)));
}

#[unsafe(no_mangle)]
extern "system" fn Java_org_securekeeper_enclave_Bridge_quoteTarget(
    java: Java,
    _: jclass,
) -> jbyteArray {
    java.throwing(|| with_quoter(Quoter::target_info))
        .map_or(ptr::null_mut(), |info| java.array(&info))
}

#[unsafe(no_mangle)]
unsafe extern "system" fn Java_org_securekeeper_enclave_Bridge_quote(
    java: Java,
    _: jclass,
    report: jbyteArray,
) -> jbyteArray {
    // SAFETY: Java's promise.
    let report = unsafe { java.read(report) };
    java.throwing(|| with_quoter(|quoter| quoter.quote(&report)))
        .map_or(ptr::null_mut(), |quote| java.array(&quote))
}
