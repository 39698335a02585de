//! ZooKeeper sees no plaintext path, so the core must apply its rules exactly.

use securekeeper_core::format::PlainPath;

/// The rule of ZooKeeper's `PathUtils`, which judges UTF-16 units.
fn zookeeper_allows(letter: char) -> bool {
    let forbidden =
        |unit: &u16| matches!(unit, 0..=0x1f | 0x7f..=0x9f | 0xd800..=0xf8ff | 0xfff0..);
    !letter.encode_utf16(&mut [0; 2]).iter().any(forbidden)
}

#[test]
fn every_letter_is_judged_as_zookeeper_does_in_ascii_names_and_in_others() {
    for letter in '\0'..=char::MAX {
        for path in [format!("/a{letter}b"), format!("/é{letter}b")] {
            assert_eq!(
                PlainPath::new(path.as_bytes()).is_some(),
                zookeeper_allows(letter),
                "{path:?}"
            );
        }
    }
}
