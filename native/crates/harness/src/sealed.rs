//! A sealed file as the host can take it apart.

use securekeeper_core::jute::Reader;
use std::collections::BTreeMap;

#[derive(Clone, Default)]
pub struct SealedFile {
    pub head: Vec<u8>,
    /// By number, each as `RULES` takes it.
    pub pages: BTreeMap<u32, Vec<u8>>,
}

impl SealedFile {
    pub fn parse(file: &[u8]) -> Self {
        let mut input = Reader::new(file);
        let (_, head) = input.spanned(Reader::bytes).unwrap();
        let mut pages = BTreeMap::new();
        while input.finish().is_err() {
            let ((number, _), page) = input
                .spanned(|page| Ok((page.u32()?, page.bytes()?)))
                .unwrap();
            pages.insert(number, page.to_vec());
        }
        Self {
            head: head.to_vec(),
            pages,
        }
    }

    /// What an honest host gives when it is asked for this number.
    pub fn page(&self, number: u32) -> &[u8] {
        self.pages.range(..=number).next_back().unwrap().1
    }
}
