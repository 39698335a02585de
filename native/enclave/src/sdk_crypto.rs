//! The four functions that the SDK's sealing takes from `sgx_tcrypto`, on ciphers that the core
//! has anyway. That keeps a second crypto library out of the trusted code.
//!
//! Only the SDK calls them, with pointers into the enclave that it has checked.

use core::slice;

use aes::Aes128;
use cmac::{Cmac, KeyInit, Mac};
use ring::aead::{AES_128_GCM, Aad, LessSafeKey, Nonce, UnboundKey};

use crate::sdk::{INVALID_PARAMETER, MAC_MISMATCH, SUCCESS, Status};

#[unsafe(no_mangle)]
extern "C" fn sgx_init_crypto_lib(_features: u64, _cpuid: *const u32) -> Status {
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sgx_rijndael128_cmac_msg(
    key: &[u8; 16],
    message: *const u8,
    len: u32,
    tag: *mut [u8; 16],
) -> Status {
    let mut mac = Cmac::<Aes128>::new(key.into());
    // SAFETY: the SDK's contract.
    unsafe {
        mac.update(slice::from_raw_parts(message, len as usize));
        tag.write(mac.finalize().into_bytes().into());
    }
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sgx_rijndael128GCM_encrypt(
    key: &[u8; 16],
    from: *const u8,
    len: u32,
    to: *mut u8,
    nonce: *const [u8; 12],
    nonce_len: u32,
    _associated: *const u8,
    associated_len: u32,
    tag: *mut [u8; 16],
) -> Status {
    // SAFETY: the SDK's contract. It derives a new key for each blob, so a nonce never repeats.
    unsafe {
        let Some((key, nonce)) = gcm(key, nonce, nonce_len, associated_len) else {
            return INVALID_PARAMETER;
        };
        match key.seal_in_place_separate_tag(nonce, Aad::empty(), copy(from, to, len)) {
            Ok(made) => (*tag).copy_from_slice(made.as_ref()),
            Err(_) => return INVALID_PARAMETER,
        }
    }
    SUCCESS
}

#[unsafe(no_mangle)]
unsafe extern "C" fn sgx_rijndael128GCM_decrypt(
    key: &[u8; 16],
    from: *const u8,
    len: u32,
    to: *mut u8,
    nonce: *const [u8; 12],
    nonce_len: u32,
    _associated: *const u8,
    associated_len: u32,
    tag: &[u8; 16],
) -> Status {
    // SAFETY: the SDK's contract.
    unsafe {
        let Some((key, nonce)) = gcm(key, nonce, nonce_len, associated_len) else {
            return INVALID_PARAMETER;
        };
        let text = copy(from, to, len);
        key.open_in_place_separate_tag(nonce, Aad::empty(), (*tag).into(), text, 0..)
            .map_or(MAC_MISMATCH, |_| SUCCESS)
    }
}

/// Our sealed files have no associated data, so one that claims some is refused.
unsafe fn gcm(
    key: &[u8; 16],
    nonce: *const [u8; 12],
    nonce_len: u32,
    associated_len: u32,
) -> Option<(LessSafeKey, Nonce)> {
    if nonce_len != 12 || associated_len != 0 {
        return None;
    }
    let key = LessSafeKey::new(UnboundKey::new(&AES_128_GCM, key).ok()?);
    // SAFETY: it has the length that was just checked.
    Some((key, Nonce::assume_unique_for_key(unsafe { *nonce })))
}

unsafe fn copy<'a>(from: *const u8, to: *mut u8, len: u32) -> &'a mut [u8] {
    // SAFETY: both have `len` bytes.
    unsafe {
        from.copy_to(to, len as usize);
        slice::from_raw_parts_mut(to, len as usize)
    }
}
