//! X25519 with ML-KEM-768, for bundles and for TLS.

use hpke::kem::XWing;
use hpke::{Deserializable, Kem, Serializable};
use ml_kem::kem::{Decapsulate, KeyExport};
use ml_kem::{DecapsulationKey, EncapsulationKey, MlKem768};
use rustls::crypto::ring::kx_group::X25519;
use rustls::crypto::{ActiveKeyExchange, SharedSecret, SupportedKxGroup};
use rustls::version::TLS13;
use rustls::{Error, HandshakeKind, NamedGroup};
use securekeeper_harness::{Host, Link, Owner};

fn vector(name: &str) -> Vec<u8> {
    let file = include_str!("../../../../../tests/src/test/resources/hpke-pq.properties");
    let mut lines = file.lines().filter_map(|line| line.split_once('='));
    let (_, hex) = lines.find(|(key, _)| *key == name).unwrap();
    let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
    (0..hex.len()).step_by(2).map(byte).collect()
}

#[test]
fn the_libraries_give_the_published_vectors() {
    let (private, public) = XWing::derive_keypair(&vector("hybrid.ikmR"));
    assert_eq!(public.to_bytes()[..], vector("hybrid.pkRm"));
    let enc = Deserializable::from_bytes(&vector("hybrid.enc")).unwrap();
    let secret = XWing::decap(&private, None, &enc).unwrap();
    assert_eq!(secret.0[..], vector("hybrid.shared_secret"));

    let (key, coins) = (vector("mlkem.pkRm"), vector("mlkem.ikmE"));
    let key = EncapsulationKey::<MlKem768>::new(key[..].try_into().unwrap()).unwrap();
    let (enc, secret) = key.encapsulate_deterministic(coins[..].try_into().unwrap());
    assert_eq!(enc[..], vector("mlkem.enc"));
    assert_eq!(secret[..], vector("mlkem.shared_secret"));
}

/// A client's side, which may spoil its share.
#[derive(Debug)]
struct Hybrid(fn(&mut Vec<u8>));

struct Started(
    DecapsulationKey<MlKem768>,
    Box<dyn ActiveKeyExchange>,
    Vec<u8>,
);

impl SupportedKxGroup for Hybrid {
    fn start(&self) -> Result<Box<dyn ActiveKeyExchange>, Error> {
        let (key, classic) = (
            DecapsulationKey::<MlKem768>::from_seed([7; 64].into()),
            X25519.start()?,
        );
        let mut share = [&key.encapsulation_key().to_bytes()[..], classic.pub_key()].concat();
        self.0(&mut share);
        Ok(Box::new(Started(key, classic, share)))
    }

    fn name(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }
}

impl ActiveKeyExchange for Started {
    fn complete(self: Box<Self>, share: &[u8]) -> Result<SharedSecret, Error> {
        let (ciphertext, point) = share.split_at(1088);
        let secret = self.0.decapsulate(ciphertext.try_into().unwrap());
        Ok([&secret[..], self.1.complete(point)?.secret_bytes()]
            .concat()
            .into())
    }

    fn pub_key(&self) -> &[u8] {
        &self.2
    }

    fn group(&self) -> NamedGroup {
        NamedGroup::X25519MLKEM768
    }
}

fn greet(groups: &[&'static dyn SupportedKxGroup]) -> Link {
    let owner = Owner::new(1);
    let identity = owner.client_cas[0].issue("alice");
    let mut link = Link::open_with(
        &Host::of(&owner),
        &owner,
        Some(&identity),
        &TLS13,
        |client| {
            client.kx_groups = groups.into();
        },
    );
    link.send(b"ruok");
    link
}

#[test]
fn tls_takes_the_hybrid_exchange_whenever_the_client_has_it() {
    static HYBRID: Hybrid = Hybrid(|_| {});
    let offers: [&[&dyn SupportedKxGroup]; 3] =
        [&[&HYBRID], &[&HYBRID, X25519], &[X25519, &HYBRID]];
    for groups in offers {
        let link = greet(groups);
        assert_eq!(link.to_server, b"ruok");
        assert_eq!(link.tls.handshake_kind(), Some(HandshakeKind::Full));
        let group = link.tls.negotiated_key_exchange_group().unwrap();
        assert_eq!(group.name(), NamedGroup::X25519MLKEM768);
    }
}

#[test]
fn tls_refuses_a_share_that_is_cut_out_of_range_or_of_low_order() {
    static SPOILT: [Hybrid; 4] = [
        Hybrid(|share| share.truncate(8)),
        Hybrid(|share| share.truncate(1215)),
        Hybrid(|share| share[..3].fill(0xff)),
        Hybrid(|share| share[1184..].fill(0)),
    ];
    for group in &SPOILT {
        let link = greet(&[group]);
        assert!(link.ended.is_some() && link.to_server.is_empty());
    }
}
