//! What the core needs from a guest. Nitro cannot seal, so a key that is drawn at the boot stands
//! in: a sealed file outlives the JVM, and is worthless once the guest has ended.

use std::io;

use ring::rand::{SystemRandom, generate};
use securekeeper_core::{Fault, Platform, ProofKind};
use securekeeper_software::SealKey;
use zeroize::Zeroizing;

use crate::nsm::Nsm;

const NITRO: ProofKind = ProofKind(4);
const NITRO_SIMULATED: ProofKind = ProofKind(5);

pub enum Prover {
    Nsm(Nsm),
    /// Nobody signs for this measurement.
    Unsigned(Vec<u8>),
}

pub struct Boot {
    /// Tells the host that this is another guest than before.
    pub id: [u8; 8],
    key: SealKey,
    prover: Prover,
}

impl Boot {
    pub fn new(prover: Prover) -> io::Result<Self> {
        let (random, none) = (SystemRandom::new(), |_| io::Error::other("no randomness"));
        Ok(Self {
            id: generate(&random).map_err(none)?.expose(),
            key: SealKey::new(generate(&random).map_err(none)?.expose()),
            prover,
        })
    }
}

impl Platform for &Boot {
    fn seal(&self, plain: &[u8]) -> Result<Vec<u8>, Fault> {
        self.key.seal(plain)
    }

    fn unseal(&self, sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Fault> {
        self.key.unseal(sealed)
    }

    fn prove(&self, _: &[u8], report_data: &[u8; 64]) -> Result<(ProofKind, Vec<u8>), Fault> {
        Ok(match &self.prover {
            Prover::Nsm(nsm) => (NITRO, nsm.document(report_data).ok_or(Fault::Platform)?),
            Prover::Unsigned(measurement) => {
                (NITRO_SIMULATED, [&measurement[..], report_data].concat())
            }
        })
    }
}
