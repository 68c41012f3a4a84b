//! What one character is, once its case, its Unicode form and its style of dash or quotation mark are set aside.

use unicode_normalization::char::{decompose_canonical, decompose_compatible, is_combining_mark};

use crate::words::{UNSPACED_LETTERS, stands_alone};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A letter of a script that puts spaces between words.
    Letter,
    /// A letter of a script that does not.
    Unspaced,
    Digit,
    /// An accent or vowel sign, which belongs to the character before it.
    Mark,
    Dash,
    Quotation,
    /// `*`, `_` or a backtick, which may be Markdown.
    Emphasis,
    Space,
    LineEnd,
    Other,
}

impl Kind {
    pub fn is_alphanumeric(self) -> bool {
        matches!(self, Self::Letter | Self::Unspaced | Self::Digit)
    }
}

/// What folding hides, but which matters beside some neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    Capital,
    /// The Turkish `ı`, which shares its capital with `i`.
    Dotless,
    Superscript,
    Subscript,
    /// A double quotation mark, which after a digit may mean inches.
    Double,
    EnDash,
    EmDash,
    Minus,
    SoftHyphen,
    /// The character that PDFium puts in place of a hyphen and its line end.
    LineEndHyphen,
}

#[derive(Clone, Copy, Debug)]
pub struct Folded {
    pub value: char,
    pub kind: Kind,
    pub form: Form,
}

/// Calls `emit` for each thing that the character stands for: none if it is invisible, several for a ligature.
#[inline]
pub fn fold(character: char, mut emit: impl FnMut(Folded)) {
    if character.is_ascii() {
        fold_ascii(character).into_iter().for_each(emit);
    } else {
        fold_beyond_ascii(character, &mut emit);
    }
}

#[inline]
fn fold_ascii(character: char) -> Option<Folded> {
    let (value, kind, form) = match character {
        'a'..='z' => (character, Kind::Letter, Form::Plain),
        'A'..='Z' => (character.to_ascii_lowercase(), Kind::Letter, Form::Capital),
        '0'..='9' => (character, Kind::Digit, Form::Plain),
        ' ' | '\t' | '\x1C'..='\x1F' => (' ', Kind::Space, Form::Plain),
        '\n'..='\r' => (' ', Kind::LineEnd, Form::Plain),
        '-' => ('-', Kind::Dash, Form::Plain),
        '\x02' => ('-', Kind::Dash, Form::LineEndHyphen),
        '\'' => ('\'', Kind::Quotation, Form::Plain),
        '"' => ('\'', Kind::Quotation, Form::Double),
        '*' | '_' | '`' => (character, Kind::Emphasis, Form::Plain),
        _ if character.is_ascii_control() => return None,
        _ => (character, Kind::Other, Form::Plain),
    };
    Some(Folded { value, kind, form })
}

fn fold_beyond_ascii(character: char, emit: &mut dyn FnMut(Folded)) {
    match character {
        '⋯' => "...".chars().for_each(|dot| fold_part(dot, emit)),
        _ if is_invisible(character) => {}
        _ if let_stand(character) => decompose_canonical(character, |part| fold_part(part, emit)),
        _ => decompose_compatible(character, |part| fold_part(part, emit)),
    }
}

/// Whether the character's compatibility form would say something else: `½` is not `1⁄2` after a digit, `①` is
/// no digit of a longer number, and `™` does not lengthen the word before it.
fn let_stand(character: char) -> bool {
    matches!(
        character,
        'ª' | 'º' | '\u{02B0}'..='\u{02FF}' | '\u{1D2C}'..='\u{1DBF}' | '\u{2070}'..='\u{209F}'
            | '\u{2460}'..='\u{24FF}' | '\u{3200}'..='\u{33FF}' | '\u{1F100}'..='\u{1F2FF}'
            | '²' | '³' | '¹' | '¼'..='¾' | '\u{2150}'..='\u{215F}' | '↉'
            | '™' | '℠' | '℡' | '℻' | '₨' | '″' | '´' | '¨' | '¯' | '¸'
    )
}

fn is_invisible(character: char) -> bool {
    matches!(character,
        '\u{80}'..='\u{84}' | '\u{86}'..='\u{9F}' | '\u{34F}' | '\u{61C}' | '\u{640}' | '\u{180B}'..='\u{180F}'
        | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}'..='\u{206F}'
        | '\u{FE00}'..='\u{FE0F}' | '\u{FEFF}' | '\u{E0000}'..='\u{E0FFF}')
}

/// Folds a character that has no further decomposition.
fn fold_part(part: char, emit: &mut dyn FnMut(Folded)) {
    if part.is_ascii() {
        return fold_ascii(part).into_iter().for_each(emit);
    }
    let (value, kind, form) = match part {
        '\u{85}' | '\u{2028}' | '\u{2029}' => (' ', Kind::LineEnd, Form::Plain),
        '\u{AD}' => ('-', Kind::Dash, Form::SoftHyphen),
        '\u{FFFE}' => ('-', Kind::Dash, Form::LineEndHyphen),
        '\u{2010}' | '\u{58A}' | '\u{5BE}' | '\u{2043}' => ('-', Kind::Dash, Form::Plain),
        '\u{2012}' | '\u{2013}' => ('-', Kind::Dash, Form::EnDash),
        '\u{2014}' | '\u{2015}' | '\u{2E3A}' | '\u{2E3B}' => ('-', Kind::Dash, Form::EmDash),
        '\u{2212}' | '\u{2D7}' | '\u{2796}' => ('-', Kind::Dash, Form::Minus),
        '‘' | '’' | '‚' | '‛' | '‹' | '›' | '′' | 'ʼ' | '´' => {
            ('\'', Kind::Quotation, Form::Plain)
        }
        '“' | '”' | '„' | '‟' | '«' | '»' | '″' | '「'..='』' | '〝'..='〟' => {
            ('\'', Kind::Quotation, Form::Double)
        }
        '¹' => ('1', Kind::Digit, Form::Superscript),
        '²' => ('2', Kind::Digit, Form::Superscript),
        '³' => ('3', Kind::Digit, Form::Superscript),
        '⁰' | '⁴'..='⁹' => (last_digit(part), Kind::Digit, Form::Superscript),
        '₀'..='₉' => (last_digit(part), Kind::Digit, Form::Subscript),
        '⁺' | '⁻' => (part, Kind::Digit, Form::Superscript),
        'ı' => ('i', Kind::Letter, Form::Dotless),
        _ if part.is_whitespace() => (' ', Kind::Space, Form::Plain),
        _ if is_combining_mark(part) => (part, Kind::Mark, Form::Plain),
        _ if !part.is_alphanumeric() => (part, Kind::Other, Form::Plain),
        _ if stands_alone(part) => (part, Kind::Unspaced, Form::Plain),
        _ if part.is_numeric() => (part, Kind::Digit, Form::Plain),
        _ if UNSPACED_LETTERS.contains(part) => (part, Kind::Unspaced, Form::Plain),
        _ => return fold_case(part, emit),
    };
    emit(Folded { value, kind, form });
}

/// Raised and lowered digits have code points that end in their value.
fn last_digit(character: char) -> char {
    char::from(b'0' + (u32::from(character) % 16) as u8)
}

/// The way through the capital makes `ss` of `ß`, and `σ` of `ς`.
fn fold_case(letter: char, emit: &mut dyn FnMut(Folded)) {
    let form = if letter.is_uppercase() { Form::Capital } else { Form::Plain };
    for value in letter.to_lowercase().flat_map(char::to_uppercase).flat_map(char::to_lowercase) {
        emit(Folded { value, kind: Kind::Letter, form });
    }
}
