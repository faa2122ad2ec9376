//! Names that may be declared more than once.

use std::collections::HashMap;

/// Names, each with what all its declarations agree on.
#[derive(Clone, Default)]
pub struct Agreed<T> {
    /// Indexes into `values`, so that one map is compiled for every `T`.
    names: HashMap<String, usize>,
    values: Vec<Option<T>>,
}

impl<T: PartialEq> Agreed<T> {
    pub(super) fn declare(&mut self, name: &dyn ToString, value: T) {
        let name = name.to_string();
        match self.names.get(&name) {
            Some(&index) if self.values[index].as_ref() == Some(&value) => {}
            Some(&index) => self.values[index] = None,
            None => {
                self.names.insert(name, self.values.len());
                self.values.push(Some(value));
            }
        }
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        self.values[*self.names.get(name)?].as_ref()
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }
}
