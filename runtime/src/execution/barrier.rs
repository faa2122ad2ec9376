//! A memory barrier that one thread runs on behalf of all, so that they can do without theirs.

/// Whether threads skip locked instructions where the barrier [`is_available`]. Unoptimised, each
/// atomic operation is a call, and a lock takes fewer.
pub(crate) const SKIPS_LOCKS: bool = !cfg!(debug_assertions);

pub(super) use system::{is_available, run};

#[cfg(all(target_os = "linux", not(miri)))]
mod system {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::Relaxed;

    static IS_REGISTERED: AtomicBool = AtomicBool::new(false);

    /// Registering takes microseconds while there is one thread, and milliseconds after that.
    #[used]
    #[unsafe(link_section = ".init_array")]
    static REGISTER: extern "C" fn() = register;

    extern "C" fn register() {
        let command = libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED;
        IS_REGISTERED.store(membarrier(command), Relaxed);
    }

    fn membarrier(command: libc::c_int) -> bool {
        // SAFETY: the call takes no pointer.
        unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
    }

    pub fn is_available() -> bool {
        IS_REGISTERED.load(Relaxed)
    }

    /// Returns when every other thread has passed a full memory barrier.
    pub fn run() {
        if !membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
            let error = std::io::Error::last_os_error();
            crate::execution::stop::quit(&format_args!("racewatch needs `membarrier`: {error}"));
        }
    }
}

#[cfg(not(all(target_os = "linux", not(miri))))]
mod system {
    pub fn is_available() -> bool {
        false
    }

    pub fn run() {
        unreachable!("no lock is ever skipped");
    }
}
