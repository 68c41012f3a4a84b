//! Chooses a part's character encoding and applies it.

use std::borrow::Cow;

use encoding_rs::{Encoding, REPLACEMENT, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252, X_USER_DEFINED};
use memchr::{memchr, memmem};

use super::{Decoded, PartProblem};

/// Decodes by the first of: a BOM, the header's charset, the first meta charset, UTF-8.
pub(super) fn decode<'a>(data: &'a [u8], declared: Option<&[u8]>) -> Result<Decoded<'a>, PartProblem> {
    let (encoding, bom) = match (Encoding::for_bom(data), declared.and_then(Encoding::for_label)) {
        (Some(found), _) => found,
        (None, Some(encoding)) => (encoding, 0),
        // Chromium rewrites line ends inside UTF-16 as if it were ASCII, so guessing cannot help.
        _ if matches!(*data, [b'<', 0, _, 0, ..] | [0, b'<', 0, ..]) => {
            return Err(PartProblem::UndeclaredUtf16);
        }
        _ => (meta_charset(data).unwrap_or(UTF_8), 0),
    };
    if encoding == REPLACEMENT {
        return Err(PartProblem::RefusedCharset);
    }
    let data = &data[bom..];
    let valid = (encoding == UTF_8).then(|| simdutf8::basic::from_utf8(data).ok()).flatten();
    let text = valid.map_or_else(|| encoding.decode_without_bom_handling(data).0, Cow::Borrowed);
    Ok(Decoded { text, encoding })
}

/// Decodes plain text by a BOM, or else by the label. None if a browser would not decode that label.
pub fn decode_text<'a>(data: &'a [u8], label: &[u8]) -> Option<Cow<'a, str>> {
    Encoding::for_label_no_replacement(label)?;
    decode(data, Some(label)).ok().map(|decoded| decoded.text)
}

/// Like a browser's prescan, but over the whole part: saved pages can have a long head.
fn meta_charset(html: &[u8]) -> Option<&'static Encoding> {
    let mut rest = html;
    loop {
        rest = &rest[memchr(b'<', rest)? + 1..];
        if rest.starts_with(b"!--") {
            rest = &rest[memmem::find(rest, b"-->")?..];
        } else if let Some((name, [after, ..])) = rest.split_at_checked(4)
            && name.eq_ignore_ascii_case(b"meta")
            && (after.is_ascii_whitespace() || *after == b'/')
        {
            rest = &rest[4..];
            match meta_label(&mut rest).and_then(Encoding::for_label) {
                // The tag was readable as ASCII, so the HTML standard overrules these labels.
                Some(encoding) if encoding == UTF_16LE || encoding == UTF_16BE => return Some(UTF_8),
                Some(encoding) if encoding == X_USER_DEFINED => return Some(WINDOWS_1252),
                Some(encoding) => return Some(encoding),
                None => {}
            }
        }
    }
}

/// Consumes a meta tag's attributes and returns the label that they declare.
fn meta_label<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (mut charset, mut content, mut is_content_type) = (None, None, false);
    loop {
        take_while(rest, |byte| byte.is_ascii_whitespace() || byte == b'/');
        if matches!(rest.first(), None | Some(b'>')) {
            return charset.or_else(|| content.filter(|_| is_content_type).and_then(content_label));
        }
        let name = take_while(rest, |byte| !byte.is_ascii_whitespace() && !b"=/>".contains(&byte));
        let value = assigned_value(rest, b'>').unwrap_or_default();
        if name.eq_ignore_ascii_case(b"charset") {
            charset.get_or_insert(value);
        } else if name.eq_ignore_ascii_case(b"content") {
            content.get_or_insert(value);
        } else if name.eq_ignore_ascii_case(b"http-equiv") {
            is_content_type = value.eq_ignore_ascii_case(b"content-type");
        }
    }
}

fn content_label(content: &[u8]) -> Option<&[u8]> {
    let at = content.windows(7).position(|word| word.eq_ignore_ascii_case(b"charset"))?;
    assigned_value(&mut &content[at + 7..], b';')
}

/// Consumes `= value`. An unquoted value ends at white space or `stop`.
fn assigned_value<'a>(rest: &mut &'a [u8], stop: u8) -> Option<&'a [u8]> {
    *rest = rest.trim_ascii_start();
    *rest = rest.strip_prefix(b"=")?.trim_ascii_start();
    let Some((&quote @ (b'"' | b'\''), quoted)) = rest.split_first() else {
        return Some(take_while(rest, |byte| !byte.is_ascii_whitespace() && byte != stop));
    };
    *rest = quoted;
    let value = take_while(rest, |byte| byte != quote);
    *rest = rest.get(1..).unwrap_or_default();
    Some(value)
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let (taken, after) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    *rest = after;
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_the_first_declaration() {
        let table = [
            ("\u{feff}<meta charset=gbk>", Some("big5"), "UTF-8"),
            ("<meta charset=gbk>", Some("big5"), "Big5"),
            ("<meta charset=gbk><meta charset=big5>", Some("nonsense"), "GBK"),
            ("<META CONTENT='text/html; Charset = latin1' http-equiv=content-type>", None, "windows-1252"),
            ("<!-- <meta charset=gbk> --><meta charset=nonsense><meta/charset=\"big5\">", None, "Big5"),
            ("<meta name=about content='charset=gbk'><metal charset=gbk>", None, "UTF-8"),
            ("<meta charset=utf-16>", None, "UTF-8"),
            ("<meta = == charset='", None, "UTF-8"),
        ];
        for (html, declared, expected) in table {
            let decoded = decode(html.as_bytes(), declared.map(str::as_bytes)).unwrap();
            assert_eq!(decoded.encoding.name(), expected, "{html}");
            assert_eq!(decoded.text, html.trim_start_matches('\u{feff}'));
        }
    }
}
