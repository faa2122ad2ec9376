//! Clocks of many threads, which the programs never have, equal plain vectors under every rule.

use racewatch::order::{Clock, Epoch, SyncClock, ThreadClock, Time, acquires, releases};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

const THREADS: usize = 50;
const POINTS: usize = 12;

type Vector = [Time; THREADS];

fn join(ours: &mut Vector, theirs: &Vector) {
    *ours = std::array::from_fn(|slot| ours[slot].max(theirs[slot]));
}

/// The rules with no shortcut.
struct Naive {
    slot: usize,
    now: Vector,
    pending: Vector,
    fenced: Vector,
}

impl Naive {
    fn load(&mut self, point: &Vector, order: Ordering) {
        match acquires(order) {
            true => join(&mut self.now, point),
            false => join(&mut self.pending, point),
        }
    }

    fn publish(&mut self, point: &mut Vector, order: Ordering) {
        if releases(order) {
            join(point, &self.now);
            self.now[self.slot] += 1;
        } else {
            join(point, &self.fenced);
        }
    }

    fn fence(&mut self) {
        join(&mut self.now, &self.pending);
        self.fenced = self.now;
        self.now[self.slot] += 1;
    }
}

fn start(slot: usize) -> (ThreadClock, Naive) {
    let naive = Naive {
        slot,
        now: std::array::from_fn(|other| (other == slot).into()),
        pending: [0; THREADS],
        fenced: [0; THREADS],
    };
    let (slot, time) = (slot as u32, 1);
    (ThreadClock::new(Epoch { slot, time }, Clock::new()), naive)
}

#[derive(Clone, Copy)]
enum Step {
    Load(Ordering),
    Store(Ordering),
    Continue(Ordering),
    Fence,
}

/// Takes `steps`, each with its thread and its sync point, and compares the clocks after each.
fn compare(name: &str, steps: &[(usize, Step, usize)]) {
    let mut threads = Vec::from_iter((0..THREADS).map(start));
    let mut points = vec![(SyncClock::new(), [0; THREADS]); POINTS];
    for (index, &(thread, step, point)) in steps.iter().enumerate() {
        let ((clock, naive), (point, vector)) = (&mut threads[thread], &mut points[point]);
        match step {
            Step::Load(order) => {
                clock.load(point, order);
                naive.load(vector, order);
            }
            Step::Store(order) => {
                clock.store(point, order);
                *vector = [0; THREADS];
                naive.publish(vector, order);
            }
            Step::Continue(order) => {
                clock.continue_sequence(point, order);
                naive.publish(vector, order);
            }
            Step::Fence => {
                clock.fence(AcqRel);
                naive.fence();
            }
        }
        let now: Vector = std::array::from_fn(|slot| clock.now().get(slot as u32));
        let released: Vector = std::array::from_fn(|slot| point.get(slot as u32));
        assert_eq!(
            (now, released),
            (naive.now, *vector),
            "{name}, step {index}"
        );
    }
}

const ACQUIRE: Step = Step::Load(Acquire);
const RELEASE: Step = Step::Continue(Release);

/// As on real processors, a few threads run for a while. Some programs use little but locks, which
/// they may nest, and some have few threads.
fn program(random: &mut fastrand::Rng) -> Vec<(usize, Step, usize)> {
    let first = random.choice([0, THREADS - 7, THREADS - 12]).unwrap();
    let mut running = Vec::from_iter((0..random.usize(1..7)).map(|_| random.usize(first..THREADS)));
    let (kinds, slice) = (random.choice([8, 30, 200]).unwrap(), random.u8(1..16));
    let mut steps = Vec::new();
    while steps.len() < 600 {
        let processor = random.usize(..running.len());
        if random.u8(..slice) == 0 {
            running[processor] = random.usize(first..THREADS);
        }
        let points = [(); 4].map(|()| random.usize(..POINTS));
        let order = random.choice([Relaxed, Acquire, Release, AcqRel]).unwrap();
        let [taken, given] = [(); 2].map(|()| &points[..random.usize(1..=4)]);
        let mut add = |step, point| steps.push((running[processor], step, point));
        match random.u8(..kinds) {
            0 => add(Step::Load(order), points[0]),
            1 => add(Step::Store(order), points[0]),
            2 => add(Step::Continue(order), points[0]),
            3 => add(Step::Fence, 0),
            _ => {
                taken.iter().for_each(|&it| add(ACQUIRE, it));
                let given = given.iter().filter(|it| taken.contains(it));
                given.for_each(|&it| add(RELEASE, it));
            }
        }
    }
    steps
}

#[test]
fn long_clocks_equal_plain_vectors() {
    for seed in 0..crate::setting("ORACLE_PROGRAMS", 600) {
        let steps = program(&mut fastrand::Rng::with_seed(seed));
        compare(&format!("seed {seed}"), &steps);
    }
}

/// `t` lists a time of `x`, and then learns a later one by a join of whole clocks.
#[test]
fn a_listed_component_is_never_stale() {
    let ([x, w, t, y], [early, a, b, c, d, lock]) = ([12, 13, 14, 15], [0, 1, 2, 3, 4, 5]);
    let steps = [
        (x, RELEASE, early),
        (x, RELEASE, a),
        (x, RELEASE, b),
        (w, ACQUIRE, b),
        (w, RELEASE, c),
        (t, ACQUIRE, early),
        (t, ACQUIRE, a),
        (t, ACQUIRE, c),
        (t, RELEASE, d),
        (y, RELEASE, lock),
        (y, ACQUIRE, d),
        (y, RELEASE, lock),
        (t, ACQUIRE, lock),
        (t, RELEASE, lock),
    ];
    compare("fixed", &steps);
}
