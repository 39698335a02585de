//! Credentials, mapped so that ZooKeeper's own checks still match while the host learns no
//! password, user or subject.

use super::Damaged;
use super::secret::Secret;
use aes_siv::KeyInit;
use aes_siv::siv::Aes256Siv;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use core::cell::RefCell;
use ring::{digest, hmac};

pub struct Credentials {
    siv: RefCell<Aes256Siv>,
    password: hmac::Key,
    session: hmac::Key,
}

impl Credentials {
    pub(super) fn new(secret: &Secret) -> Self {
        let mac = |label| hmac::Key::new(hmac::HMAC_SHA256, &*secret.derive::<32>(label, b""));
        Self {
            siv: RefCell::new(Aes256Siv::new(
                (&*secret.derive::<64>(b"credential id", b"")).into(),
            )),
            password: mac(b"credential password"),
            session: mac(b"session"),
        }
    }

    /// What `addAuth` sends in place of `user:password`.
    pub fn digest_login(&self, login: &[u8]) -> String {
        // ZooKeeper, too, reads the bytes as text and replaces what is not.
        self.login_for(&digest_id(&String::from_utf8_lossy(login)))
    }

    /// What an ACL stores in place of the digest id `user:hash`.
    pub fn store_digest(&self, id: &str) -> String {
        digest_id(&self.login_for(id))
    }

    /// The digest id behind a stored one, of which only the user part counts.
    pub fn recover_digest(&self, stored: &str) -> Result<String, Damaged> {
        self.reveal("digest", user_of(stored))
    }

    /// What an ACL stores in place of a certificate's subject.
    pub fn store_x509(&self, subject: &str) -> String {
        format!("CN={}", self.hide("x509", subject))
    }

    pub fn recover_x509(&self, stored: &str) -> Result<String, Damaged> {
        self.reveal("x509", stored.strip_prefix("CN=").ok_or(Damaged)?)
    }

    /// Turns ZooKeeper's session password into the client's, and back. ZooKeeper's can be computed
    /// from the session id; the client's is of use to one principal only.
    pub(crate) fn mask_session_password(
        &self,
        session: i64,
        principal: &[u8],
        password: &[u8; 16],
    ) -> [u8; 16] {
        let mask = hmac::sign(&self.session, &[&session.to_be_bytes(), principal].concat());
        core::array::from_fn(|i| password[i] ^ mask.as_ref()[i])
    }

    /// The password of a session that starts with the ledger on. It has a random half, so that a
    /// host that opens the same id again does not get the same password with it.
    pub(crate) fn ledger_password(
        &self,
        session: i64,
        principal: &[u8],
        salt: [u8; 8],
    ) -> [u8; 16] {
        let input = [b"ledger", &session.to_be_bytes()[..], &salt, principal].concat();
        let tag = hmac::sign(&self.session, &input);
        core::array::from_fn(|i| if i < 8 { salt[i] } else { tag.as_ref()[i - 8] })
    }

    pub(crate) fn is_ledger_password(
        &self,
        session: i64,
        principal: &[u8],
        given: &[u8; 16],
    ) -> bool {
        let made = self.ledger_password(session, principal, core::array::from_fn(|i| given[i]));
        // As numbers, so that the time taken does not tell how many bytes were right.
        u128::from_ne_bytes(made) == u128::from_ne_bytes(*given)
    }

    fn login_for(&self, id: &str) -> String {
        let password = URL_SAFE_NO_PAD.encode(hmac::sign(&self.password, id.as_bytes()));
        format!("{}:{password}", self.hide("digest", id))
    }

    fn hide(&self, scheme: &str, id: &str) -> String {
        // An id may end in a zero byte, so a marker starts the padding.
        let mut padded = [id.as_bytes(), &[0x80]].concat();
        padded.resize(padded.len().next_multiple_of(16), 0);
        self.siv
            .borrow_mut()
            .encrypt_in_place([scheme], &mut padded)
            .expect("SIV takes one header");
        URL_SAFE_NO_PAD.encode(padded)
    }

    fn reveal(&self, scheme: &str, hidden: &str) -> Result<String, Damaged> {
        let mut padded: Vec<u8> = URL_SAFE_NO_PAD.decode(hidden).map_err(|_| Damaged)?;
        self.siv
            .borrow_mut()
            .decrypt_in_place([scheme], &mut padded)
            .map_err(|_| Damaged)?;
        padded.truncate(
            padded
                .iter()
                .rposition(|&byte| byte == 0x80)
                .ok_or(Damaged)?,
        );
        String::from_utf8(padded).map_err(|_| Damaged)
    }
}

/// The part of a login or digest id before its first colon.
pub(crate) fn user_of(id: &str) -> &str {
    id.split_once(':').map_or(id, |(user, _)| user)
}

/// ZooKeeper's digest id of `user:password`.
fn digest_id(login: &str) -> String {
    let hash = digest::digest(&digest::SHA1_FOR_LEGACY_USE_ONLY, login.as_bytes());
    format!("{}:{}", user_of(login), STANDARD.encode(hash))
}
