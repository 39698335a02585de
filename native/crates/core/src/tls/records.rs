//! How a reply is cut into TLS records, and how many of them one key may encrypt.

use crate::fault::End;
use crate::jute::Writer;
use alloc::vec::Vec;
use rustls::ContentType;

/// The most that rustls puts in a record.
const RECORD: usize = 1 << 14;
/// In TLS 1.3, one of those bytes is the content type.
pub(crate) const ROOM: usize = RECORD - 1;

/// The plaintexts of the TLS 1.3 records for `content` and `padding` zeros: each is some content,
/// its type, then zeros (RFC 8446, section 5.4). Their lengths depend on the sum alone.
///
/// Every record keeps a byte of content. TLS libraries refuse a run of empty records. And a client
/// that had its reply before the last record would show the host, by acting on it, where it ended.
/// There are always enough: a value comes with 72 bytes, and a MiB of padding takes 65 records.
pub(super) fn padded(mut content: &[u8], padding: usize) -> impl Iterator<Item = Vec<u8>> {
    let total = content.len() + padding;
    (0..total).step_by(ROOM).map(move |start| {
        let size = ROOM.min(total - start);
        let later = (total - start - size).div_ceil(ROOM);
        let taken;
        (taken, content) = content.split_at(size.min(content.len().saturating_sub(later)));
        let mut record = Vec::with_capacity(size + 1);
        record.put(taken);
        record.push(ContentType::ApplicationData.into());
        record.resize(size + 1, 0);
        record
    })
}

/// The blocks that a TLS 1.2 connection's AES-GCM key has encrypted. TLS 1.2 cannot change keys.
#[derive(Default)]
pub(super) struct Wear(u64);

impl Wear {
    /// The 2^24.5 full records that RFC 8446 allows a key, in section 5.5: about 390 GB.
    const LIMIT: u64 = 23_726_566 * (RECORD as u64 / 16 + 1);

    pub(super) fn add(&mut self, bytes: usize) -> Result<(), End> {
        // Each record's tag takes a block too.
        self.0 += (bytes.div_ceil(16) + bytes.div_ceil(RECORD)) as u64;
        if self.0 > Self::LIMIT {
            return Err(End::Client(
                "its TLS 1.2 key has encrypted all that AES-GCM safely can; TLS 1.3 has no such limit",
            ));
        }
        Ok(())
    }
}

#[test]
fn a_key_wears_by_its_blocks_and_not_by_its_records() {
    let lasts = |bytes| {
        let mut wear = Wear::default();
        (0..1 << 26).take_while(|_| wear.add(bytes).is_ok()).count()
    };
    assert_eq!((lasts(1024), lasts(RECORD)), (1 << 26, 23_726_566));
}
