//! A certificate's subject as Java's `X500Principal.getName()` spells it (RFC 2253), because that
//! is the text which stock ZooKeeper compares with an `x509` ACL.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use der::asn1::{AnyRef, ObjectIdentifier};
use der::{Decode, Encode, Reader, SliceReader, Tag, Tagged};

/// `name` is the content of the subject's SEQUENCE.
pub(super) fn spell(name: &[u8]) -> der::Result<String> {
    let mut parts = Vec::new();
    for set in elements(name)?.iter().rev() {
        let attributes: der::Result<Vec<_>> =
            elements(set.value())?.iter().map(attribute).collect();
        parts.push(attributes?.join("+"));
    }
    Ok(parts.join(","))
}

fn elements(content: &[u8]) -> der::Result<Vec<AnyRef<'_>>> {
    let mut reader = SliceReader::new(content)?;
    let mut elements = Vec::new();
    while !reader.is_finished() {
        elements.push(AnyRef::decode(&mut reader)?);
    }
    Ok(elements)
}

fn attribute(pair: &AnyRef) -> der::Result<String> {
    let mut reader = SliceReader::new(pair.value())?;
    let oid = format!("{}", <ObjectIdentifier>::decode(&mut reader)?);
    let value = AnyRef::decode(&mut reader)?;
    let keyword = match oid.as_str() {
        "2.5.4.3" => Some("CN"),
        "2.5.4.6" => Some("C"),
        "2.5.4.7" => Some("L"),
        "2.5.4.8" => Some("ST"),
        "2.5.4.9" => Some("STREET"),
        "2.5.4.10" => Some("O"),
        "2.5.4.11" => Some("OU"),
        "0.9.2342.19200300.100.1.1" => Some("UID"),
        "0.9.2342.19200300.100.1.25" => Some("DC"),
        _ => None,
    };
    Ok(match (keyword, text(&value)) {
        (Some(keyword), Some(text)) => format!("{keyword}={}", escape(&text)),
        _ => {
            let hex: Vec<_> = value
                .to_der()?
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            format!("{}=#{}", keyword.unwrap_or(&oid), hex.concat())
        }
    })
}

/// Nothing is decoded with loss, so two different names never get one spelling.
fn text(value: &AnyRef) -> Option<String> {
    match value.tag() {
        Tag::Utf8String | Tag::PrintableString | Tag::Ia5String => {
            String::from_utf8(value.value().into()).ok()
        }
        Tag::TeletexString => Some(value.value().iter().copied().map(char::from).collect()),
        Tag::BmpString => match value.value().as_chunks() {
            (units, []) => char::decode_utf16(units.iter().copied().map(u16::from_be_bytes))
                .map(Result::ok)
                .collect(),
            _ => None,
        },
        _ => None,
    }
}

fn escape(text: &str) -> String {
    const BLANKS: [char; 2] = [' ', '\r'];
    let inside =
        text.len() - text.trim_start_matches(BLANKS).len()..text.trim_end_matches(BLANKS).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\0' => escaped.push_str("\\00"),
            _ if ",=+<>#;\"\\".contains(c) || !inside.contains(&at) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
