//! The sealed file: a head that every enclave loads, and then the [`Pages`] of the clients' rules.

use crate::bundle::Bundle;
use crate::jute::{Reader, Writer};
use crate::pages::Pages;
use crate::policy::Policy;
use crate::random::random;
use crate::{Fault, Platform};
use alloc::vec::Vec;
use ring::digest::{SHA256, digest};
use zeroize::Zeroizing;

/// Seals the state that provisioning made.
pub(crate) fn write(platform: &impl Platform, state: &[u8]) -> Result<Vec<u8>, Fault> {
    // Each file has a secret of its own, so no page of another file opens with this head.
    let secret = Zeroizing::new(random());
    let (bundle, policy) = Bundle::parse(Pages::new(&secret), state).map_err(|_| Fault::Bundle)?;
    let (common, clients) = Policy::split(policy)?;
    let pages = bundle.pages.write(&clients);

    let mut head = Zeroizing::new(Vec::new());
    head.put(&*secret);
    head.put(digest(&SHA256, &pages).as_ref());
    // The policy is the state's last field.
    head.put(&state[..state.len() - policy.len() - 4]);
    head.put_bytes(&common);

    let mut file = Vec::new();
    file.put_bytes(&platform.seal(&head)?);
    file.put(&pages);
    Ok(file)
}

/// Opens a file, or its head alone. Pages that come along are only checked, so that a replica finds
/// damage when it starts and not when a client connects.
pub(crate) fn read(platform: &impl Platform, file: &[u8]) -> Result<Bundle, Fault> {
    let mut file = Reader::new(file);
    let head = platform.unseal(file.bytes().map_err(|_| Fault::Seal)?)?;
    let mut head = Reader::new(&head);
    let (secret, checksum) = (Zeroizing::new(head.array()?), head.take(32)?);
    let pages = file.rest();
    if !pages.is_empty() && digest(&SHA256, pages).as_ref() != checksum {
        return Err(Fault::Seal);
    }
    let (bundle, _) = Bundle::parse(Pages::new(&secret), head.rest()).map_err(|_| Fault::Bundle)?;
    Ok(bundle)
}
