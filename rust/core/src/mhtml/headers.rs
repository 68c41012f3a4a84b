//! The header block of a MIME entity.

use std::borrow::Cow;

use memchr::memchr;

use super::{MAX_HEADER_BYTES, MhtmlError};

/// The raw values, still folded, of the headers that matter. Of two with one name the first counts.
#[derive(Default)]
pub(super) struct Headers<'a> {
    content_type: Option<&'a [u8]>,
    transfer_encoding: Option<&'a [u8]>,
    location: Option<&'a [u8]>,
    mime_version: Option<&'a [u8]>,
}

/// Whether to repair a kind of damage.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mend {
    No,
    Yes,
}

/// Where the colon is, if the line starts a header.
pub(super) fn name_end(line: &[u8]) -> Option<usize> {
    let end = line.iter().position(|&byte| !byte.is_ascii_graphic() || b":=\"<".contains(&byte))?;
    (end > 0 && line[end] == b':').then_some(end)
}

impl<'a> Headers<'a> {
    /// Splits an entity into its headers and its body.
    ///
    /// With `Mend::Yes`, the first boundary may stand in for the blank line after a multipart's headers.
    pub fn read(entity: &'a [u8], mend: Mend) -> Result<(Self, &'a [u8]), MhtmlError> {
        let window = &entity[..entity.len().min(MAX_HEADER_BYTES + 1)];
        let mut headers = Self::default();
        let (mut name, mut value) = (&window[..0], 0..0);
        let mut start = 0;
        while start < window.len() {
            let end = memchr(b'\n', &window[start..]).map_or(window.len(), |at| start + at + 1);
            if end > MAX_HEADER_BYTES {
                return Err(MhtmlError::HeaderTooLarge);
            }
            let line = &window[start..end];
            if matches!(line, b"\n" | b"\r\n") {
                start = end;
                break;
            }
            if mend == Mend::Yes && line.starts_with(b"--") {
                headers.keep(name, &window[value.clone()]);
                return if headers.is_multipart() {
                    Ok((headers, &entity[start..]))
                } else {
                    Err(MhtmlError::BrokenHeader)
                };
            }
            if let Some(colon) = name_end(line) {
                headers.keep(name, &window[value]);
                (name, value) = (&line[..colon], start + colon + 1..end);
            } else if matches!(line[0], b' ' | b'\t') || window[..start].trim_ascii_end().ends_with(b";") {
                // After a semicolon a parameter is due, so a line that lost its indent still belongs.
                value.end = end;
            } else {
                return Err(MhtmlError::BrokenHeader);
            }
            start = end;
        }
        headers.keep(name, &window[value]);
        Ok((headers, &entity[start..]))
    }

    fn keep(&mut self, name: &[u8], value: &'a [u8]) {
        let slots = [
            ("content-type", &mut self.content_type),
            ("content-transfer-encoding", &mut self.transfer_encoding),
            ("content-location", &mut self.location),
            ("mime-version", &mut self.mime_version),
        ];
        for (known, slot) in slots {
            if name.eq_ignore_ascii_case(known.as_bytes()) {
                slot.get_or_insert(value.trim_ascii());
            }
        }
    }

    pub fn declares_mime(&self) -> bool {
        self.content_type.is_some() || self.mime_version.is_some()
    }

    pub fn is_html(&self) -> bool {
        first_token(self.content_type).eq_ignore_ascii_case(b"text/html")
    }

    pub fn is_multipart(&self) -> bool {
        first_token(self.content_type).get(..10).is_some_and(|kind| kind.eq_ignore_ascii_case(b"multipart/"))
    }

    pub fn transfer_encoding(&self) -> &'a [u8] {
        first_token(self.transfer_encoding)
    }

    pub fn location(&self) -> Option<String> {
        // RFC 2557 folds a long URL anywhere, and the white space is no part of it.
        let location = String::from_utf8_lossy(self.location.filter(|value| !value.is_empty())?);
        Some(location.lines().map(str::trim_ascii).collect())
    }

    /// A Content-Type parameter. Browsers leave special characters unquoted, so only `;` ends one.
    pub fn parameter(&self, wanted: &str) -> Option<Cow<'a, [u8]>> {
        let mut rest = self.content_type?;
        loop {
            rest = &rest[memchr(b';', rest)? + 1..];
            let split = memchr::memchr2(b'=', b';', rest)?;
            if rest[split] == b';' {
                continue;
            }
            let name = rest[..split].trim_ascii();
            let (value, after) = parameter_value(rest[split + 1..].trim_ascii_start());
            if name.eq_ignore_ascii_case(wanted.as_bytes()) {
                return Some(value);
            }
            rest = after;
        }
    }
}

fn first_token(value: Option<&[u8]>) -> &[u8] {
    let mut tokens =
        value.unwrap_or_default().split(|&byte| b";(".contains(&byte) || byte.is_ascii_whitespace());
    tokens.next().unwrap_or_default()
}

/// The value at the start of `text`, and what follows it.
fn parameter_value(text: &[u8]) -> (Cow<'_, [u8]>, &[u8]) {
    let Some(quoted) = text.strip_prefix(b"\"") else {
        let (value, rest) = text.split_at(memchr(b';', text).unwrap_or(text.len()));
        return (value.trim_ascii().into(), rest);
    };
    if let Some(end) = memchr::memchr3(b'"', b'\\', b'\n', quoted)
        && quoted[end] == b'"'
        && memchr(b'\r', &quoted[..end]).is_none()
    {
        return (quoted[..end].into(), &quoted[end + 1..]);
    }
    let mut value = Vec::with_capacity(quoted.len().min(80));
    let mut rest = quoted.iter();
    while let Some(&byte) = rest.next() {
        match byte {
            b'"' => break,
            b'\\' => value.extend(rest.next()),
            b'\r' | b'\n' => {}
            _ => value.push(byte),
        }
    }
    (value.into(), rest.as_slice())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_boundary_parameter() {
        let table = [
            ("a/b; boundary=x", Some("x")),
            ("a/b;\r\n\tBOUNDARY = \"x;y\"; z=1", Some("x;y")),
            ("a/b;\r\nboundary=\"x:y\"", Some("x:y")),
            ("a/b; start=<p@1:2>; flag; boundary=--=_x ", Some("--=_x")),
            ("a/b; type=\"; boundary=no\"; boundary=\"q\\\"r\"", Some("q\"r")),
            ("a/b; notboundary=x", None),
        ];
        for (value, expected) in table {
            let entity = format!("Content-Type: {value}\r\n\r\nbody");
            let (headers, body) = Headers::read(entity.as_bytes(), Mend::No).unwrap();
            assert_eq!(headers.parameter("boundary").as_deref(), expected.map(str::as_bytes), "{value}");
            assert_eq!(body, b"body");
        }
    }
}
