//! The trusted side of an ecall. It needs no SDK, so the software backend runs this same code.

#![no_std]
#![deny(clippy::undocumented_unsafe_blocks)]

extern crate alloc;

mod gate;
pub mod sealed;
mod wiping;

pub use gate::{BOUNDARY, Call, DEAD, Gate, IsOutside};
pub use wiping::Wiping;
