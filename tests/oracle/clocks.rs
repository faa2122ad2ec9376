//! Clocks of many threads, which the programs never have, equal plain vectors under every rule.

use racewatch::order::{Clock, Epoch, SyncClock, ThreadClock, Time, acquires, releases};
use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release};

const THREADS: usize = 50;
const POINTS: usize = 6;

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

fn run(seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut threads = Vec::from_iter((0..THREADS).map(start));
    let mut points = vec![(SyncClock::new(), [0; THREADS]); POINTS];
    // As on real processors, a few threads run for a while. Some runs use little but locks.
    let mut running = Vec::from_iter((0..random.usize(1..7)).map(|_| random.usize(..THREADS)));
    let kinds = random.choice([8, 30, 200]).unwrap();
    for step in 0..600 {
        let processor = random.usize(..running.len());
        if random.u8(..12) == 0 {
            running[processor] = random.usize(..THREADS);
        }
        let (clock, naive) = &mut threads[running[processor]];
        let (point, vector) = &mut points[random.usize(..POINTS)];
        let order = random.choice([Relaxed, Acquire, Release, AcqRel]).unwrap();
        match random.u8(..kinds) {
            0 => {
                clock.load(point, order);
                naive.load(vector, order);
            }
            1 => {
                clock.store(point, order);
                *vector = [0; THREADS];
                naive.publish(vector, order);
            }
            2 => {
                clock.continue_sequence(point, order);
                naive.publish(vector, order);
            }
            3 => {
                clock.fence(AcqRel);
                naive.fence();
            }
            _ => {
                clock.acquire(point);
                clock.release(point);
                naive.load(vector, Acquire);
                naive.publish(vector, Release);
            }
        }
        for slot in 0..THREADS {
            let found = (clock.now().get(slot as u32), point.get(slot as u32));
            let expected = (naive.now[slot], vector[slot]);
            assert_eq!(found, expected, "seed {seed}, step {step}, slot {slot}");
        }
    }
}

#[test]
fn long_clocks_equal_plain_vectors() {
    (0..400).for_each(run);
}
