//! Cuts a text into passages that are short enough to be quoted whole.

use std::ops::Range;

const MAX_CHARACTERS: usize = 500;

/// As Python's `str.isspace`.
fn is_space(letter: char) -> bool {
    letter.is_whitespace() || ('\x1c'..='\x1f').contains(&letter)
}

/// One passage, with no space at either end.
pub struct Passage {
    pub bytes: Range<usize>,
    pub characters: Range<usize>,
}

pub fn passages(text: &str) -> impl Iterator<Item = Passage> {
    let (mut end, mut counted_bytes, mut counted) = (0, 0, 0);
    let mut characters_before = move |offset: usize| {
        counted += text[counted_bytes..offset].chars().count();
        counted_bytes = offset;
        counted
    };
    std::iter::from_fn(move || {
        let start = end + text[end..].find(|letter| !is_space(letter))?;
        let mut rest = text[start..].chars();
        end = match rest.nth(MAX_CHARACTERS) {
            Some(next) => best_cut(&text[..text.len() - rest.as_str().len() - next.len_utf8()], start),
            None => text.len(),
        };
        let last = start + text[start..end].trim_end_matches(is_space).len();
        Some(Passage { bytes: start..last, characters: characters_before(start)..characters_before(last) })
    })
}

/// After the last paragraph since `start`. Failing that a row, a sentence, a line or a word.
fn best_cut(text: &str, start: usize) -> usize {
    let window = &text[start..];
    let line_ends = || window.rmatch_indices('\n').map(|(at, _)| at);
    let paragraph = || line_ends().find(|&at| window[..at].trim_end_matches([' ', '\t']).ends_with('\n'));
    let row = || {
        let tab = window[..line_ends().next()?].rfind('\t')?;
        Some(tab + window[tab..].find('\n')?)
    };
    let spaces = || window.rmatch_indices(is_space).map(|(at, _)| at);
    let sentence = || spaces().find(|&at| ends_a_sentence(&text[..start + at], start));
    let last = paragraph().or_else(row).or_else(sentence).or_else(|| line_ends().next());
    last.or_else(|| spaces().next()).map_or(text.len(), |at| start + at)
}

/// The point after an initial ends none.
fn ends_a_sentence(text: &str, start: usize) -> bool {
    text.strip_suffix(['.', '!', '?', '。']).is_some_and(|before| {
        let letters = before.chars().rev().take(2).filter(|&letter| letter != '.' && !is_space(letter));
        before.len() > start && letters.count() == 2
    })
}
