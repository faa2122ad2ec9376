//! Asks the operating system what the threads of this process are doing. Only Linux answers.

use std::time::Duration;

/// What the operating system says of a thread.
pub(super) struct Sample {
    /// Cut to 15 bytes. A thread that was given none has that of the thread that started it.
    pub name: String,
    pub is_asleep: bool,
    /// The processor time that it has had.
    pub worked: Duration,
}

/// A thread of this process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Probe(u32);

impl Probe {
    pub fn of_this_thread() -> Self {
        #[cfg(target_os = "linux")]
        // SAFETY: `gettid` takes no arguments and cannot fail.
        return Self(unsafe { libc::syscall(libc::SYS_gettid) } as u32);
        #[cfg(not(target_os = "linux"))]
        Self(0)
    }

    /// The oldest comes first. A thread that ends meanwhile can hide the next.
    pub fn all() -> Option<Vec<Self>> {
        let mut all = Vec::new();
        for entry in std::fs::read_dir("/proc/self/task").ok()? {
            all.push(Self(entry.ok()?.file_name().to_str()?.parse().ok()?));
        }
        Some(all)
    }

    pub fn is_main(self) -> bool {
        self.0 == std::process::id()
    }

    fn read(self, file: &str) -> Option<String> {
        // A name may be cut off within a character.
        let bytes = std::fs::read(format!("/proc/self/task/{}/{file}", self.0)).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// Absent if the thread has ended.
    pub fn sample(self) -> Option<Sample> {
        let stat = self.read("stat")?;
        // The name, in brackets, may hold anything.
        let (name, fields) = stat.split_once('(')?.1.rsplit_once(") ")?;
        let number = |index: usize| fields.split(' ').nth(index)?.parse::<u64>().ok();
        Some(Sample {
            name: name.to_owned(),
            is_asleep: fields.starts_with('S'),
            // User and system time, in hundredths of a second.
            worked: Duration::from_millis(10 * (number(11)? + number(12)?)),
        })
    }

    /// If the thread is in a wait that only another thread can end, as those of std's locks,
    /// channels and joins are: how often it has gone to sleep, which tells one wait from the next.
    pub fn rest(self) -> Option<u64> {
        #[cfg(target_os = "linux")]
        let futex = Some(libc::SYS_futex.to_string());
        #[cfg(not(target_os = "linux"))]
        let futex = None::<String>;
        let call = self.read("syscall")?;
        let mut words = call.split(' ');
        // The fourth argument is the time limit.
        if words.next()? != futex? || words.nth(3)? != "0x0" {
            return None;
        }
        let status = self.read("status")?;
        let (_, rest) = status.split_once("\nState:\tS")?;
        let (_, rest) = rest.split_once("\nvoluntary_ctxt_switches:\t")?;
        rest.lines().next()?.parse().ok()
    }
}
