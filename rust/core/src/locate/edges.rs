//! Whether a place in a text is clear of the words and numbers around it.

use std::ops::Range;

use super::atoms;
use super::joins::CONTEXT_LETTERS;

/// White space or punctuation that runs on for more bytes than this parts any two words.
const WIDEST_CONTEXT: usize = 1 << 20;

/// The range, with enough of the text on each side to read its atoms rightly.
pub fn with_context(text: &str, range: Range<usize>) -> Range<usize> {
    let before = context_bytes(text[..range.start].chars().rev());
    range.start - before..range.end + context_bytes(text[range.end..].chars())
}

fn context_bytes(characters: impl Iterator<Item = char>) -> usize {
    let (mut bytes, mut letters) = (0, 0);
    for character in characters {
        bytes += character.len_utf8();
        letters += usize::from(character.is_alphanumeric());
        if letters > CONTEXT_LETTERS || bytes > WIDEST_CONTEXT {
            break;
        }
    }
    bytes
}

/// The commonest reason for a place to be no edge, which can be seen without reading atoms.
pub fn is_plainly_inside_word(text: &str, at: usize) -> bool {
    let pair = at.checked_sub(1).and_then(|before| text.as_bytes().get(before..=at));
    pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_alphanumeric))
}

/// Whether a match may begin or end at the byte `at`. `context` is that place `with_context`.
pub fn is_edge(text: &str, at: usize, context: Range<usize>) -> bool {
    let atoms = atoms::read(text, context);
    atoms.iter().find(|atom| atom.end > at).is_none_or(|next| next.start >= at && next.is_edge)
}
