//! The ledger: a model of the tree that runs each committed write, and vouches for each reply.
//! `docs/ledger.md` says why it holds, and `docs/formats.md` gives what it stores.
//!
//! 1. [`ticket`] and [`voucher`]: what the entry enclave and the ledger tell each other.
//! 2. `entry`, `model`, `write` and `tree`: what a transaction does.
//! 3. `head`, [`chain`], `messages` and `founding`: when a transaction counts as committed.
//! 4. [`witness`]: when a voucher may leave.
//! 5. `export` and `role`: the calls that the host can make. `review`: those of the owner's tool.

pub mod chain;
mod entry;
mod export;
mod founding;
mod head;
mod keys;
mod messages;
mod model;
mod review;
mod role;
mod session;
pub mod ticket;
mod tree;
pub mod voucher;
pub mod witness;
mod write;

pub use founding::{Founding, Generation, Switch};
pub use keys::{Keys, Listing, Sum};
pub use review::Review;
pub(crate) use role::Ledger;
pub(crate) use session::secret_of;

/// The keyed hash of a stored path.
pub type NodeId = [u8; 16];

/// The start of an envelope's nonce. Only an enclave makes envelopes, so this names one value.
pub type Value = [u8; 16];

/// Random, and chosen by the entry enclave for one client's connection. Zeros stand for none.
pub type ConnectionId = [u8; 16];

/// Names an envelope or a pending blob. The root has none when ZooKeeper makes it, and gets zeros.
pub fn value_of(stored: &[u8]) -> Value {
    let nonce = stored.get(crate::format::envelope::NONCE_AT..);
    nonce
        .and_then(<[u8]>::first_chunk)
        .copied()
        .unwrap_or_default()
}

/// ZooKeeper changes the nodes of its own subtree with no transaction, so no ledger can follow them.
pub fn is_outside(path: &[u8]) -> bool {
    matches!(path.strip_prefix(b"/zookeeper"), Some([] | [b'/', ..]))
}

/// ZooKeeper's error codes that say something about the tree. Every other is the host's to give.
pub mod code {
    pub const NO_NODE: i32 = -101;
    pub const BAD_VERSION: i32 = -103;
    pub const NO_CHILDREN_FOR_EPHEMERALS: i32 = -108;
    pub const NODE_EXISTS: i32 = -110;
    pub const NOT_EMPTY: i32 = -111;

    pub fn is_about_tree(code: i32) -> bool {
        matches!(
            code,
            NO_NODE | BAD_VERSION | NO_CHILDREN_FOR_EPHEMERALS | NODE_EXISTS | NOT_EMPTY
        )
    }
}

/// ZooKeeper's types of watch event.
pub mod event {
    pub const CREATED: i32 = 1;
    pub const DELETED: i32 = 2;
    pub const DATA_CHANGED: i32 = 3;
    pub const CHILDREN_CHANGED: i32 = 4;
}
