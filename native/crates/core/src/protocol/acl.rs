//! ACLs, `addAuth` and `whoAmI`: the messages that carry credentials.
//!
//! An id that ZooKeeper would reject is replaced by a constant that it rejects too. So the client
//! gets ZooKeeper's own error, and the host gets none of the client's text.

use super::{Failure, code};
use crate::bundle::Bundle;
use crate::format::Damaged;
use crate::format::credential::user_of;
use crate::jute::{Malformed, Reader, Writer};
use alloc::borrow::Cow;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

/// A scheme for which ZooKeeper has no provider.
const REFUSED: &[u8] = b"refused";

pub(super) struct Entry<'a> {
    permissions: i32,
    scheme: &'a [u8],
    id: Cow<'a, str>,
}

pub(super) fn read<'a>(input: &mut Reader<'a>) -> Result<Vec<Entry<'a>>, Malformed> {
    input.list(|input| {
        Ok(Entry {
            permissions: input.i32()?,
            scheme: input.nullable()?.unwrap_or_default(),
            id: String::from_utf8_lossy(input.nullable()?.unwrap_or_default()),
        })
    })
}

pub(super) fn write_stored(bundle: &Bundle, entries: &[Entry], out: &mut Vec<u8>) {
    let credentials = &bundle.keys.credentials;
    out.put_count(entries.len());
    for Entry {
        permissions,
        scheme,
        id,
    } in entries
    {
        let stored: Option<Cow<str>> = match *scheme {
            b"world" => (id == "anyone").then_some("anyone".into()),
            // ZooKeeper puts the session's own ids here, which are mapped already.
            b"auth" if id.is_empty() => Some("".into()),
            // It ignores the id given, but first drops equal entries: unequal ids must stay so.
            b"auth" => Some(credentials.store_digest(id).into()),
            b"digest" => is_digest_id(id).then(|| credentials.store_digest(id).into()),
            b"x509" => is_distinguished_name(id).then(|| credentials.store_x509(id).into()),
            // The host sees every client's address anyway, and has to match it.
            b"ip" => id
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || b".:/".contains(&byte))
                .then_some(id.as_ref().into()),
            _ => bundle.opens(scheme).then_some(id.as_ref().into()),
        };
        out.put_i32(*permissions);
        out.put_bytes(if stored.is_some() { scheme } else { REFUSED });
        out.put_bytes(stored.unwrap_or_default().as_bytes());
    }
}

/// The entries as their writer gave them.
pub(super) fn recover<'a>(
    bundle: &Bundle,
    mut entries: Vec<Entry<'a>>,
) -> Result<Vec<Entry<'a>>, Damaged> {
    let credentials = &bundle.keys.credentials;
    for Entry { scheme, id, .. } in &mut entries {
        *id = Cow::Owned(match *scheme {
            // ZooKeeper has masked the digest, since the caller lacks ADMIN.
            b"digest" if id.ends_with(":x") => {
                format!("{}:x", user_of(&credentials.recover_digest(id)?))
            }
            b"digest" => credentials.recover_digest(id)?,
            b"x509" => credentials.recover_x509(id)?,
            _ => continue,
        });
    }
    Ok(entries)
}

pub(super) fn write(entries: &[Entry], out: &mut Vec<u8>) {
    out.put_count(entries.len());
    for entry in entries {
        out.put_i32(entry.permissions);
        out.put_bytes(entry.scheme);
        out.put_bytes(entry.id.as_bytes());
    }
}

/// Every permission for everyone.
pub(super) fn write_open(out: &mut Vec<u8>) {
    let (permissions, scheme, id) = (31, &b"world"[..], "anyone".into());
    write(
        &[Entry {
            permissions,
            scheme,
            id,
        }],
        out,
    );
}

pub(super) fn translate_auth(
    bundle: &Bundle,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<(), Malformed> {
    let (_, scheme, secret) = (
        input.i32()?,
        input.nullable()?.unwrap_or_default(),
        input.nullable()?,
    );
    let login;
    let (scheme, secret) = match (scheme, secret) {
        (b"digest", Some(secret)) => {
            login = bundle.keys.credentials.digest_login(secret);
            (scheme, Some(login.as_bytes()))
        }
        // The connection has both of these ids already. `ip` succeeds and changes nothing.
        (b"ip" | b"x509", _) => (&b"ip"[..], None),
        _ if bundle.opens(scheme) => (scheme, secret),
        _ => (REFUSED, None),
    };
    out.put_i32(0);
    out.put_bytes(scheme);
    out.put_nullable(secret);
    Ok(())
}

pub(super) fn translate_who_am_i(
    bundle: &Bundle,
    input: &mut Reader,
    out: &mut Vec<u8>,
) -> Result<(), Failure> {
    let credentials = &bundle.keys.credentials;
    let count = input.count()?;
    out.put_count(count);
    for _ in 0..count {
        let (scheme, user) = (input.bytes()?, input.string()?);
        let user = match scheme {
            b"digest" => credentials
                .recover_digest(user)
                .map(|id| user_of(&id).into()),
            b"x509" => credentials.recover_x509(user),
            _ => Ok(user.into()),
        };
        out.put_bytes(scheme);
        out.put_bytes(
            user.map_err(|_| Failure::Call(code::DATA_INCONSISTENCY))?
                .as_bytes(),
        );
    }
    Ok(())
}

/// ZooKeeper wants two parts, split as Java splits: empty parts at the end do not count.
fn is_digest_id(id: &str) -> bool {
    id.trim_end_matches(':').split(':').count() == 2
}

/// Whether each part of `name` starts with a keyword or OID and `=`. Java's parser, which ZooKeeper
/// uses, is also strict about values. The id is only ever compared as text, so that does no harm.
fn is_distinguished_name(name: &str) -> bool {
    const KEYWORDS: &str = "C CN DC DNQ DNQUALIFIER EMAIL EMAILADDRESS GENERATION GIVENNAME INITIALS IP L O OU S \
                            SERIALNUMBER ST STREET SURNAME T UID";
    let (mut escaped, mut quoted) = (false, false);
    let separates = |c| {
        let literal = core::mem::take(&mut escaped);
        escaped = !literal && c == '\\';
        quoted ^= !literal && c == '"';
        !literal && !quoted && ",;+".contains(c)
    };
    let is_keyword = |keyword: &str| {
        let keyword = keyword.trim().to_ascii_uppercase();
        let oid = keyword.strip_prefix("OID.").unwrap_or(&keyword);
        KEYWORDS.split(' ').any(|known| known == keyword)
            || (oid.contains('.') && oid.split('.').all(|arc| arc.parse::<u64>().is_ok()))
    };
    name.is_empty()
        || name.split(separates).all(|part| {
            part.split_once('=')
                .is_some_and(|(keyword, _)| is_keyword(keyword))
        })
}
