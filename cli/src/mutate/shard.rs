//! Which mutants are this run's.

use std::str::FromStr;

/// One of several disjoint parts of the mutants.
#[derive(Clone, Copy)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// Whether the mutant of this name is in it. That depends on nothing else, so shards agree
    /// even if their baselines reach different sites.
    pub fn holds(self, name: &str) -> bool {
        u64::from(crc32fast::hash(name.as_bytes())) % self.count == self.index - 1
    }
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/');
        match numbers.map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) if (1..=count).contains(&index) => {
                Ok(Self { index, count })
            }
            _ => Err("expected K/N with K from 1 to N, as in 2/4"),
        }
    }
}
