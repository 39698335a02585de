//! The Nitro Secure Module, which signs attestation documents. Its driver has one ioctl.

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;

use minicbor::{Decoder, Encoder};

/// `NSM_IOCTL_RAW` and `NSM_RESPONSE_MAX_SIZE` of Linux's `uapi/linux/nsm.h`.
const RAW: libc::Ioctl = 0xC020_0A00_u32 as libc::Ioctl;
const MAX_RESPONSE: usize = 0x3000;

pub struct Nsm(File);

impl Nsm {
    pub fn open() -> io::Result<Self> {
        let device = File::options().read(true).write(true).open("/dev/nsm");
        device.map(Self)
    }

    pub fn document(&self, user_data: &[u8]) -> Option<Vec<u8>> {
        let mut request = Encoder::new(Vec::new());
        (request.map(1).and_then(|it| it.str("Attestation")?.map(3)))
            .and_then(|it| it.str("user_data")?.bytes(user_data))
            .and_then(|it| it.str("nonce")?.null()?.str("public_key")?.null())
            .ok()?;
        let response = self.ask(request.writer())?;

        // A failure is {"Error": code}.
        let mut response = Decoder::new(&response);
        for key in ["Attestation", "document"] {
            response.map().ok()?;
            response.str().ok().filter(|found| *found == key)?;
        }
        response.bytes().ok().map(Vec::from)
    }

    fn ask(&self, request: &[u8]) -> Option<Vec<u8>> {
        let mut response = vec![0u8; MAX_RESPONSE];
        let mut ranges = [
            request.as_ptr() as u64,
            request.len() as u64,
            response.as_mut_ptr() as u64,
            response.len() as u64,
        ];
        // SAFETY: the driver reads the first range, and writes the second and its length.
        let status = unsafe { libc::ioctl(self.0.as_raw_fd(), RAW, ranges.as_mut_ptr()) };
        response.truncate(ranges[3] as usize);
        (status == 0).then_some(response)
    }
}
