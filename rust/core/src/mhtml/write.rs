//! Writes MHTML the way Chromium saves a page, as a pure function of the content.

use encoding_rs::Encoding;

use super::transfer::{encode_quoted_printable, escape};

pub struct Frame<'a> {
    pub url: &'a str,
    /// Holds its own meta charset, because the part's header names none.
    pub html: &'a str,
    pub charset: &'a str,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("a page needs at least one frame")]
    NoFrames,
    #[error("unknown charset label {0:?}")]
    UnknownCharset(String),
    #[error("charset {0:?} can be read but not written")]
    ReadOnlyCharset(String),
    #[error("the URL {0:?} has a control character")]
    BadUrl(String),
}

/// The main frame comes first. A character that a frame's charset lacks becomes a numeric reference.
pub fn write_mhtml(frames: &[Frame]) -> Result<Vec<u8>, WriteError> {
    let main = frames.first().ok_or(WriteError::NoFrames)?;
    let mut hasher = blake3::Hasher::new();
    for text in frames.iter().flat_map(|frame| [frame.url, frame.charset, frame.html]) {
        hasher.update(&(text.len() as u64).to_le_bytes()).update(text.as_bytes());
    }
    let mut noise = hasher.finalize_xof();
    let mut draws = [0; 64];
    noise.fill(&mut draws);
    let boundary = boundary(&draws[..42]);

    let mut out = Vec::with_capacity(frames.iter().map(|frame| frame.html.len() * 9 / 8 + 800).sum());
    let head = format!(
        "From: <Saved by Blink>\r\nSnapshot-Content-Location: {}\r\nSubject: {}\r\nDate: {}\r\n\
         MIME-Version: 1.0\r\nContent-Type: multipart/related;\r\n\ttype=\"text/html\";\r\n\
         \tboundary=\"{boundary}\"\r\n\r\n",
        main.url,
        subject(main.html),
        date([draws[42], draws[43], draws[44], draws[45]]),
    );
    out.extend_from_slice(head.as_bytes());
    for frame in frames {
        if frame.url.contains(char::is_control) {
            return Err(WriteError::BadUrl(frame.url.into()));
        }
        let mut id = [0; 16];
        noise.fill(&mut id);
        let mut head = format!(
            "\r\n--{boundary}\r\nContent-Type: text/html\r\nContent-ID: <frame-{}@mhtml.blink>\r\n\
             Content-Transfer-Encoding: quoted-printable\r\n",
            hex::encode_upper(id),
        );
        // An inline frame has no address.
        if !frame.url.is_empty() {
            head.extend(["Content-Location: ", frame.url, "\r\n"]);
        }
        head.push_str("\r\n");
        out.extend_from_slice(head.as_bytes());
        encode_quoted_printable(&encoding(frame.charset)?.encode(frame.html).0, &mut out);
    }
    out.extend_from_slice(format!("\r\n--{boundary}--\r\n").as_bytes());
    Ok(out)
}

fn encoding(label: &str) -> Result<&'static Encoding, WriteError> {
    match Encoding::for_label(label.as_bytes()) {
        Some(encoding) if encoding.output_encoding() == encoding => Ok(encoding),
        Some(_) => Err(WriteError::ReadOnlyCharset(label.into())),
        None => Err(WriteError::UnknownCharset(label.into())),
    }
}

fn boundary(draws: &[u8]) -> String {
    const LETTERS: &[u8] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let letters = draws.iter().map(|&draw| char::from(LETTERS[usize::from(draw) % LETTERS.len()]));
    format!("----MultipartBoundary--{}----", letters.collect::<String>())
}

/// A moment in March 2025, which began on a Saturday.
fn date([day, hour, minute, second]: [u8; 4]) -> String {
    let day = day % 31;
    let weekday = ["Sat", "Sun", "Mon", "Tue", "Wed", "Thu", "Fri"][usize::from(day % 7)];
    format!("{weekday}, {} Mar 2025 {:02}:{:02}:{:02} GMT", day + 1, hour % 24, minute % 60, second % 60)
}

/// The title, as RFC 2047 encoded words unless it is plain ASCII.
fn subject(html: &str) -> String {
    let title = html.split_once("<title>").and_then(|(_, rest)| rest.split_once("</title>"));
    let title = crate::extract::fold(title.map_or("", |(title, _)| title));
    if title.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return title;
    }
    let mut words = vec![String::new()];
    for letter in title.chars() {
        let Some(word) = words.last_mut() else { break };
        if letter.is_ascii_alphanumeric() {
            word.push(letter);
        } else {
            word.extend(letter.encode_utf8(&mut [0; 4]).bytes().flat_map(escape).map(char::from));
        }
        if word.len() > 42 {
            words.push(String::new());
        }
    }
    words.retain(|word| !word.is_empty());
    format!("=?utf-8?Q?{}?=", words.join("?=\r\n =?utf-8?Q?"))
}
