//! Drives html5gum, keeping only what extraction needs and where in the source it lies.

use std::convert::Infallible;
use std::ops::Range;

use html5gum::{Emitter, Error, State, Tokenizer};

pub(super) enum Token<'a> {
    Start(&'a Tag),
    End(&'a [u8]),
    /// `text` has its character references decoded and its line ends made `\n`.
    Text {
        text: &'a str,
        source: Range<usize>,
    },
}

const KEPT_ATTRIBUTES: [&str; 3] = ["href", "src", "alt"];

#[derive(Default)]
pub(super) struct Tag {
    pub name: Vec<u8>,
    pub self_closing: bool,
    is_end: bool,
    /// For each of `KEPT_ATTRIBUTES`: where its name ends, and its decoded value.
    kept: [Option<(usize, String)>; 3],
}

impl Tag {
    /// The source range and the decoded text of an attribute's value.
    pub fn attribute(&self, name: &str, html: &str) -> Option<(Range<usize>, &str)> {
        let slot = KEPT_ATTRIBUTES.iter().position(|kept| *kept == name)?;
        let (name_end, value) = self.kept[slot].as_ref()?;
        let rest = html.get(*name_end..)?.trim_ascii_start().strip_prefix('=')?.trim_ascii_start();
        let start = html.len() - rest.len();
        let range = match rest.chars().next()? {
            quote @ ('"' | '\'') => start + 1..start + 1 + rest[1..].find(quote)?,
            _ => start..start + rest.find(|next: char| next.is_ascii_whitespace() || next == '>')?,
        };
        Some((range, value))
    }
}

pub(super) fn tokenize(html: &str, visit: impl FnMut(Token)) {
    let Ok(()) = Tokenizer::new_with_emitter(html, Driver { visit, at: Progress::default() }).finish();
}

struct Driver<F> {
    visit: F,
    at: Progress,
}

#[derive(Default)]
struct Progress {
    position: usize,
    markup_start: usize,
    markup_end: usize,
    text: Vec<u8>,
    tag: Tag,
    last_start_tag: Vec<u8>,
    attribute_start: usize,
    attribute_name: Vec<u8>,
    attribute_value: Vec<u8>,
}

impl<F: FnMut(Token)> Driver<F> {
    /// Text is whatever lies between two pieces of markup, so it is passed on when the second ends.
    fn end_markup(&mut self) {
        let at = &mut self.at;
        if !at.text.is_empty() {
            let source = at.markup_end..at.markup_start;
            (self.visit)(Token::Text { text: &String::from_utf8_lossy(&at.text), source });
            at.text.clear();
        }
        at.markup_end = at.position;
    }

    fn end_attribute(&mut self) {
        let at = &mut self.at;
        if let Some(slot) = KEPT_ATTRIBUTES.iter().position(|kept| kept.as_bytes() == at.attribute_name) {
            let name_end = at.attribute_start + at.attribute_name.len();
            at.tag.kept[slot]
                .get_or_insert_with(|| (name_end, String::from_utf8_lossy(&at.attribute_value).into()));
        }
        at.attribute_name.clear();
        at.attribute_value.clear();
    }

    fn begin_tag(&mut self, is_end: bool) {
        let tag = &mut self.at.tag;
        tag.name.clear();
        (tag.is_end, tag.self_closing, tag.kept) = (is_end, false, Default::default());
    }
}

impl<F: FnMut(Token)> Emitter for Driver<F> {
    type Token = Infallible;

    fn move_position(&mut self, offset: isize) {
        self.at.position = self.at.position.saturating_add_signed(offset);
    }

    fn start_open_tag(&mut self) {
        self.at.markup_start = self.at.position.saturating_sub(1);
    }

    fn emit_string(&mut self, text: &[u8]) {
        self.at.text.extend_from_slice(text);
    }

    fn init_start_tag(&mut self) {
        self.begin_tag(false);
    }

    fn init_end_tag(&mut self) {
        self.begin_tag(true);
    }

    fn push_tag_name(&mut self, name: &[u8]) {
        self.at.tag.name.extend_from_slice(name);
    }

    fn set_self_closing(&mut self) {
        self.at.tag.self_closing = true;
    }

    fn init_attribute(&mut self) {
        self.end_attribute();
        self.at.attribute_start = self.at.position.saturating_sub(1);
    }

    fn push_attribute_name(&mut self, name: &[u8]) {
        self.at.attribute_name.extend_from_slice(name);
    }

    fn push_attribute_value(&mut self, value: &[u8]) {
        self.at.attribute_value.extend_from_slice(value);
    }

    fn emit_current_tag(&mut self) -> Option<State> {
        self.end_attribute();
        self.end_markup();
        let tag = &self.at.tag;
        if tag.is_end {
            (self.visit)(Token::End(&tag.name));
            return None;
        }
        (self.visit)(Token::Start(tag));
        self.at.last_start_tag.clone_from(&tag.name);
        match tag.name.as_slice() {
            // Inline SVG has `<title/>` and `<style/>`, which must not swallow the rest of the page.
            _ if tag.self_closing => None,
            b"noframes" => Some(State::RawText),
            name => html5gum::naive_next_state(name),
        }
    }

    fn current_is_appropriate_end_tag_token(&mut self) -> bool {
        self.at.tag.is_end && self.at.tag.name == self.at.last_start_tag
    }

    fn emit_current_comment(&mut self) {
        self.end_markup();
    }

    fn emit_current_doctype(&mut self) {
        self.end_markup();
    }

    fn emit_eof(&mut self) {
        self.at.markup_start = self.at.position;
        self.end_markup();
    }

    fn should_emit_errors(&mut self) -> bool {
        false
    }

    fn pop_token(&mut self) -> Option<Infallible> {
        None
    }

    fn emit_error(&mut self, _: Error) {}
    fn set_last_start_tag(&mut self, _: Option<&[u8]>) {}
    fn init_comment(&mut self) {}
    fn push_comment(&mut self, _: &[u8]) {}
    fn init_doctype(&mut self) {}
    fn push_doctype_name(&mut self, _: &[u8]) {}
    fn set_force_quirks(&mut self) {}
    fn set_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn set_doctype_system_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_public_identifier(&mut self, _: &[u8]) {}
    fn push_doctype_system_identifier(&mut self, _: &[u8]) {}
}
