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
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has AVX2.
            return unsafe { Self::index_with_avx2(text) };
        }
        Self::index(text)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn index_with_avx2(text: &'a str) -> Self {
        Self::index(text)
    }

    // Inlined, so that it is compiled for each caller's instructions.
    #[inline(always)]
    fn index(text: &'a str) -> Self {
        let (blocks, tail) = text.as_bytes().as_chunks::<BLOCK>();
        let mut before = vec![0; blocks.len() + 1];
        let mut len = 0;
        for (block, after) in blocks.iter().zip(&mut before[1..]) {
            len += Self::count_block(block);
            *after = len;
        }
        Self { text, before, len: len + Self::count_block(tail) }
    }

    /// A character's units are all counted at its first byte.
    fn weight(byte: u8) -> u8 {
        u8::from(byte & 0xC0 != 0x80) + u8::from(PAIRS && byte >= 0xF0)
    }

    #[inline(always)]
    fn count_block(block: &[u8]) -> usize {
        block.iter().map(|&byte| Self::weight(byte)).sum::<u8>().into()
    }

    /// The length of any text in these units.
    pub fn count(text: &str) -> usize {
        let (words, tail) = text.as_bytes().as_chunks();
        words.iter().map(Self::count_word).sum::<usize>() + Self::count_block(tail)
    }

    /// The weights of eight bytes, summed in one register.
    fn count_word(bytes: &[u8; 8]) -> usize {
        const ONES: u64 = u64::from_ne_bytes([1; 8]);
        let word = u64::from_ne_bytes(*bytes);
        let starts = (!word >> 7 | word >> 6) & ONES;
        let astral = if PAIRS { word >> 7 & word >> 6 & word >> 5 & word >> 4 & ONES } else { 0 };
        ((starts + astral).wrapping_mul(ONES) >> 56) as usize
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
        let (mut seen, mut position) = (self.before[block], block * BLOCK);
        for units in self.text.as_bytes()[position..].as_chunks().0.iter().map(Self::count_word) {
            if seen + units > offset {
                break;
            }
            (seen, position) = (seen + units, position + 8);
        }
        for (step, &byte) in self.text.as_bytes()[position..].iter().enumerate() {
            let weight = usize::from(Self::weight(byte));
            if seen >= offset && weight > 0 {
                return (seen == offset).then_some(position + step);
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
            assert!(text.is_ascii() || offsets.before == Utf16Offsets::index(&text).before);
            assert_eq!(Utf16Offsets::count(&text), offsets.len());
            assert_eq!(CodePointOffsets::new(&text).len(), text.chars().count());
        }
    }
}
