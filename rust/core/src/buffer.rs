//! Working memory that each thread keeps, because fresh pages cost more than decoding into them does.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

/// A larger buffer goes back to the allocator.
const MAX_KEPT_BYTES: usize = 4 << 20;

thread_local! {
    static SPARE: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
}

/// Always starts empty: only the capacity is used again.
pub(crate) struct Buffer(Vec<u8>);

impl Buffer {
    pub fn new() -> Self {
        Self(SPARE.with_borrow_mut(Vec::pop).unwrap_or_default())
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.0.capacity() <= MAX_KEPT_BYTES {
            self.0.clear();
            SPARE.with_borrow_mut(|spare| spare.push(std::mem::take(&mut self.0)));
        }
    }
}

impl Deref for Buffer {
    type Target = Vec<u8>;

    fn deref(&self) -> &Vec<u8> {
        &self.0
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut Vec<u8> {
        &mut self.0
    }
}
