//! The pull of every parameter towards zero: weight decay, and a rounded |w| that readies
//! weights for pruning.

use crate::network::{Kind, Network};
use crate::simd::Level;

/// |w| is rounded off within about this of zero, so that it has a slope everywhere.
const CORNER: f32 = 0.05;
/// Biases and centres only place a unit, so they are pulled this much less.
const PLACING_SHARE: f32 = 0.07;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Penalty {
    /// The weight of w² / 2 for links into outputs.
    pub output: f32,
    /// Likewise for links into hidden nodes.
    pub hidden: f32,
    /// The weight of |w|, as a multiple of those.
    pub sparsity: f32,
}

/// A penalty spelled out for each parameter of one network.
#[derive(Default)]
pub struct Pulls {
    squares: Vec<f32>,
    absolutes: Vec<f32>,
    /// The place of each radius's logarithm, and its weight. A narrow unit is penalised like a
    /// neuron whose weights are all 1 / radius.
    radii: Vec<(usize, f32)>,
    /// The places of biases that are zero. They are no parameters, and stay zero.
    absent: Vec<usize>,
}

impl Penalty {
    pub fn on(self, network: &Network) -> Pulls {
        let mut pulls = Pulls::default();
        for (index, node) in network.nodes.iter().enumerate() {
            let strength = if index < network.n_hidden() { self.hidden } else { self.output };
            let (place, n_links) = (pulls.squares.len(), node.links.len());
            if node.kind == Kind::Radial {
                pulls.radii.push((place, strength * n_links as f32));
                pulls.extend(1, 0.0, 0.0);
                pulls.extend(n_links, PLACING_SHARE * strength, 0.0);
            } else {
                pulls.absent.extend((node.constant == 0.0).then_some(place));
                pulls.extend(1, PLACING_SHARE * strength, 0.0);
                pulls.extend(n_links, strength, strength * self.sparsity);
            }
        }
        pulls
    }
}

#[inline(always)]
fn rounded_size(value: f32) -> f32 {
    (value * value + CORNER * CORNER).sqrt()
}

impl Pulls {
    fn extend(&mut self, count: usize, square: f32, absolute: f32) {
        self.squares.extend(std::iter::repeat_n(square, count));
        self.absolutes.extend(std::iter::repeat_n(absolute, count));
    }

    fn weights<'a>(
        &'a self,
        point: &'a [f32],
    ) -> impl Iterator<Item = (&'a f32, (&'a f32, &'a f32))> {
        point.iter().zip(self.squares.iter().zip(&self.absolutes))
    }

    /// Each radius's place, and its weight divided by its square.
    fn sharpness<'a>(&'a self, point: &'a [f32]) -> impl Iterator<Item = (usize, f32)> {
        self.radii
            .iter()
            .map(|&(place, weight)| (place, weight * libm::expf(-2.0 * point[place].max(-15.0))))
    }

    pub fn value(&self, point: &[f32]) -> f64 {
        let weights = self.weights(point).map(|(&value, (square, absolute))| {
            0.5 * square * value * value + absolute * (rounded_size(value) - CORNER)
        });
        weights
            .chain(self.sharpness(point).map(|(_, sharpness)| 0.5 * sharpness))
            .map(f64::from)
            .sum()
    }

    /// Adds this share of the penalty's slope to the loss's.
    pub fn add_slopes(&self, level: Level, point: &[f32], share: f32, gradient: &mut [f32]) {
        vectorized!(level, _simd => for ((&value, (square, absolute)), slope) in self.weights(point).zip(gradient.iter_mut()) {
            *slope += share * value * (square + absolute / rounded_size(value));
        });
        self.sharpness(point).for_each(|(place, sharpness)| gradient[place] -= share * sharpness);
        self.absent.iter().for_each(|&place| gradient[place] = 0.0);
    }

    pub fn add_curvatures(&self, point: &[f32], curvatures: &mut [f32]) {
        for ((&value, (square, absolute)), curvature) in
            self.weights(point).zip(curvatures.iter_mut())
        {
            *curvature += square + absolute / rounded_size(value);
        }
        self.sharpness(point).for_each(|(place, sharpness)| curvatures[place] += 2.0 * sharpness);
    }
}
