//! Compares spans with one decoded text. No span, right or wrong, costs a scan of the text.

use std::cell::OnceCell;

use super::{Answer, Failure, Mismatch, Unit};
use crate::offsets::{CodePointOffsets, Utf16Offsets};

pub(super) struct Slicer<'a> {
    text: &'a str,
    utf16: Utf16Offsets<'a>,
    /// Needed only to explain a failure.
    code_points: OnceCell<CodePointOffsets<'a>>,
}

impl<'a> Slicer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, utf16: Utf16Offsets::new(text), code_points: OnceCell::new() }
    }

    pub fn check(&self, start: usize, end: usize, value: &str) -> Answer {
        if self.utf16.holds(start, end, value) {
            return Ok(());
        }
        let mismatch = if end > self.utf16.len() {
            Mismatch::OutOfRange
        } else if self.utf16.position(start).and(self.utf16.position(end)).is_none() {
            Mismatch::SplitsPair
        } else {
            Mismatch::Differs
        };
        Err(if self.code_points.get_or_init(|| CodePointOffsets::new(self.text)).holds(start, end, value) {
            Failure::WrongUnit(mismatch, Unit::CodePoints)
        } else if self.text.get(start..end) == Some(value) {
            Failure::WrongUnit(mismatch, Unit::Bytes)
        } else {
            Failure::Slice(mismatch)
        })
    }

    pub fn check_whole(&self, start: usize, end: usize, value: &str) -> Answer {
        if value == self.text { self.check(start, end, value) } else { Err(Failure::NotWholeUrl) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn explains_each_mismatch() {
        let table = [
            (3, 6, "abc", Ok(())),
            (0, 2, "😀", Ok(())),
            (3, 6, "ab", Err(Failure::Slice(Mismatch::Differs))),
            (3, 5, "abc", Err(Failure::Slice(Mismatch::Differs))),
            (1, 3, "xé", Err(Failure::Slice(Mismatch::SplitsPair))),
            (3, 99, "abc", Err(Failure::Slice(Mismatch::OutOfRange))),
            (2, 5, "abc", Err(Failure::WrongUnit(Mismatch::Differs, Unit::CodePoints))),
            (6, 9, "abc", Err(Failure::WrongUnit(Mismatch::OutOfRange, Unit::Bytes))),
        ];
        for (start, end, value, expected) in table {
            assert_eq!(Slicer::new("😀éabc").check(start, end, value), expected, "{start}..{end}");
        }
    }
}
