//! One of the owner's secrets, bound to the cluster, and the keys that derive from it.

use ring::hkdf;
use zeroize::Zeroizing;

pub(super) struct Secret(hkdf::Prk);

impl Secret {
    pub(super) fn new(cluster_id: &[u8; 16], secret: &[u8; 32]) -> Self {
        Self(hkdf::Salt::new(hkdf::HKDF_SHA256, cluster_id).extract(secret))
    }

    pub(super) fn derive<const N: usize>(&self, label: &[u8], suffix: &[u8]) -> Zeroizing<[u8; N]> {
        struct Length(usize);
        impl hkdf::KeyType for Length {
            fn len(&self) -> usize {
                self.0
            }
        }
        let mut key = Zeroizing::new([0; N]);
        self.0
            .expand(&[b"securekeeper 1 ", label, suffix], Length(N))
            .and_then(|output| output.fill(&mut *key))
            .expect("HKDF gives a key of this length");
        key
    }
}
