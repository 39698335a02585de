//! ZooKeeper's encoding. Every parser in the core reads through this one bounds-checked reader.

use alloc::vec::Vec;

/// The input ended early, or holds a length or value that cannot be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

#[derive(Clone)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self(input)
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..length).ok_or(Malformed)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Malformed> {
        self.take(N)?.try_into().map_err(|_| Malformed)
    }

    pub fn bool(&mut self) -> Result<bool, Malformed> {
        Ok(self.array()? != [0])
    }

    pub fn i32(&mut self) -> Result<i32, Malformed> {
        self.array().map(i32::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Malformed> {
        self.array().map(u32::from_be_bytes)
    }

    pub fn i64(&mut self) -> Result<i64, Malformed> {
        self.array().map(i64::from_be_bytes)
    }

    /// An `i32` that must be 0 or 1.
    pub fn flag(&mut self) -> Result<bool, Malformed> {
        match self.i32()? {
            0 => Ok(false),
            1 => Ok(true),
            _ => Err(Malformed),
        }
    }

    /// A buffer or string that may be null.
    pub fn nullable(&mut self) -> Result<Option<&'a [u8]>, Malformed> {
        match self.i32()? {
            -1 => Ok(None),
            length => {
                let length = usize::try_from(length).map_err(|_| Malformed)?;
                self.take(length).map(Some)
            }
        }
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        self.nullable()?.ok_or(Malformed)
    }

    /// A buffer of exactly `N` bytes.
    pub fn fixed<const N: usize>(&mut self) -> Result<&'a [u8; N], Malformed> {
        self.bytes()?.try_into().map_err(|_| Malformed)
    }

    pub fn string(&mut self) -> Result<&'a str, Malformed> {
        str::from_utf8(self.bytes()?).map_err(|_| Malformed)
    }

    /// The length of a list; a null list is empty. It is never more than the bytes that are left.
    pub fn count(&mut self) -> Result<usize, Malformed> {
        match self.i32()? {
            -1 => Ok(0),
            count => usize::try_from(count)
                .ok()
                .filter(|&count| count <= self.0.len())
                .ok_or(Malformed),
        }
    }

    /// Whether the next buffer or list is null.
    pub fn at_null(&self) -> bool {
        self.0.starts_with(&(-1_i32).to_be_bytes())
    }

    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        (0..self.count()?).map(|_| item(self)).collect()
    }

    /// Items with no count before them.
    pub fn until_end<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Malformed> {
        core::iter::from_fn(|| (!self.0.is_empty()).then(|| item(self))).collect()
    }

    /// What `read` gives, and the bytes that it has read.
    pub fn spanned<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, Malformed>,
    ) -> Result<(T, &'a [u8]), Malformed> {
        let start = self.0;
        let value = read(self)?;
        Ok((value, &start[..start.len() - self.0.len()]))
    }

    pub fn rest(&mut self) -> &'a [u8] {
        core::mem::take(&mut self.0)
    }

    pub fn finish(&self) -> Result<(), Malformed> {
        self.0.is_empty().then_some(()).ok_or(Malformed)
    }
}

/// The place of a length or count that is written once it is known.
#[must_use]
pub struct Slot(usize);

pub trait Writer {
    fn put(&mut self, raw: &[u8]);
    fn slot(&mut self) -> Slot;
    /// Fills the slot with the number of bytes written after it.
    fn end_bytes(&mut self, slot: Slot);
    fn end_count(&mut self, slot: Slot, count: usize);

    fn put_i32(&mut self, value: i32) {
        self.put(&value.to_be_bytes());
    }

    fn put_u32(&mut self, value: u32) {
        self.put(&value.to_be_bytes());
    }

    fn put_i64(&mut self, value: i64) {
        self.put(&value.to_be_bytes());
    }

    fn put_count(&mut self, count: usize) {
        self.put_i32(narrow(count));
    }

    fn put_bytes(&mut self, bytes: &[u8]) {
        self.put_count(bytes.len());
        self.put(bytes);
    }

    fn put_nullable(&mut self, bytes: Option<&[u8]>) {
        match bytes {
            Some(bytes) => self.put_bytes(bytes),
            None => self.put_i32(-1),
        }
    }
}

impl Writer for Vec<u8> {
    fn put(&mut self, raw: &[u8]) {
        self.extend_from_slice(raw);
    }

    fn slot(&mut self) -> Slot {
        self.put_i32(0);
        Slot(self.len())
    }

    fn end_bytes(&mut self, slot: Slot) {
        let length = self.len() - slot.0;
        self.end_count(slot, length);
    }

    fn end_count(&mut self, slot: Slot, count: usize) {
        self[slot.0 - 4..slot.0].copy_from_slice(&narrow(count).to_be_bytes());
    }
}

/// Every length is bounded by a frame limit far below 2 GiB.
pub(crate) fn narrow(length: usize) -> i32 {
    i32::try_from(length).expect("a length fits an i32")
}
