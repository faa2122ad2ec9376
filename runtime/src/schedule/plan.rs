//! All that decides a schedule, and its form as a token.

use super::strategy::Method;
use super::windows::Window;
use std::fmt;
use std::str::FromStr;

/// A token's first character. It changes whenever the same token would give another schedule.
const VERSION: char = 'c';
const DIGITS: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
/// A number takes four bits of each digit. This one says that more follow.
const MORE: u8 = 16;

/// Where threads may be switched.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Grain {
    /// Before steps that have been seen to conflict with another thread's.
    #[default]
    Conflicts,
    /// Before every step, since threads may also share what is not tracked.
    Steps,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Plan {
    pub(super) seed: u32,
    pub(super) method: Method,
    pub(super) grain: Grain,
    pub(super) windows: Vec<Window>,
    /// Whether threads may be switched at each place, by its *ordinal*: the order in which the
    /// places are met. Unlike their lines, that order stays as it is when a `println!` is added.
    pub(super) switches: Vec<bool>,
}

impl Plan {
    pub(super) fn new(seed: u32, method: Method, grain: Grain) -> Self {
        Self {
            seed,
            method,
            grain,
            ..Self::default()
        }
    }

    /// This plan as it was before a schedule filled in its ordinals.
    pub(super) fn afresh(&self) -> Self {
        let mut plan = Self::new(self.seed, self.method, self.grain);
        plan.windows.clone_from(&self.windows);
        plan.windows.iter_mut().for_each(|it| it.ordinal = None);
        plan
    }
}

/// Two digits that tell a mistyped or shortened token.
fn checksum(digits: &[u8]) -> [u8; 2] {
    let add = |sum: u32, &digit| (sum * 37 + u32::from(digit) + 1) % 1021;
    let sum = digits.iter().fold(1, add);
    [(sum / 32) as u8, (sum % 32) as u8]
}

fn write_number(digits: &mut Vec<u8>, mut number: u32) {
    while number >= MORE.into() {
        digits.push(number as u8 % MORE + MORE);
        number >>= 4;
    }
    digits.push(number as u8);
}

fn read_number(digits: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for place in 0..u32::BITS / 4 {
        let digit = *digits.split_off_first()?;
        number |= u32::from(digit % MORE) << (4 * place);
        if digit < MORE {
            return Some(number);
        }
    }
    None
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = Vec::new();
        let mut write = |number| write_number(&mut digits, number);
        write(self.seed);
        write(self.method as u32 * 2 + self.grain as u32);
        write(self.windows.len() as u32);
        for window in &self.windows {
            write(window.thread);
            write(window.ordinal.map_or(0, |it| it as u32 + 1) * 2 + u32::from(window.is_driven));
            write(window.round);
        }
        let pack = |bits: &[bool]| bits.iter().rfold(0, |sum, &bit| sum * 2 + u8::from(bit));
        digits.extend(self.switches.chunks(5).map(pack));
        digits.extend(checksum(&digits));
        write!(f, "{VERSION}")?;
        (digits.iter()).try_for_each(|&it| write!(f, "{}", DIGITS[it as usize] as char))
    }
}

impl FromStr for Plan {
    type Err = ();

    fn from_str(token: &str) -> Result<Self, ()> {
        parse(token).ok_or(())
    }
}

fn parse(token: &str) -> Option<Plan> {
    let mut digits = Vec::new();
    for byte in token.strip_prefix(VERSION)?.bytes() {
        digits.push(DIGITS.iter().position(|&it| it == byte)? as u8);
    }
    let (mut rest, sum) = digits.split_last_chunk()?;
    if checksum(rest) != *sum {
        return None;
    }
    let mut read = || read_number(&mut rest);
    let (seed, recipe) = (read()?, read()? as usize);
    let grain = [Grain::Conflicts, Grain::Steps][recipe % 2];
    let mut plan = Plan::new(seed, *Method::ALL.get(recipe / 2)?, grain);
    for _ in 0..read()? {
        let (thread, packed, round) = (read()?, read()?, read()?);
        plan.windows.push(Window {
            thread,
            place: None,
            ordinal: (packed as usize / 2).checked_sub(1),
            round,
            is_driven: packed % 2 == 1,
        });
    }
    for digit in rest {
        plan.switches
            .extend((0..5).map(|bit| digit >> bit & 1 == 1));
    }
    Some(plan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_gives_its_plan_back_and_a_damaged_one_is_refused() {
        let mut random = fastrand::Rng::with_seed(1);
        for size in 0..32 {
            let grain = [Grain::Conflicts, Grain::Steps][size % 2];
            let mut plan = Plan::new(random.u32(..), Method::ALL[size % Method::ALL.len()], grain);
            plan.switches = (0..5 * size).map(|_| random.bool()).collect();
            let window = |_| Window {
                thread: random.u32(..) >> size,
                place: None,
                ordinal: random.bool().then_some(size),
                round: random.u32(..) >> size,
                is_driven: random.bool(),
            };
            plan.windows = (0..size % 4).map(window).collect();
            let token = plan.to_string();
            assert!(token.bytes().all(|it| it.is_ascii_alphanumeric()));
            assert_eq!(token.parse(), Ok(plan));
            for index in 0..token.len() {
                let mut damaged = token.clone();
                let other = if &token[index..=index] == "7" {
                    "8"
                } else {
                    "7"
                };
                damaged.replace_range(index..=index, other);
                assert_eq!(damaged.parse::<Plan>(), Err(()), "{damaged}");
            }
        }
    }
}
