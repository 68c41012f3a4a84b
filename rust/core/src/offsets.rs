//! Converts between positions in UTF-8 text and offsets in other units, without rescanning the text.

/// Small enough that a block's count fits in a `u8`, which lets the compiler vectorise the sum.
const BLOCK: usize = 64;

pub(crate) type Utf16Offsets<'a> = Offsets<'a, true>;
pub(crate) type CodePointOffsets<'a> = Offsets<'a, false>;

/// With `PAIRS` an astral character counts twice, as in UTF-16; without, once.
pub(crate) struct Offsets<'a, const PAIRS: bool> {
    text: &'a str,
    /// The units before each block. Empty for ASCII, where positions are offsets.
    before: Vec<usize>,
    len: usize,
}

impl<'a, const PAIRS: bool> Offsets<'a, PAIRS> {
    pub fn new(text: &'a str) -> Self {
        if text.is_ascii() {
            return Self { text, before: Vec::new(), len: text.len() };
        }
        let mut len = 0;
        let blocks = text.as_bytes().chunks(BLOCK);
        let before = blocks
            .map(|block| {
                let start = len;
                len += Self::count_block(block);
                start
            })
            .collect();
        Self { text, before, len }
    }

    /// A character's units are all counted at its first byte.
    fn weight(byte: u8) -> u8 {
        u8::from(byte & 0xC0 != 0x80) + u8::from(PAIRS && byte >= 0xF0)
    }

    fn count_block(block: &[u8]) -> usize {
        block.iter().map(|&byte| Self::weight(byte)).sum::<u8>().into()
    }

    /// The length of any text in these units.
    pub fn count(text: &str) -> usize {
        text.as_bytes().chunks(BLOCK).map(Self::count_block).sum()
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The offset of a character boundary.
    pub fn offset(&self, position: usize) -> usize {
        if self.before.is_empty() {
            return position;
        }
        let block = position / BLOCK;
        self.before.get(block).map_or(self.len, |before| {
            before + Self::count_block(&self.text.as_bytes()[block * BLOCK..position])
        })
    }

    /// The position of an offset, unless it is past the end or inside a surrogate pair.
    pub fn position(&self, offset: usize) -> Option<usize> {
        if offset >= self.len {
            return (offset == self.len).then_some(self.text.len());
        }
        if self.before.is_empty() {
            return Some(offset);
        }
        let block = self.before.partition_point(|&before| before <= offset) - 1;
        let mut seen = self.before[block];
        for (step, &byte) in self.text.as_bytes()[block * BLOCK..].iter().enumerate() {
            let weight = usize::from(Self::weight(byte));
            if seen >= offset && weight > 0 {
                return (seen == offset).then_some(block * BLOCK + step);
            }
            seen += weight;
        }
        None
    }

    /// Whether the text from `start` to `end` is exactly `value`.
    pub fn holds(&self, start: usize, end: usize, value: &str) -> bool {
        end.checked_sub(start) == Some(Self::count(value))
            && self.position(start).is_some_and(|position| self.text[position..].starts_with(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_encoding_the_text() {
        for text in [String::new(), "plain".repeat(40), "aé中😀".repeat(70), "😀".repeat(32)] {
            let offsets = Utf16Offsets::new(&text);
            let mut expected = vec![None; text.encode_utf16().count() + 2];
            for position in (0..=text.len()).filter(|&position| text.is_char_boundary(position)) {
                let offset = text[..position].encode_utf16().count();
                assert_eq!(offsets.offset(position), offset);
                expected[offset] = Some(position);
            }
            let found: Vec<_> = (0..expected.len()).map(|offset| offsets.position(offset)).collect();
            assert_eq!(found, expected);
            assert_eq!(CodePointOffsets::new(&text).len(), text.chars().count());
        }
    }
}
