use proptest::prelude::*;
use tinyevo::evolve::nsga2::*;

use crate::samples::seeded;

fn dominates(a: Objectives, b: Objectives) -> bool {
    a != b && a[0] <= b[0] && a[1] <= b[1]
}

fn peeled_fronts(points: &[Objectives]) -> Vec<Vec<usize>> {
    let mut left: Vec<usize> = (0..points.len()).collect();
    let mut fronts = Vec::new();
    while !left.is_empty() {
        let (dominated, front) =
            left.iter().partition(|&&a| left.iter().any(|&b| dominates(points[b], points[a])));
        fronts.push(front);
        left = dominated;
    }
    fronts
}

/// Deb's loop: sort by each objective in turn, and add each point's neighbours' gap.
fn textbook_crowding(points: &[Objectives], front: &[usize]) -> Vec<f64> {
    let mut distances = vec![0.0; front.len()];
    for objective in [0, 1] {
        let value = |place: usize| points[front[place]][objective];
        let mut order: Vec<usize> = (0..front.len()).collect();
        order.sort_by(|&a, &b| value(a).total_cmp(&value(b)));
        let (first, last) = (order[0], order[order.len() - 1]);
        for three in order.windows(3) {
            distances[three[1]] +=
                (value(three[2]) - value(three[0])) / (value(last) - value(first));
        }
        (distances[first], distances[last]) = (f64::INFINITY, f64::INFINITY);
    }
    distances
}

/// Few distinct values, so that ties are common.
fn grid_points() -> impl Strategy<Value = Vec<Objectives>> {
    prop::collection::vec([0..8_u8, 0..8_u8].prop_map(|point| point.map(f64::from)), 1..60)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn sorting_matches_brute_force(points in grid_points()) {
        let mut found = fronts(&points);
        found.iter_mut().for_each(|front| front.sort_unstable());
        prop_assert_eq!(found, peeled_fronts(&points));
    }

    #[test]
    fn crowding_matches_brute_force(points in prop::collection::vec([0.0..1.0, 0.0..1.0], 1..60)) {
        for front in fronts(&points) {
            prop_assert_eq!(crowding(&points, &front), textbook_crowding(&points, &front));
        }
    }

    #[test]
    fn elitism_keeps_the_best_of_every_niche(points in grid_points()) {
        let elites = elites(&points, |index| points[index][1] as u8);
        let kept = survivors(&points, elites, 10, |a, b| points[a] == points[b]);
        prop_assert_eq!(gather(points.clone(), &kept).len(), points.len().min(10));
        for [score, niche] in &points {
            prop_assert!(kept.iter().any(|&index| points[index][1] == *niche && points[index][0] <= *score));
        }
    }
}

#[test]
fn a_flat_objective_gives_no_nan() {
    assert_eq!(crowding(&[[1.0, 2.0]; 4], &[0, 1, 2, 3]), [f64::INFINITY, 0.0, 0.0, f64::INFINITY]);
}

#[test]
fn scores_that_are_not_finite_rank_last() {
    let points =
        [[f64::NAN, 0.0], [5.0, 5.0], [f64::NEG_INFINITY, 0.0], [6.0, 6.0], [0.0, f64::NAN]];
    assert_eq!(ranking(&points)[..2], [1, 3]);
    assert_eq!(elites(&points[..4], |_| ()), [1]);
}

#[test]
fn equivalent_points_enter_only_when_too_few_remain() {
    let points = [[0.0, 0.0], [1.0, 1.0], [2.0, 2.0], [3.0, 3.0]];
    let twins = |a: usize, b: usize| a / 2 == b / 2;
    assert_eq!(survivors(&points, vec![], 2, twins), [0, 2]);
    assert_eq!(survivors(&points, vec![], 3, twins), [0, 2, 1]);
}
