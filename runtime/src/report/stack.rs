//! Turns return addresses into frames.

use std::ffi::c_void;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use super::plumbing::binary_crate;
use super::warn;
use crate::env::setting;

/// A function call, which may have been inlined.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub address: usize,
    /// A whole path, or only its last part where debug info is limited to line tables.
    pub function: Option<String>,
    pub file: Option<PathBuf>,
    pub line: Option<u32>,
}

/// Which frames a report shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Off,
    Trimmed,
    Full,
}

impl Detail {
    pub fn from_env() -> Self {
        static WARNED: AtomicBool = AtomicBool::new(false);
        match setting("RACEWATCH_BACKTRACE") {
            Some(value) if value == "full" => return Self::Full,
            Some(value) if value == "off" => return Self::Off,
            Some(value) if !WARNED.swap(true, Ordering::Relaxed) => warn(&format!(
                "RACEWATCH_BACKTRACE={value:?} is ignored: set it to `full` to show every frame or to `off` to show none, or leave it unset"
            )),
            _ => {}
        }
        Self::Trimmed
    }
}

/// The frames of a stack, innermost first.
pub(super) fn frames(stack: &[usize], detail: Detail) -> Vec<Frame> {
    let (mut frames, binary) = (Vec::new(), binary_crate());
    if detail != Detail::Off {
        resolve(stack, &mut |frame| {
            let is_last = detail == Detail::Trimmed && frame.is_outermost();
            if detail == Detail::Full || !(is_last || frame.is_plumbing(&binary)) {
                frames.push(frame);
            }
            !is_last
        });
    }
    frames
}

/// Whether the caller runs under a thread-local's destructor, where a panic aborts. Slow.
pub(crate) fn is_in_thread_local_destructor() -> bool {
    let mut is_inside = false;
    resolve(&capture(), &mut |frame| {
        is_inside = frame.runs_destructors();
        !frame.is_outermost()
    });
    is_inside
}

pub(super) fn capture() -> Vec<usize> {
    let mut stack = Vec::new();
    backtrace::trace(|frame| {
        stack.push(frame.ip() as usize);
        true
    });
    stack
}

/// Shows `visit` each frame until it returns false. The outer frames are the dear ones: they load
/// the debug info of libtest and libc.
fn resolve(stack: &[usize], visit: &mut dyn FnMut(Frame) -> bool) {
    for &address in stack.iter().filter(|&&address| address != 0) {
        let mut frames = Vec::new();
        backtrace::resolve(address as *mut c_void, |symbol| {
            frames.push(Frame {
                address,
                function: symbol.name().map(|name| format!("{name:#}")),
                file: symbol.filename().map(Path::to_path_buf),
                line: symbol.lineno().filter(|&line| line != 0),
            });
        });
        if frames.is_empty() {
            frames.push(Frame {
                address,
                ..Frame::default()
            });
        }
        for frame in frames {
            if !visit(frame) {
                return;
            }
        }
    }
}
