//! Rows for mail and news headers that a page shows as text.

use std::ops::Range;

use super::{Rows, fold, trimmed};

/// A run of `Name: value` lines is a header block only with one of these.
const TELLING: [&str; 6] = ["from", "reply-to", "sender", "message-id", "path", "received"];
const MAILBOX_LISTS: [&str; 6] = ["from", "to", "cc", "bcc", "reply-to", "sender"];
const MESSAGE_IDS: [&str; 3] = ["message-id", "in-reply-to", "references"];

struct Header<'a> {
    name: &'a str,
    value: Range<usize>,
}

impl Header<'_> {
    fn is_among(&self, names: &[&str]) -> bool {
        names.iter().any(|name| name.eq_ignore_ascii_case(self.name))
    }
}

/// Adds the rows. Returns, in order, the ranges that hold message ids, which only look like addresses.
pub(super) fn find(text: &str, rows: &mut Rows) -> Vec<Range<usize>> {
    let mut message_ids = Vec::new();
    let mut run: Vec<Header> = Vec::new();
    let mut end = 0;
    // The empty line at the end closes the last run.
    for line in text.split_inclusive('\n').chain([""]) {
        let start = end;
        end += line.len();
        if let Some(name) = header_name(line) {
            run.push(Header { name, value: start + name.len() + 1..end });
        } else if let Some(header) = run.last_mut().filter(|_| is_folded(line)) {
            header.value.end = end;
        } else {
            if run.len() >= 2 && run.iter().any(|header| header.is_among(&TELLING)) {
                add_block(text, &run, rows);
            }
            message_ids.extend(
                run.drain(..).filter(|header| header.is_among(&MESSAGE_IDS)).map(|header| header.value),
            );
        }
    }
    message_ids
}

fn header_name(line: &str) -> Option<&str> {
    let (name, rest) = line.split_at(line.find(|next: char| !next.is_ascii_alphanumeric() && next != '-')?);
    let starts_with_letter = name.starts_with(|first: char| first.is_ascii_alphabetic());
    (starts_with_letter && rest.starts_with(':') && !rest.starts_with("://")).then_some(name)
}

fn is_folded(line: &str) -> bool {
    line.starts_with([' ', '\t']) && !line.trim_start().is_empty()
}

fn add_block(text: &str, block: &[Header], rows: &mut Rows) {
    let unit = rows.new_unit();
    for header in block {
        let name = format!("header.{}", header.name.to_ascii_lowercase());
        let value = header.value.clone();
        let values = if header.is_among(&MAILBOX_LISTS) { mailboxes(text, value) } else { vec![value] };
        for value in values.into_iter().filter_map(|value| trimmed(text, value)) {
            rows.add(name.clone(), value.clone(), Some(fold(&text[value])), unit);
        }
    }
}

/// Splits at each comma or semicolon that is outside quotes, comments and angle brackets.
fn mailboxes(text: &str, list: Range<usize>) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = list.start;
    let mut closer = None;
    let mut rest = (list.start..).zip(text[list.clone()].bytes());
    while let Some((at, byte)) = rest.next() {
        match (closer, byte) {
            (Some(_), b'\\') => _ = rest.next(),
            (Some(due), _) if byte == due => closer = None,
            (None, b'"') => closer = Some(b'"'),
            (None, b'(') => closer = Some(b')'),
            (None, b'<') => closer = Some(b'>'),
            (None, b',' | b';') => {
                found.push(start..at);
                start = at + 1;
            }
            _ => {}
        }
    }
    found.push(start..list.end);
    found
}

#[cfg(test)]
mod tests {
    use crate::extract::show_rows;

    #[test]
    fn finds_header_blocks() {
        let table: [(&str, &[&str]); 6] = [
            ("From: a\nSubject: b\n\tc\n\nTo: d", &["0 header.from a", "0 header.subject b\n\tc => b c"]),
            (
                "Path: p,q\nCC: \"B, \\\"A\" &lt;a@x>,\n b@x (B, A),",
                &["0 header.path p,q", "0 header.cc \"B, \\\"A\" <a@x>", "0 header.cc b@x (B, A)"],
            ),
            (
                "From: a\nTo:\nprose\nSender: b\nX-1: c",
                &["0 header.from a", "1 header.sender b", "1 header.x-1 c"],
            ),
            ("From: a\n\nTo: b", &[]),
            ("Serves: 4\nTime: 1 hour", &[]),
            ("From: a\nhttps://b.example.com/", &[]),
        ];
        for (text, expected) in table {
            assert_eq!(show_rows(&format!("<pre>{text}"), "header."), expected, "{text:?}");
        }
    }
}
