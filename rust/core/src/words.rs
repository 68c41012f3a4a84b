//! What counts as a word.

use std::ops::Range;

/// Ideographs and kana. These scripts put no spaces between words, so each character is one.
fn stands_alone(letter: char) -> bool {
    matches!(letter,
        '\u{3005}'..='\u{3007}' | '\u{3040}'..='\u{30FF}' | '\u{31F0}'..='\u{31FF}'
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{FF66}'..='\u{FF9F}'
        | '\u{1AFF0}'..='\u{1B16F}' | '\u{20000}'..='\u{3FFFF}')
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
