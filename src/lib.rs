//! The core of tinyevo: searches that design small neural networks, on vectors and threads.
//!
//! Each module uses only those listed below it.
//!
//! | Module | Job |
//! |---|---|
//! | `python` | the bindings, behind the feature `python` |
//! | [`design`] | the driver, and the methods that it runs |
//! | [`evolve`] | optimisers, which know nothing of networks or data |
//! | [`network`] | networks, rows in blocks, losses and gradients |
//! | [`simd`] | run-time dispatch and functions on vectors |
//! | [`error`] | bad input, in words |
//!
//! One seed gives one result on any number of threads and at any vector width. Hence random
//! streams belong to population slots, sums run over a fixed 16 lanes, multiply-adds are always
//! fused, and scalar transcendental functions come from `libm`, not from the platform.

#[macro_use]
pub mod error;
#[macro_use]
pub mod simd;

pub mod design;
pub mod evolve;
pub mod network;
#[cfg(feature = "python")]
mod python;
