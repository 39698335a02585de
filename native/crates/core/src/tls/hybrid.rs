//! The server's side of `X25519MLKEM768`: both key exchanges, with ML-KEM's part first in each
//! share and in the secret. rustls has it only with a library that does not link into an enclave.

use crate::random::random;
use alloc::boxed::Box;
use ml_kem::{EncapsulationKey, MlKem768};
use rustls::crypto::ring::kx_group::X25519;
use rustls::crypto::{ActiveKeyExchange, CompletedKeyExchange, SupportedKxGroup};
use rustls::ffdhe_groups::FfdheGroup;
use rustls::{Error, NamedGroup, PeerMisbehaved, ProtocolVersion};
use zeroize::Zeroizing;

#[derive(Debug)]
pub(super) struct X25519MlKem768;

impl SupportedKxGroup for X25519MlKem768 {
    fn start_and_complete(&self, share: &[u8]) -> Result<CompletedKeyExchange, Error> {
        const BAD: PeerMisbehaved = PeerMisbehaved::InvalidKeyShare;
        let (key, point) = share.split_last_chunk::<32>().ok_or(BAD)?;
        let key = EncapsulationKey::<MlKem768>::new(key.try_into().map_err(|_| BAD)?);
        let coins = Zeroizing::new(random::<32>());
        let (ciphertext, secret) = key
            .map_err(|_| BAD)?
            .encapsulate_deterministic((&*coins).into());
        let (secret, classic) = (Zeroizing::new(secret), X25519.start_and_complete(point)?);
        Ok(CompletedKeyExchange {
            group: self.name(),
            pub_key: [&ciphertext[..], &classic.pub_key].concat(),
            secret: [&secret[..], classic.secret.secret_bytes()].concat().into(),
        })
    }

    /// Only a client starts without its peer's share.
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        Err(PeerMisbehaved::MissingKeyShare.into())
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }

    fn ffdhe_group(&self) -> Option<FfdheGroup<'static>> {
        None
    }

    fn usable_for_version(&self, version: ProtocolVersion) -> bool {
        version == ProtocolVersion::TLSv1_3
    }
}
