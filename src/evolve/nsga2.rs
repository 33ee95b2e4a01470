//! NSGA-II's survival step (Deb and others, 2002), for two objectives that are both minimised.

use super::random::finite_or_last;

pub type Objectives = [f64; 2];

/// A point with a score that is not finite is worst in both objectives.
fn cleaned(points: &[Objectives]) -> Vec<Objectives> {
    let clean = |point: &Objectives| {
        let worst = point.iter().any(|&score| finite_or_last(score) == f64::INFINITY);
        // Adding zero turns −0 into 0, which a total order would otherwise tell apart.
        point.map(|score| if worst { f64::INFINITY } else { score + 0.0 })
    };
    points.iter().map(clean).collect()
}

/// The non-dominated fronts, best first, each in rising order of the first objective.
pub fn fronts(points: &[Objectives]) -> Vec<Vec<usize>> {
    let points = cleaned(points);
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_by(|&a, &b| {
        points[a][0].total_cmp(&points[b][0]).then(points[a][1].total_cmp(&points[b][1]))
    });
    let mut fronts: Vec<Vec<usize>> = Vec::new();
    for index in order {
        // In this order, a front dominates a point exactly if its latest member does.
        let rank = fronts.partition_point(|front| {
            let latest = points[front[front.len() - 1]];
            latest[1] <= points[index][1] && latest != points[index]
        });
        if rank == fronts.len() {
            fronts.push(Vec::new());
        }
        fronts[rank].push(index);
    }
    fronts
}

/// The crowding distance of each member of one of the [`fronts`]. Its two ends have infinity.
pub fn crowding(points: &[Objectives], front: &[usize]) -> Vec<f64> {
    let mut distances = vec![f64::INFINITY; front.len()];
    for (distance, neighbours) in distances.iter_mut().skip(1).zip(front.windows(3)) {
        let share = |objective: usize| {
            let gap = |a: usize, b: usize| (points[a][objective] - points[b][objective]).abs();
            let range = gap(front[0], front[front.len() - 1]);
            if range.is_normal() { gap(neighbours[0], neighbours[2]) / range } else { 0.0 }
        };
        *distance = share(0) + share(1);
    }
    distances
}

/// Every point, by front and within a front by falling crowding distance.
pub fn ranking(points: &[Objectives]) -> Vec<usize> {
    let mut ranking = Vec::with_capacity(points.len());
    for front in fronts(points) {
        let mut crowded: Vec<(f64, usize)> =
            crowding(points, &front).into_iter().zip(front).collect();
        crowded.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranking.extend(crowded.into_iter().map(|(_, index)| index));
    }
    ranking
}

/// For each niche, its first point with the lowest first objective, in the order of the niches.
pub fn elites<N: Ord>(points: &[Objectives], niche: impl Fn(usize) -> N) -> Vec<usize> {
    let mut order: Vec<usize> = (0..points.len()).collect();
    let score = |index: usize| finite_or_last(points[index][0]);
    order.sort_by(|&a, &b| niche(a).cmp(&niche(b)).then(score(a).total_cmp(&score(b))));
    order.dedup_by_key(|index| niche(*index));
    order
}

/// Who lives on: all `elites`, and then the best ranked, up to `count`. A point equivalent to one
/// already taken is passed over, unless too few would remain.
pub fn survivors(
    points: &[Objectives],
    elites: Vec<usize>,
    count: usize,
    mut equivalent: impl FnMut(usize, usize) -> bool,
) -> Vec<usize> {
    let mut is_elite = vec![false; points.len()];
    elites.iter().for_each(|&index| is_elite[index] = true);
    let (mut taken, mut passed_over) = (elites, Vec::new());
    for index in ranking(points).into_iter().filter(|&index| !is_elite[index]) {
        if taken.len() >= count {
            break;
        } else if taken.iter().any(|&other| equivalent(index, other)) {
            passed_over.push(index);
        } else {
            taken.push(index);
        }
    }
    taken.extend(passed_over.into_iter().take(count.saturating_sub(taken.len())));
    taken
}

/// The members of `pool` at these distinct places, in that order.
pub fn gather<T>(pool: Vec<T>, places: &[usize]) -> Vec<T> {
    let mut pool: Vec<Option<T>> = pool.into_iter().map(Some).collect();
    places.iter().filter_map(|&place| pool[place].take()).collect()
}
