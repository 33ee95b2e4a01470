//! Room to run a genome on a few blocks of rows at once.

use std::ops::Range;

use super::genome::Layout;
use crate::network::rows::{Plane, Rows};

/// More blocks would not stay in the fastest cache.
pub const WIDTH: usize = 4;

/// Most trials fall within the first blocks, whose inputs then stay in place from one to the next.
#[derive(Default)]
pub struct Window {
    /// For each block, a plane for each neuron.
    planes: [Vec<Plane>; WIDTH],
    holds: [Option<usize>; WIDTH],
}

impl Window {
    /// The planes of as many of `blocks` as fit, from the first on, with their inputs in place.
    #[inline(always)]
    pub fn onto(
        &mut self,
        blocks: Range<usize>,
        rows: &Rows,
        layout: &Layout,
    ) -> &mut [Vec<Plane>] {
        let first = blocks.start % WIDTH;
        let places = first..WIDTH.min(first + blocks.len());
        for (block, place) in blocks.zip(places.clone()) {
            if self.holds[place].replace(block) != Some(block) {
                let (planes, inputs) = (&mut self.planes[place], rows.block(block).inputs);
                planes.resize_with(layout.n_neurons(), Plane::default);
                planes[..inputs.len()].copy_from_slice(inputs);
            }
        }
        &mut self.planes[places]
    }
}
