//! DER's elements, whatever their type: the `der` crate knows only some of those in certificates.

use alloc::vec::Vec;
use der::{Decode, Length, Reader, SliceReader};

pub(super) const OID: u8 = 6;

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub(super) tag: u8,
    pub(super) content: &'a [u8],
    /// With its tag and length.
    pub(super) encoded: &'a [u8],
}

pub(super) fn elements(mut list: &[u8]) -> Option<Vec<Element<'_>>> {
    let mut elements = Vec::new();
    while let [tag, rest @ ..] = list {
        let mut reader = SliceReader::new(rest).ok()?;
        let length = Length::decode(&mut reader).ok()?;
        let content = reader.read_slice(length).ok()?;
        let encoded = list.split_off(..=usize::try_from(reader.position()).ok()?)?;
        elements.push(Element {
            tag: *tag,
            content,
            encoded,
        });
    }
    Some(elements)
}
