//! Each class as one cloud of rows with a centre and a covariance, as a voice in the committee.
//!
//! This is regularised discriminant analysis (Friedman, 1989), with tails a little heavier than
//! the normal's. Where classes really are such clouds, it needs far fewer rows than a network.

use nalgebra::{DMatrix, DVector};

use super::beliefs::Beliefs;
use crate::network::rows::{DEPTH, Rows, planes};
use crate::network::{Link, Node, forward};
use crate::simd::*;

/// Student's degrees of freedom.
const FREEDOM: f32 = 40.0;
/// Variances grow by this, so that no cloud is flat.
const LEAST_VARIANCE: f64 = 1e-3;

#[derive(Clone, Copy, Debug)]
pub struct Clouds {
    /// The covariance of all classes counts, beside a class's own, as this many rows an input.
    pub pooling: f64,
    /// Correlations shrink by this share, which is above 0.
    pub shrinking: f64,
}

struct Cloud {
    centre: DVector<f64>,
    covariance: DMatrix<f64>,
    n_rows: usize,
}

impl Clouds {
    /// Its work grows with the square of the inputs.
    pub fn suit(rows: &Rows) -> bool {
        rows.n_inputs().pow(2) * rows.n_classes().max(12) <= 200_000
    }

    pub fn beliefs(self, level: Level, known: &Rows, asked: &Rows) -> Beliefs {
        let (n_inputs, shares) = (known.n_inputs(), known.class_shares());
        let clouds: Vec<Cloud> = known.by_class().iter().map(|own| Cloud::of(known, own)).collect();
        let mut pooled = DMatrix::zeros(n_inputs, n_inputs);
        for (cloud, &share) in clouds.iter().zip(&shares) {
            pooled += &cloud.covariance * share;
        }
        let whiten = |(cloud, share): (Cloud, &f64)| {
            let borrowed = self.pooling * n_inputs as f64;
            let borrowed = borrowed / (borrowed + cloud.n_rows as f64);
            let covariance = cloud.covariance * (1.0 - borrowed) + &pooled * borrowed;
            let (nodes, log_volume) = whitening(&cloud.centre, &covariance, self.shrinking);
            (nodes, (libm::log(share.max(1e-30)) - log_volume) as f32)
        };
        let classes: Vec<(Vec<Node>, f32)> = clouds.into_iter().zip(&shares).map(whiten).collect();

        let mut offsets = planes(n_inputs);
        let steepness = 0.5 * (FREEDOM + n_inputs as f32);
        Beliefs::from_logits(level, asked, asked.n_rows(), |inputs, logits| {
            for ((nodes, peak), logits) in classes.iter().zip(logits) {
                forward::run(level, nodes, 0, inputs, &mut offsets);
                vectorized!(level, simd => for at in 0..DEPTH {
                    let mut distance = splat(simd, FREEDOM);
                    for plane in &offsets {
                        distance = plane[at].load(simd).fma(plane[at].load(simd), distance);
                    }
                    // Halved, since inputs are seldom as independent as they look.
                    logits[at].store(math::ln(distance).fma(-steepness, *peak) * 0.5);
                });
            }
        })
    }
}

impl Cloud {
    fn of(rows: &Rows, own: &[u32]) -> Self {
        let n_inputs = rows.n_inputs();
        let weight = |row: u32| f64::from(rows.weight(row as usize));
        let point = |row: u32| DVector::from_vec(rows.point(row as usize)).cast::<f64>();
        let total: f64 = own.iter().map(|&row| weight(row)).sum();
        let mut centre = DVector::zeros(n_inputs);
        own.iter().for_each(|&row| centre.axpy(weight(row) / total, &point(row), 1.0));
        let mut covariance = DMatrix::zeros(n_inputs, n_inputs);
        for &row in own {
            let offset = point(row) - &centre;
            covariance.syger(weight(row) / total, &offset, &offset, 1.0);
        }
        Self { centre, covariance, n_rows: own.len() }
    }
}

/// Linear nodes under which the cloud is round and of unit size, and the logarithm of its volume.
fn whitening(centre: &DVector<f64>, covariance: &DMatrix<f64>, shrinking: f64) -> (Vec<Node>, f64) {
    let mut padded = covariance * (1.0 - shrinking);
    padded.set_diagonal(&covariance.diagonal().add_scalar(LEAST_VARIANCE));
    let root = padded.cholesky().expect("a padded covariance is positive definite").unpack();
    let inverse =
        root.solve_lower_triangular_unchecked(&DMatrix::identity(centre.len(), centre.len()));
    let shift = root.solve_lower_triangular_unchecked(centre);
    let node = |axis: usize| {
        let links = (0..=axis).map(|input| Link::new(input, inverse[(axis, input)] as f32));
        Node::linear(-shift[axis] as f32, links.collect())
    };
    (
        (0..centre.len()).map(node).collect(),
        root.diagonal().iter().map(|&width| libm::log(width)).sum(),
    )
}
