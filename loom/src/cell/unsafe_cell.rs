use racewatch::model::{History, Loan};

/// A checked [`std::cell::UnsafeCell`].
///
/// An access lasts as long as its closure or its pointer. It fails the model if it is unordered
/// with a conflicting one, or overlaps one, even on the same thread.
#[derive(Debug)]
pub struct UnsafeCell<T: ?Sized> {
    history: History,
    value: std::cell::UnsafeCell<T>,
}

impl<T> UnsafeCell<T> {
    /// Makes a cell that holds `value`. This is a write.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self {
            history: History::new::<Self>(),
            value: value.into(),
        }
    }

    /// Takes the value out.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> UnsafeCell<T> {
    /// Reads the value, for as long as `read` runs.
    #[track_caller]
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        self.get().with(read)
    }

    /// Writes the value, for as long as `write` runs.
    #[track_caller]
    pub fn with_mut<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        self.get_mut().with(write)
    }

    /// Reads the value, for as long as the pointer lives.
    #[track_caller]
    pub fn get(&self) -> ConstPtr<T> {
        ConstPtr {
            _loan: self.history.read(),
            pointer: self.value.get(),
        }
    }

    /// Writes the value, for as long as the pointer lives.
    #[track_caller]
    pub fn get_mut(&self) -> MutPtr<T> {
        MutPtr {
            _loan: self.history.write(),
            pointer: self.value.get(),
        }
    }
}

made_from_value!(UnsafeCell);

/// A `*const T` that reads its [`UnsafeCell`] until it is dropped.
#[derive(Debug)]
pub struct ConstPtr<T: ?Sized> {
    _loan: Loan,
    pointer: *const T,
}

impl<T: ?Sized> ConstPtr<T> {
    /// The value.
    ///
    /// # Safety
    /// The cell has not been moved or dropped.
    pub unsafe fn deref(&self) -> &T {
        // SAFETY: the caller's promise; a write would have been reported.
        unsafe { &*self.pointer }
    }

    /// Gives `read` the raw pointer.
    pub fn with<F: FnOnce(*const T) -> R, R>(&self, read: F) -> R {
        read(self.pointer)
    }
}

/// A `*mut T` that writes its [`UnsafeCell`] until it is dropped.
#[derive(Debug)]
pub struct MutPtr<T: ?Sized> {
    _loan: Loan,
    pointer: *mut T,
}

impl<T: ?Sized> MutPtr<T> {
    /// The value.
    ///
    /// # Safety
    /// The cell has not been moved or dropped, and no other result of this method is in use.
    #[expect(clippy::mut_from_ref, reason = "it is loom's signature")]
    pub unsafe fn deref(&self) -> &mut T {
        // SAFETY: the caller's promise; any other access would have been reported.
        unsafe { &mut *self.pointer }
    }

    /// Gives `write` the raw pointer.
    pub fn with<F: FnOnce(*mut T) -> R, R>(&self, write: F) -> R {
        write(self.pointer)
    }
}
