//! Finds the HTML parts in a MIME tree without decoding anything.

use memchr::memmem::Finder;

use super::headers::{self, Headers, Mend};
use super::{HtmlPart, MAX_FILE_BYTES, MAX_HEADER_BYTES, MAX_NESTING, MAX_PARTS, MhtmlError};

/// The longest needle that `memchr` searches for with vectors alone.
const SHORT_NEEDLE: usize = 32;

/// The `text/html` parts of a file, in file order.
pub fn html_parts(data: &[u8]) -> Result<Vec<HtmlPart<'_>>, MhtmlError> {
    match find_parts(data, Mend::No) {
        // Stored spans cite parts by number, so headers are mended only in a file that has no parts otherwise.
        Ok(parts) if !parts.is_empty() => Ok(parts),
        unmended => find_parts(data, Mend::Yes).or(unmended),
    }
}

fn find_parts(data: &[u8], mend: Mend) -> Result<Vec<HtmlPart<'_>>, MhtmlError> {
    if data.len() > MAX_FILE_BYTES {
        return Err(MhtmlError::FileTooLarge);
    }
    let data = data.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(data).trim_ascii_start();
    headers::name_end(&data[..data.len().min(MAX_HEADER_BYTES)]).ok_or(MhtmlError::NotMime)?;
    let (headers, body) = Headers::read(data, mend)?;
    if !headers.declares_mime() {
        return Err(MhtmlError::NotMime);
    }
    let mut walk = Walk { html: Vec::new(), parts: 0, mend };
    walk.entity(headers, body, 0, 0)?;
    Ok(walk.html)
}

struct Walk<'a> {
    html: Vec<HtmlPart<'a>>,
    parts: usize,
    mend: Mend,
}

impl<'a> Walk<'a> {
    /// The last `stray` bytes of `body` are damaged closing boundaries.
    fn entity(
        &mut self,
        headers: Headers<'a>,
        body: &'a [u8],
        stray: usize,
        depth: usize,
    ) -> Result<(), MhtmlError> {
        if headers.is_html() {
            self.html.push(HtmlPart { headers, body, stray });
        } else if headers.is_multipart() {
            if depth == MAX_NESTING {
                return Err(MhtmlError::TooDeep);
            }
            let boundary = headers.parameter("boundary").filter(|boundary| !boundary.is_empty());
            self.multipart(&boundary.ok_or(MhtmlError::NoBoundary)?, body, stray, depth + 1)?;
        }
        Ok(())
    }

    fn multipart(
        &mut self,
        boundary: &[u8],
        body: &'a [u8],
        stray: usize,
        depth: usize,
    ) -> Result<(), MhtmlError> {
        let marker = [b"--", boundary].concat();
        // A short needle is much cheaper to prepare. Checking the rest only at the start of a line keeps
        // the search linear, provided that the marker is a single line.
        let short = if marker.contains(&b'\n') { marker.len() } else { marker.len().min(SHORT_NEEDLE) };
        let finder = Finder::new(&marker[..short]);
        let mut delimiters = finder.find_iter(body).filter_map(|at| Delimiter::at(body, at, &marker));
        let mut previous = delimiters.next().ok_or(MhtmlError::BoundaryUnused)?;
        while !previous.closes {
            let next = delimiters.next();
            // A file that was cut short has no closing delimiter, and browsers show what is there.
            let end = next.as_ref().map_or(body.len(), |next| next.start.max(previous.end));
            self.parts += 1;
            if self.parts > MAX_PARTS {
                return Err(MhtmlError::TooManyParts);
            }
            let (headers, content) = Headers::read(&body[previous.end..end], self.mend)?;
            let stray = if next.is_some() {
                0
            } else {
                let kept = &content[..content.len().saturating_sub(stray)];
                content.len() - without_damaged_closing(kept, boundary).len()
            };
            self.entity(headers, content, stray, depth)?;
            let Some(next) = next else { break };
            previous = next;
        }
        Ok(())
    }
}

/// `content` without its last line, if that is the boundary between the wrong numbers of hyphens.
fn without_damaged_closing<'a>(content: &'a [u8], boundary: &[u8]) -> &'a [u8] {
    let trimmed = content.trim_ascii_end();
    let (before, line) = trimmed.split_at(memchr::memrchr(b'\n', trimmed).map_or(0, |at| at + 1));
    let name = trim_hyphens(boundary);
    if name.is_empty() || !line.starts_with(b"-") || trim_hyphens(line) != name {
        return content;
    }
    before.strip_suffix(b"\r\n").or_else(|| before.strip_suffix(b"\n")).unwrap_or(before)
}

fn trim_hyphens(mut text: &[u8]) -> &[u8] {
    while let [b'-', rest @ ..] | [rest @ .., b'-'] = text {
        text = rest;
    }
    text
}

/// A boundary line, with the line ends before and after it.
struct Delimiter {
    start: usize,
    end: usize,
    closes: bool,
}

impl Delimiter {
    fn at(body: &[u8], at: usize, marker: &[u8]) -> Option<Self> {
        let start = match &body[..at] {
            [] => 0,
            [.., b'\r', b'\n'] => at - 2,
            [.., b'\n'] => at - 1,
            _ => return None,
        };
        let closes = body[at..].strip_prefix(marker)?.starts_with(b"--");
        let mut end = at + marker.len() + if closes { 2 } else { 0 };
        end += body[end..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r')).count();
        match body.get(end) {
            None => Some(Self { start, end, closes }),
            Some(b'\n') => Some(Self { start, end: end + 1, closes }),
            Some(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(file: &str) -> Result<Vec<String>, MhtmlError> {
        let file = file.replace("MULTI", "Content-Type: multipart/related; boundary=b\n\n");
        let file = file.replace("HTML", "Content-Type: text/html\n\n");
        Ok(html_parts(file.as_bytes())?.iter().map(|part| part.decode().unwrap().text.into()).collect())
    }

    #[test]
    fn splits_at_whole_boundary_lines() {
        let table: [(&str, &[&str]); 8] = [
            ("HTMLone\n", &["one\n"]),
            ("\u{feff}\r\n\nHTMLone", &["one"]),
            ("MULTI--b\nHTMLone\r\n--b \t\r\nHTMLtwo\n\n--b--\nHTMLepilogue", &["one", "two\n"]),
            ("MULTIpreamble\n--b\nHTMLx --b\n--bb\n--b--x\n--b--", &["x --b\n--bb\n--b--x"]),
            ("MULTI--b\n--b\nHTML--b\nHTMLcut sh", &["", "cut sh"]),
            ("MULTI--b\n\nno headers\n--b--", &[]),
            ("MULTI--b--", &[]),
            ("Content-Type: text/htmlx\n\none", &[]),
        ];
        for (file, expected) in table {
            assert_eq!(read(file).unwrap(), expected, "{file:?}");
        }
    }

    #[test]
    fn mends_a_missing_blank_line_and_a_damaged_closing_boundary() {
        let table: [(&str, &[&str]); 9] = [
            ("Content-Type: multipart/related; boundary=b\n--b\nHTMLone\n--b--", &["one"]),
            ("Content-Type: multipart/related; boundary=b;\r\n--b\nHTMLone\n--b--", &["one"]),
            ("Content-Type: multipart/related; boundary=b:c\nX: y\n--b:c\nHTMLone\n--b:c--", &["one"]),
            ("MULTI--b\nContent-Type: multipart/mixed; boundary=c\n--c\nHTMLone\n--c-\n--b-", &["one"]),
            ("MULTI--b\nHTMLone\r\n--b-\r\n\r\n", &["one"]),
            ("MULTI--b\nHTMLone\n-b--", &["one"]),
            ("MULTI--b\nHTMLone\n--b-\n--b--", &["one\n--b-"]),
            ("MULTI--b\nHTMLone\nb", &["one\nb"]),
            ("MULTI--b\nContent-Transfer-Encoding: base64\nHTMLb25l\n--b-", &["one"]),
        ];
        for (file, expected) in table {
            assert_eq!(read(file).unwrap(), expected, "{file:?}");
        }
    }

    #[test]
    fn compares_all_of_a_long_boundary() {
        let long = "-".repeat(SHORT_NEEDLE + 8);
        let file = format!(
            "Content-Type: multipart/related; boundary={long}b\n\n--{long}b\nHTML--{long}c\n--{long}b--"
        );
        assert_eq!(read(&file).unwrap(), [format!("--{long}c")]);
    }

    #[test]
    fn names_what_is_broken() {
        let table = [
            ("", MhtmlError::NotMime),
            ("<html>a: b</html>", MhtmlError::NotMime),
            ("Note: milk\n\neggs", MhtmlError::NotMime),
            ("Content-Type: multipart/related\n\n--b", MhtmlError::NoBoundary),
            ("MULTI--c\nHTMLone", MhtmlError::BoundaryUnused),
            ("MULTI--b\nContent-Type: text/html\n<p>no blank line", MhtmlError::BrokenHeader),
        ];
        for (file, expected) in table {
            assert_eq!(read(file), Err(expected), "{file:?}");
        }
    }
}
