//! The few JNI functions that the bridge uses.

use std::ffi::CString;
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use jni_sys::{JNIEnv, jbyteArray, jint, jobject};

/// The calling thread's JNI environment. Only the JVM makes one, as a native method's argument.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Java(*mut JNIEnv);

macro_rules! jni {
    ($java:expr, $function:ident $(, $argument:expr)*) => {
        (**$java.0).$function.expect("JNI 1.4 has it")($java.0 $(, $argument)*)
    };
}

impl Java {
    /// # Safety
    /// `array` is a `byte[]`, and not null.
    pub unsafe fn read(self, array: jbyteArray) -> Vec<u8> {
        // SAFETY: the vector is as long as the array.
        unsafe {
            let len = jni!(self, GetArrayLength, array);
            let mut bytes = vec![0u8; len as usize];
            jni!(
                self,
                GetByteArrayRegion,
                array,
                0,
                len,
                bytes.as_mut_ptr().cast()
            );
            bytes
        }
    }

    /// Null, with an `OutOfMemoryError` pending, if the JVM has no room.
    pub fn array(self, bytes: &[u8]) -> jbyteArray {
        let len = jint::try_from(bytes.len()).expect("a quote is small");
        // SAFETY: the array is as long as the slice.
        unsafe {
            let array = jni!(self, NewByteArray, len);
            if !array.is_null() {
                jni!(
                    self,
                    SetByteArrayRegion,
                    array,
                    0,
                    len,
                    bytes.as_ptr().cast()
                );
            }
            array
        }
    }

    /// Where these bytes of a direct buffer are, or null if it does not have them all. Java's own
    /// checks would not do: another thread can move a buffer's position between two reads.
    ///
    /// # Safety
    /// `buffer` is a `ByteBuffer`, and not null.
    pub unsafe fn address(self, buffer: jobject, offset: jint, len: jint) -> *mut u8 {
        // SAFETY: the offset is within the buffer.
        unsafe {
            let end = i64::from(offset) + i64::from(len);
            if offset < 0 || len <= 0 || end > jni!(self, GetDirectBufferCapacity, buffer) {
                return ptr::null_mut();
            }
            jni!(self, GetDirectBufferAddress, buffer)
                .cast::<u8>()
                .add(offset as usize)
        }
    }

    /// Runs `work`, and turns its error or panic into a pending `IOException`.
    pub fn throwing<T>(self, work: impl FnOnce() -> Result<T, String>) -> Option<T> {
        let message = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(message)) => message,
            Err(_) => "the bridge panicked".into(),
        };
        let message = CString::new(message).unwrap_or_default();
        // SAFETY: both strings end in NUL. If the class is missing, that error is pending instead.
        unsafe {
            let class = jni!(self, FindClass, c"java/io/IOException".as_ptr());
            if !class.is_null() {
                jni!(self, ThrowNew, class, message.as_ptr());
            }
        }
        None
    }
}
