//! An owner who signs whatever the test puts in these fields, for any evidence.

use crate::Ca;
use hpke::aead::AesGcm256;
use hpke::kdf::HkdfSha256;
use hpke::kem::XWing;
use hpke::{Deserializable, OpModeS, Serializable};
use rand::SeedableRng;
use rand::rngs::StdRng;
use ring::digest::{SHA512, digest};
use ring::signature::{Ed25519KeyPair, KeyPair};
use securekeeper_core::format::Keyset;
use securekeeper_core::jute::{Reader, Writer};
use securekeeper_core::ledger::Founding;

/// The harness's clock.
pub const NOW: i64 = 1_800_000_000;

const CONTEXT: &[u8] = b"securekeeper bundle 1";

pub struct Owner {
    seed: u8,
    pub cluster_id: [u8; 16],
    pub serial: i64,
    pub issued: i64,
    pub not_after: i64,
    /// The bundle has the epochs from 1 to this one, and writes the last.
    pub epoch: u32,
    /// Gives it another name secret.
    pub rekeyed: bool,
    pub tls13_only: bool,
    /// `None` is off, and the default founding is the pause.
    pub ledger: Option<Founding>,
    pub server_ca: Ca,
    pub client_cas: Vec<Ca>,
    /// Kind and value, under the first client CA.
    pub revoked: Vec<(i32, Vec<u8>)>,
    pub open_schemes: Vec<&'static str>,
    pub rules: Rules,
}

/// A policy for clients of the first CA.
#[derive(Clone, Default)]
pub struct Rules {
    pub restricted: bool,
    /// Common name, path, and whether it may be written.
    pub grants: Vec<(String, String, bool)>,
    pub padding: Vec<(String, i32)>,
    pub cover: Vec<(String, i32)>,
}

impl Rules {
    pub fn granting(name: &str, grants: &[(&str, bool)]) -> Self {
        let grants = grants
            .iter()
            .map(|&(path, write)| (name.into(), path.into(), write))
            .collect();
        Self {
            restricted: true,
            grants,
            ..Self::default()
        }
    }

    pub fn encode(&self, ca: &[u8; 32]) -> Vec<u8> {
        let mut out = Vec::new();
        out.put_i32(self.restricted.into());
        out.put_count(self.grants.len());
        for (name, path, write) in &self.grants {
            out.put_bytes(ca);
            out.put_bytes(format!("CN={name}").as_bytes());
            out.put_count(1);
            out.put_bytes(path.as_bytes());
            out.put_i32((*write).into());
        }
        put_sizes(&self.padding, &mut out);
        if !self.cover.is_empty() {
            out.put_bytes(b"");
            put_sizes(&self.cover, &mut out);
        }
        out
    }
}

fn put_sizes(rules: &[(String, i32)], out: &mut Vec<u8>) {
    out.put_count(rules.len());
    for (path, size) in rules {
        out.put_bytes(path.as_bytes());
        out.put_i32(*size);
    }
}

impl Owner {
    /// Owners of different seeds share no key.
    pub fn new(seed: u8) -> Self {
        Self {
            seed,
            cluster_id: [seed; 16],
            serial: 1,
            issued: NOW,
            not_after: NOW + 3600,
            epoch: 1,
            rekeyed: false,
            tls13_only: false,
            ledger: None,
            server_ca: Ca::new("servers"),
            client_cas: vec![Ca::new("clients")],
            revoked: Vec::new(),
            open_schemes: Vec::new(),
            rules: Rules::default(),
        }
    }

    pub fn public_key(&self) -> Vec<u8> {
        self.signer().public_key().as_ref().to_vec()
    }

    /// The storage keys, with which a test makes what an honest history would have left with the host.
    pub fn keys(&self) -> Keyset {
        Keyset::parse(&self.keyset()).unwrap()
    }

    pub fn grant(&self, evidence: &[u8]) -> Vec<u8> {
        self.grant_of(evidence, &self.bundle(evidence))
    }

    pub fn bundle(&self, evidence: &[u8]) -> Vec<u8> {
        let first_ca = self.client_cas[0].id();
        let mut out = Vec::new();
        out.put_i32(4);
        out.put_i32(self.tls13_only.into());
        out.put_bytes(
            &self
                .ledger
                .as_ref()
                .map(Founding::encode)
                .unwrap_or_default(),
        );
        [self.serial, self.issued, self.not_after]
            .iter()
            .for_each(|&field| out.put_i64(field));
        out.put_bytes(&self.keyset());
        out.put_count(1);
        out.put_bytes(&self.server_ca.certify_server(&claims(evidence)[100..]));
        out.put_count(self.client_cas.len());
        self.client_cas
            .iter()
            .for_each(|ca| out.put_bytes(ca.der()));
        out.put_count(self.revoked.len());
        for (kind, value) in &self.revoked {
            out.put_bytes(&first_ca);
            out.put_i32(*kind);
            out.put_bytes(value);
        }
        out.put_count(self.open_schemes.len());
        self.open_schemes
            .iter()
            .for_each(|scheme| out.put_bytes(scheme.as_bytes()));
        out.put_bytes(&self.rules.encode(&first_ca));
        out
    }

    pub fn grant_of(&self, evidence: &[u8], bundle: &[u8]) -> Vec<u8> {
        let report_data = digest(&SHA512, claims(evidence));
        let (enc, ciphertext) = self.seal(hybrid_key(evidence), bundle, report_data.as_ref());
        let signed = [
            CONTEXT,
            report_data.as_ref(),
            &self.cluster_id,
            &enc,
            &ciphertext,
        ]
        .concat();
        let mut out = Vec::new();
        for field in [
            &self.cluster_id[..],
            &enc,
            &ciphertext,
            self.signer().sign(&signed).as_ref(),
        ] {
            out.put_bytes(field);
        }
        out
    }

    fn seal(&self, key: &[u8], bundle: &[u8], report_data: &[u8]) -> (Vec<u8>, Vec<u8>) {
        let (enc, ciphertext) = hpke::single_shot_seal_with_rng::<AesGcm256, HkdfSha256, XWing>(
            &OpModeS::Base,
            &Deserializable::from_bytes(key).unwrap(),
            CONTEXT,
            bundle,
            report_data,
            &mut StdRng::seed_from_u64(self.seed.into()),
        )
        .unwrap();
        (enc.to_bytes().to_vec(), ciphertext)
    }

    fn signer(&self) -> Ed25519KeyPair {
        Ed25519KeyPair::from_seed_unchecked(&[self.seed; 32]).unwrap()
    }

    fn keyset(&self) -> Vec<u8> {
        // The secrets hold the marker too, so a leak of one is noticed.
        let secret = |number: u32| format!("{:-<32}", format!("secret {} {number}", self.seed));
        let mut out = Vec::new();
        out.put_bytes(&self.cluster_id);
        out.put_bytes(secret(if self.rekeyed { u32::MAX } else { 0 }).as_bytes());
        out.put_u32(self.epoch);
        out.put_u32(self.epoch);
        for epoch in 1..=self.epoch {
            out.put_u32(epoch);
            out.put_bytes(secret(epoch).as_bytes());
        }
        out
    }
}

fn hybrid_key(evidence: &[u8]) -> &[u8] {
    let input = &mut Reader::new(evidence);
    let (_claims, _kind, _proof) = (input.bytes(), input.i32(), input.bytes());
    input.bytes().unwrap()
}

fn claims(evidence: &[u8]) -> &[u8] {
    Reader::new(evidence).bytes().unwrap()
}
