//! The host's handle on one enclave.

use crate::heap::{self, Heap};
use crate::message::Message;
use crate::{Link, Owner, SECRET, SealedFile, contains};
use securekeeper_core::{Enclave, Fault, op};
use securekeeper_software::SoftwarePlatform;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

#[derive(Clone)]
pub struct Host {
    enclave: Rc<RefCell<Enclave<SoftwarePlatform>>>,
    /// The file whose head the enclave has loaded.
    pub file: Rc<RefCell<SealedFile>>,
    pub heap: Rc<Cell<Heap>>,
    /// Clear this where the test itself gives the marker to the host.
    pub watches_for_leaks: Rc<Cell<bool>>,
    /// The frame limit that it opens sessions with.
    pub max_frame: i32,
}

impl Host {
    pub const MEASUREMENT: [u8; 32] = [7; 32];

    pub fn blank() -> Self {
        Self::measuring(Self::MEASUREMENT)
    }

    pub fn measuring(measurement: [u8; 32]) -> Self {
        let enclave = Enclave::new(SoftwarePlatform::new(measurement));
        Self {
            enclave: Rc::new(enclave.into()),
            file: Rc::default(),
            heap: Rc::default(),
            watches_for_leaks: Rc::new(true.into()),
            max_frame: Link::MAX_FRAME,
        }
    }

    /// An enclave that has unsealed the owner's present bundle.
    pub fn of(owner: &Owner) -> Self {
        let host = Self::blank();
        host.update(owner);
        host
    }

    /// Provisions another enclave, and returns its sealed file.
    pub fn seal(owner: &Owner) -> Vec<u8> {
        let host = Self::blank();
        host.call(op::INSTALL, &owner.grant(&host.attest(owner)))
            .unwrap()
    }

    pub fn update(&self, owner: &Owner) {
        self.load(&Self::seal(owner));
    }

    pub fn load(&self, sealed: &[u8]) {
        self.file.replace(SealedFile::parse(sealed));
        self.call(op::LOAD, &self.file.borrow().head).unwrap();
    }

    pub fn attest(&self, owner: &Owner) -> Vec<u8> {
        let input = Message::new()
            .bytes(owner.public_key())
            .bytes([9; 32])
            .bytes([]);
        self.call(op::ATTEST, &input).unwrap()
    }

    /// Panics if the enclave hands the host plaintext, now or when asked for its output again.
    pub fn call(&self, operation: u32, input: &[u8]) -> Result<Vec<u8>, Fault> {
        let mut enclave = self.enclave.borrow_mut();
        let result =
            heap::charge(&self.heap, || enclave.call(operation, input)).map(<[u8]>::to_vec);
        let again = enclave.call(op::FETCH, &[]).unwrap();
        assert_eq!(
            again,
            result.as_deref().unwrap_or_default(),
            "FETCH gave something else"
        );
        assert!(
            !self.watches_for_leaks.get() || !contains(again, SECRET),
            "the enclave gave the host plaintext"
        );
        result
    }
}
