//! Finds the HTML parts in a MIME tree without decoding anything.

use memchr::memmem::Finder;

use super::headers::{self, Headers};
use super::{HtmlPart, MAX_FILE_BYTES, MAX_HEADER_BYTES, MAX_NESTING, MAX_PARTS, MhtmlError};

/// The longest needle that `memchr` searches for with vectors alone.
const SHORT_NEEDLE: usize = 32;

/// The `text/html` parts of a file, in file order.
pub fn html_parts(data: &[u8]) -> Result<Vec<HtmlPart<'_>>, MhtmlError> {
    if data.len() > MAX_FILE_BYTES {
        return Err(MhtmlError::FileTooLarge);
    }
    let data = data.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(data).trim_ascii_start();
    headers::name_end(&data[..data.len().min(MAX_HEADER_BYTES)]).ok_or(MhtmlError::NotMime)?;
    let (headers, body) = Headers::read(data)?;
    if !headers.declares_mime() {
        return Err(MhtmlError::NotMime);
    }
    let mut walk = Walk::default();
    walk.entity(headers, body, 0)?;
    Ok(walk.html)
}

#[derive(Default)]
struct Walk<'a> {
    html: Vec<HtmlPart<'a>>,
    parts: usize,
}

impl<'a> Walk<'a> {
    fn entity(&mut self, headers: Headers<'a>, body: &'a [u8], depth: usize) -> Result<(), MhtmlError> {
        if headers.is_html() {
            self.html.push(HtmlPart { headers, body });
        } else if headers.is_multipart() {
            if depth == MAX_NESTING {
                return Err(MhtmlError::TooDeep);
            }
            let boundary = headers.parameter("boundary").filter(|boundary| !boundary.is_empty());
            self.multipart(&boundary.ok_or(MhtmlError::NoBoundary)?, body, depth + 1)?;
        }
        Ok(())
    }

    fn multipart(&mut self, boundary: &[u8], body: &'a [u8], depth: usize) -> Result<(), MhtmlError> {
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
            let (headers, content) = Headers::read(&body[previous.end..end])?;
            self.entity(headers, content, depth)?;
            let Some(next) = next else { break };
            previous = next;
        }
        Ok(())
    }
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
