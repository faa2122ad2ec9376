use super::UnsafeCell;
use racewatch::model::compare_values;
use std::mem::ManuallyDrop;

/// A checked [`std::cell::Cell`].
#[derive(Debug)]
pub struct Cell<T>(UnsafeCell<T>);

impl<T> Cell<T> {
    /// Makes a cell that holds `value`. This is a write.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Reads the value.
    #[track_caller]
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        // SAFETY: no reference to the value is ever given out.
        self.0.with(|value| unsafe { value.read() })
    }

    /// Writes `value`, and returns the old one.
    #[track_caller]
    pub fn replace(&self, value: T) -> T {
        // SAFETY: no reference to the value is ever given out.
        self.0.with_mut(|old| unsafe { old.replace(value) })
    }

    /// Writes `value`.
    #[track_caller]
    pub fn set(&self, value: T) {
        self.replace(value);
    }

    /// Writes the default value, and returns the old one.
    #[track_caller]
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    /// Exchanges the values, which writes both cells.
    #[track_caller]
    pub fn swap(&self, other: &Self) {
        if !std::ptr::eq(self, other) {
            let (mine, theirs) = (self.0.get_mut(), other.0.get_mut());
            // SAFETY: these are two cells, and both are borrowed.
            unsafe { std::mem::swap(mine.deref(), theirs.deref()) }
        }
    }

    /// Takes the value out.
    pub fn into_inner(self) -> T {
        self.0.into_inner()
    }
}

made_from_value!(Cell);

impl<T: Copy> Clone for Cell<T> {
    #[track_caller]
    fn clone(&self) -> Self {
        Self::new(self.get())
    }
}

// The macro wants something to dereference, and no reference to the value may be made.
compare_values!(Cell<T: [Copy]>, |cell| ManuallyDrop::new(cell.get()));
