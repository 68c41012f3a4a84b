//! What counts as a word.

use std::ops::{Range, RangeInclusive};

/// Some blocks of Unicode. The four below are the only table of scripts, for Python too.
pub struct Script(&'static [RangeInclusive<char>]);

/// Kana and the ideographs in everyday use. Stored secret runs count words by these, so they must not change.
pub const COMMON_IDEOGRAPHS: Script = Script(&['\u{3040}'..='\u{30FF}', '\u{3400}'..='\u{9FFF}']);
/// Repetition marks, half-width and historic kana, and the other ideographs.
pub const RARE_IDEOGRAPHS: Script = Script(&[
    '\u{3005}'..='\u{3007}',
    '\u{31F0}'..='\u{31FF}',
    '\u{F900}'..='\u{FAFF}',
    '\u{FF66}'..='\u{FF9F}',
    '\u{1AFF0}'..='\u{1B16F}',
    '\u{20000}'..='\u{3FFFF}',
]);
/// Thai, Lao, Myanmar and Khmer, which spell words with letters and put no spaces between them.
pub const UNSPACED_LETTERS: Script =
    Script(&['\u{0E00}'..='\u{0EFF}', '\u{1000}'..='\u{109F}', '\u{1780}'..='\u{17FF}']);
/// Hangul and the phonetic signs of East Asia, which are written with no space after a name or an address.
pub const ATTACHED_LETTERS: Script = Script(&['\u{3100}'..='\u{33FF}', '\u{AC00}'..='\u{D7AF}']);

impl Script {
    pub fn contains(&self, letter: char) -> bool {
        self.0.iter().any(|block| block.contains(&letter))
    }

    /// The blocks as they stand between the brackets of a regular expression.
    pub fn character_class(&self) -> String {
        self.0.iter().flat_map(|block| [*block.start(), '-', *block.end()]).collect()
    }
}

/// Ideographs and kana. These scripts put no spaces between words, so each character is one.
pub(crate) fn stands_alone(letter: char) -> bool {
    !letter.is_ascii() && (COMMON_IDEOGRAPHS.contains(letter) || RARE_IDEOGRAPHS.contains(letter))
}

/// The byte range of each word.
pub(crate) fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut letters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = letters.find(|(_, letter)| letter.is_alphanumeric())?;
        if !stands_alone(first) {
            while letters.next_if(|&(_, next)| next.is_alphanumeric() && !stands_alone(next)).is_some() {}
        }
        Some(start..letters.peek().map_or(text.len(), |&(end, _)| end))
    })
}

/// The start and end of each word, in code points.
pub fn split_words(text: &str) -> Vec<(usize, usize)> {
    let (mut position, mut offset) = (0, 0);
    let mut advance = |to: usize| {
        offset += text[position..to].chars().count();
        position = to;
        offset
    };
    words(text).map(|word| (advance(word.start), advance(word.end))).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn splits_at_everything_but_letters_and_digits() {
        let table: [(&str, &[(usize, usize)]); 4] = [
            (" -- ", &[]),
            ("it's 4b_c", &[(0, 2), (3, 4), (5, 7), (8, 9)]),
            ("😀 café", &[(2, 6)]),
            ("ab中のcd。한글", &[(0, 2), (2, 3), (3, 4), (4, 6), (7, 9)]),
        ];
        for (text, expected) in table {
            assert_eq!(super::split_words(text), expected, "{text}");
        }
    }
}
