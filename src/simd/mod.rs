//! Vectors of 16 floats, whatever the CPU's own width, and the choice of instructions for them.
//!
//! A function generic over [`Simd`] must be `#[inline(always)]`, up to a [`vectorized!`] call:
//! only there does the compiler learn which instructions it may use. For the same reason such
//! functions use `for` loops, not closures.

/// Runs the body with `$simd` bound to the token for the instructions of `$level`.
#[macro_export]
macro_rules! vectorized {
    ($level:expr, $simd:ident => $body:expr) => {
        fearless_simd::dispatch!($level, $simd => $body)
    };
}

/// Maps arrays of vectors to another, place by place, with no closure that could fail to inline.
macro_rules! each {
    ($first:ident in $firsts:expr $(, $other:ident in $others:expr)* => $value:expr) => {{
        let mut results = $firsts;
        for (_place, result) in results.iter_mut().enumerate() {
            let ($first, $($other,)*) = (*result, $($others[_place],)*);
            *result = $value;
        }
        results
    }};
}

mod level;
pub mod math;

pub use fearless_simd::prelude::*;
pub use fearless_simd::{Level, f64x8, mask32x16, u8x16, u32x16};
pub use level::{available_levels, chosen_level};

pub const LANES: usize = 16;

/// A vector in registers.
pub type Floats<S> = fearless_simd::f32x16<S>;

/// A vector in memory, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub struct Line(pub [f32; LANES]);

impl Line {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, values: Floats<S>) {
        values.store_array(&mut self.0);
    }

    #[inline(always)]
    pub fn increase<S: Simd>(&mut self, values: Floats<S>) {
        self.store(self.load(values.simd) + values);
    }
}

#[inline(always)]
pub fn store_all<S: Simd, const N: usize>(values: [Floats<S>; N], lines: &mut [Line]) {
    for (line, value) in lines.iter_mut().zip(values) {
        line.store(value);
    }
}

#[inline(always)]
pub fn splat<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

/// The multiply-add that rounds once, and so gives the same bits on every CPU.
pub trait Fused<S: Simd>: Sized {
    /// self · factor + addend
    fn fma(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self;
}

impl<S: Simd> Fused<S> for Floats<S> {
    #[inline(always)]
    fn fma(self, factor: impl SimdInto<Self, S>, addend: impl SimdInto<Self, S>) -> Self {
        let (factor, addend) = (factor.simd_into(self.simd), addend.simd_into(self.simd));
        #[cfg(target_arch = "x86_64")]
        if self.simd.level().as_avx2().is_none() {
            return emulated_fma(self, factor, addend);
        }
        self.mul_add_precise(factor, addend)
    }
}

/// Older CPUs need dozens of instructions for this. Inlined everywhere, they would take most of
/// the build's time.
#[cfg(target_arch = "x86_64")]
#[inline(never)]
fn emulated_fma<S: Simd>(value: Floats<S>, factor: Floats<S>, addend: Floats<S>) -> Floats<S> {
    value.simd.vectorize(
        #[inline(always)]
        || value.mul_add_precise(factor, addend),
    )
}
