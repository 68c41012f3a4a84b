//! Rows for mail addresses and URLs in running text.

use std::ops::Range;

use super::Rows;

/// Latin letters and digits. Scripts that put no space before an address must not run into it.
fn is_latin(letter: char) -> bool {
    (letter < '\u{250}' && letter.is_alphanumeric()) || matches!(letter, '\u{300}'..='\u{36F}')
}

/// `message_ids` are ordered ranges in which nothing is an address.
pub(super) fn find_addresses(text: &str, message_ids: &[Range<usize>], rows: &mut Rows) {
    // Neither half can hold an `@`, so each character is looked at from two of them at most.
    for at in memchr::memchr_iter(b'@', text.as_bytes()) {
        let next_id = message_ids.get(message_ids.partition_point(|id| id.end <= at));
        let (local, host) = (local_part(&text[..at]), host(&text[at + 1..]));
        if let Some(host) = host.filter(|_| !local.is_empty() && !next_id.is_some_and(|id| id.contains(&at)))
        {
            let unit = rows.new_unit();
            rows.add("text.address", at - local.len()..at + 1 + host.len(), None, unit);
        }
    }
}

fn local_part(before: &str) -> &str {
    let start = before.trim_end_matches(|letter| is_latin(letter) || "._%+-'".contains(letter)).len();
    let local = &before[start..];
    local.rsplit("..").next().unwrap_or(local).trim_start_matches(['.', '-', '\'', '+', '%'])
}

fn host(after: &str) -> Option<&str> {
    let end = after.find(|letter| !is_latin(letter) && letter != '.' && letter != '-');
    let host = after[..end.unwrap_or(after.len())].split("..").next()?.trim_end_matches(['.', '-']);
    let (name, top) = host.rsplit_once('.')?;
    // Two hyphens after an address are a dash, except in an internationalised name.
    let top = if top.starts_with("xn--") { top } else { top.split("--").next()? };
    let is_host = name.starts_with(is_latin) && top.len() >= 2 && top.starts_with(char::is_alphabetic);
    is_host.then(|| &host[..name.len() + 1 + top.len()])
}

pub(super) fn find_urls(text: &str, rows: &mut Rows) {
    let mut scanned = 0;
    for at in memchr::memmem::find_iter(text.as_bytes(), b"://").filter(|&at| at >= 4) {
        let ends_here = |scheme: &&str| {
            let before = at.checked_sub(scheme.len()).and_then(|start| text.get(start..at));
            before.is_some_and(|before| before.eq_ignore_ascii_case(scheme))
        };
        let Some(scheme) = ["https", "http"].into_iter().find(ends_here).filter(|_| at >= scanned) else {
            continue;
        };
        let rest = &text[at + 3..];
        let rest = &rest[..url_length(rest)];
        scanned = at + 3 + rest.len();
        let rest = rest.trim_end_matches(['.', ',', ';', ':', '!', '?', '\'', '*']);
        if !rest.is_empty() {
            let unit = rows.new_unit();
            rows.add("text.url", at - scheme.len()..at + 3 + rest.len(), None, unit);
        }
    }
}

/// A URL ends at the first character that it cannot hold, or at a bracket that it did not open.
fn url_length(rest: &str) -> usize {
    let mut open = 0_usize;
    let ends = |letter: char| match letter {
        '(' | '[' => {
            open += 1;
            false
        }
        ')' | ']' => open.checked_sub(1).map(|fewer| open = fewer).is_none(),
        '<' | '>' | '"' | '`' => true,
        // Greek, Cyrillic and the like end with a space, as Latin does.
        _ => {
            !(letter.is_ascii_graphic()
                || is_latin(letter)
                || (letter < '\u{E00}' && letter.is_alphanumeric()))
        }
    };
    rest.find(ends).unwrap_or(rest.len())
}

#[cfg(test)]
mod tests {
    use crate::extract::extract_html;

    #[test]
    fn finds_addresses_and_urls() {
        let table: [(&str, &[&str]); 9] = [
            ("Ask (a.b+c@x.example.com).", &["a.b+c@x.example.com"]),
            ("連絡はa@example.comまで、'o'n@example.net'", &["a@example.com", "o'n@example.net"]),
            ("so...renée@example.org--yes a@example.com...b", &["renée@example.org", "a@example.com"]),
            ("@example.com a@b 3@4.50 a@.com", &[]),
            ("References: 1@example.com\n 2@example.com\nTo: a@example.com", &["a@example.com"]),
            ("(see HTTP://example.com/a_(b)), then", &["HTTP://example.com/a_(b)"]),
            ("見てhttps://example.com/#/a。次", &["https://example.com/#/a"]),
            (
                "https://example.com/@a.bc?u=http://example.net.",
                &["https://example.com/@a.bc?u=http://example.net"],
            ),
            ("https:// and ://example.com", &[]),
        ];
        for (text, expected) in table {
            let fields = extract_html(&format!("<pre>{text}")).fields;
            assert_eq!(fields.iter().map(|field| &field.value).collect::<Vec<_>>(), expected, "{text:?}");
        }
    }
}
