//! Tests of the core. Every fast path is held against a plain twin.

mod de;
mod de_net;
mod driver;
mod emorbfn;
mod gradient;
mod math;
mod network;
mod nsga2;
mod plain;
mod repeatable;
mod samples;
mod tiny;
