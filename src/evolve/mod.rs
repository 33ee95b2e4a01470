//! Optimisers. They propose and are told scores, and know nothing of networks or data.

pub mod adam;
pub mod de;
pub mod lbfgs;
pub mod nsga2;
pub mod random;
