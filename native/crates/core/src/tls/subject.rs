//! A certificate's subject as Java's `X500Principal.getName()` spells it (RFC 2253), because that
//! is the text which stock ZooKeeper compares with an `x509` ACL.

use super::element::{Element, OID, elements};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// `name` is the content of the subject's SEQUENCE.
pub(super) fn spell(name: &[u8]) -> Option<String> {
    let mut parts = Vec::new();
    for set in elements(name)?.iter().rev() {
        let attributes: Option<Vec<_>> = elements(set.content)?.iter().map(attribute).collect();
        parts.push(attributes?.join("+"));
    }
    Some(parts.join(","))
}

fn attribute(pair: &Element) -> Option<String> {
    let [oid @ Element { tag: OID, .. }, value] = elements(pair.content)?[..] else {
        return None;
    };
    let oid = dotted(oid.content)?;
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
    Some(match (keyword, text(&value)) {
        (Some(keyword), Some(text)) => format!("{keyword}={}", escape(&text)),
        _ => {
            let hex: Vec<_> = value
                .encoded
                .iter()
                .map(|byte| format!("{byte:02x}"))
                .collect();
            format!("{}=#{}", keyword.unwrap_or(&oid), hex.concat())
        }
    })
}

/// An arc can be a whole UUID, which the `der` crate's OIDs cannot hold.
fn dotted(oid: &[u8]) -> Option<String> {
    let mut arcs = oid
        .split_inclusive(|&byte| byte < 0x80)
        .map(|arc| match arc {
            [0x80, ..] | [.., 0x80..=0xff] => None,
            _ => arc.iter().try_fold(0_u128, |high, byte| {
                Some(high.checked_mul(128)? | u128::from(byte & 0x7f))
            }),
        });
    let first_two = arcs.next()??;
    let first = (first_two / 40).min(2);
    let start = format!("{first}.{}", first_two - 40 * first);
    arcs.try_fold(start, |text, arc| Some(format!("{text}.{}", arc?)))
}

/// Nothing is decoded with loss, so two different names never get one spelling. Here Java 17
/// differs: it reads every type of string as UTF-8, and replaces what is not.
fn text(value: &Element) -> Option<String> {
    match (value.tag, value.content.as_chunks()) {
        // UTF8String, PrintableString, IA5String and GeneralString.
        (12 | 19 | 22 | 27, _) => String::from_utf8(value.content.into()).ok(),
        // TeletexString.
        (20, _) => Some(value.content.iter().copied().map(char::from).collect()),
        // BMPString.
        (30, (units, [])) => char::decode_utf16(units.iter().copied().map(u16::from_be_bytes))
            .map(Result::ok)
            .collect(),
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

#[test]
fn unusual_attributes_are_spelt_as_java_17_spells_them() {
    let wrap = |tag, content: &[u8]| [&[tag, content.len() as u8], content].concat();
    let uuid = b"\x69\x83\xf0\x9d\xa7\xeb\xcf\xde\xe0\xc7\xa1\xa7\xb2\xc0\x94\x8c\xc8\xf9\xd7\x76";
    for (oid, tag, spelt) in [
        (&b"\x55\x04\x03"[..], 27, Some("CN=12")),
        (b"\x55\x04\x03", 18, Some("CN=#12023132")),
        (b"\x2a\x03", 12, Some("1.2.3=#0c023132")),
        (b"\x88\x37\x01", 12, Some("2.999.1=#0c023132")),
        (
            uuid,
            12,
            Some("2.25.329800735698586629295641978511506172918=#0c023132"),
        ),
        // Neither may pass for a common name.
        (b"\x55\x04\x80\x03", 12, None),
        (b"\x55\x04\x83", 12, None),
    ] {
        let pair = [wrap(OID, oid), wrap(tag, b"12")].concat();
        assert_eq!(spell(&wrap(0x31, &wrap(0x30, &pair))).as_deref(), spelt);
    }
}
