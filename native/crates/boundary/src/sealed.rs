//! The header of the SDK's `sgx_sealed_data_t`, which comes from the host and which the SDK trusts.

/// A key request of 512 bytes, two lengths and a tag. The ciphertext follows.
pub const HEADER_LEN: usize = 560;

/// `SGX_KEYPOLICY_MRENCLAVE`.
pub const TO_MEASUREMENT: u16 = 1;
/// The host chooses the attributes of a launch, and the measurement does not cover them. So the key
/// is bound to them all. The SDK's default leaves out 64-bit mode, without which the same bytes are
/// another program.
pub const FLAGS_MASK: u64 = !0;
/// All but the registers of AVX-512, which the image does not use and a kernel may turn on or off.
pub const XFRM_MASK: u64 = !0xE0;
pub const MISC_MASK: u32 = !0;

const SEAL_KEY: u16 = 4;

/// The length of the plaintext, if this is a blob as the enclave seals them.
///
/// The header says which key opens the blob, and the host can launch this image under a signer of
/// its own. Were a key bound to the signer accepted, any enclave of the host's could forge a blob.
/// So could a host that took a key from this CPU before a patch, were an older `cpu_svn` accepted,
/// or one that took a key from a launch with other attributes, were a weaker mask accepted.
pub fn plain_len(blob: &[u8], cpu_svn: &[u8; 16]) -> Option<u32> {
    let len = u32::try_from(blob.len().checked_sub(HEADER_LEN)?).ok()?;
    let expected: [(usize, &[u8]); 11] = [
        (0, &SEAL_KEY.to_le_bytes()),
        (2, &TO_MEASUREMENT.to_le_bytes()),
        (8, cpu_svn),
        (24, &FLAGS_MASK.to_le_bytes()),
        (32, &XFRM_MASK.to_le_bytes()),
        (72, &MISC_MASK.to_le_bytes()),
        (76, &[0; 436]),
        (512, &len.to_le_bytes()),
        (516, &[0; 12]),
        (528, &len.to_le_bytes()),
        (532, &[0; 12]),
    ];
    let ours = |(at, field): &(usize, &[u8])| blob[*at..].starts_with(field);
    expected.iter().all(ours).then_some(len)
}
