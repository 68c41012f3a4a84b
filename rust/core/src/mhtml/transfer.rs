//! Content-Transfer-Encoding.

use std::borrow::Cow;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::PartProblem;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A quoted-printable line's length, counting the `=` of a soft break.
const COLUMNS: usize = 76;

pub(super) fn decode<'a>(encoding: &[u8], body: &'a [u8]) -> Result<Cow<'a, [u8]>, PartProblem> {
    let is = |name: &str| encoding.eq_ignore_ascii_case(name.as_bytes());
    if is("quoted-printable") {
        Ok(decode_quoted_printable(body).into())
    } else if is("base64") {
        let mut packed = body.to_vec();
        packed.retain(|byte| !byte.is_ascii_whitespace());
        BASE64.decode(packed).map(Cow::Owned).map_err(|_| PartProblem::DamagedBase64)
    } else if ["", "7bit", "8bit", "binary"].into_iter().any(is) {
        Ok(body.into())
    } else {
        Err(PartProblem::UnknownTransferEncoding)
    }
}

fn decode_quoted_printable(body: &[u8]) -> Vec<u8> {
    let mut out = Vec::with_capacity(body.len());
    let mut rest = body;
    loop {
        // Text that is not Latin is one escape after another, where a search would only cost time.
        if rest.first() != Some(&b'=') {
            let Some(at) = memchr::memchr(b'=', rest) else {
                out.extend_from_slice(rest);
                return out;
            };
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
        }
        rest = &rest[1..];
        if let [high, low, after @ ..] = rest
            && let (Some(high), Some(low)) = (hex_digit(*high), hex_digit(*low))
        {
            out.push(high << 4 | low);
            rest = after;
            continue;
        }
        let padding = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        match &rest[padding..] {
            [b'\r', b'\n', after @ ..] | [b'\n', after @ ..] | after @ [] => rest = after,
            // RFC 2045 advises keeping an `=` that starts no escape.
            _ => out.push(b'='),
        }
    }
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

pub(super) fn escape(byte: u8) -> [u8; 3] {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    [b'=', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]
}

/// Encodes as Chromium does: every line end becomes CRLF, and a soft break may split a character.
pub(super) fn encode_quoted_printable(data: &[u8], out: &mut Vec<u8>) {
    let mut rest = data;
    while let Some(at) = memchr::memchr2(b'\r', b'\n', rest) {
        encode_line(&rest[..at], out);
        out.extend_from_slice(b"\r\n");
        rest = &rest[at + if rest[at..].starts_with(b"\r\n") { 2 } else { 1 }..];
    }
    encode_line(rest, out);
}

fn encode_line(line: &[u8], out: &mut Vec<u8>) {
    let is_plain = |byte: &&u8| matches!(byte, b'\t' | b' '..=b'<' | b'>'..=b'~');
    // White space at the end of a line is escaped, or transport could strip it.
    let escaped_tail = usize::from(matches!(line.last(), Some(b' ' | b'\t')));
    let mut room = COLUMNS - 1;
    let mut rest = line;
    while let Some(&first) = rest.first() {
        let plain = rest[..room.min(rest.len() - escaped_tail)].iter().take_while(is_plain).count();
        if plain > 0 {
            out.extend_from_slice(&rest[..plain]);
            (room, rest) = (room - plain, &rest[plain..]);
        } else if room >= 3 {
            out.extend_from_slice(&escape(first));
            (room, rest) = (room - 3, &rest[1..]);
        } else {
            out.extend_from_slice(b"=\r\n");
            room = COLUMNS - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn undoes_each_encoding() {
        let table = [
            ("Quoted-Printable", "a=3Db=c3=A9", Ok("a=bé")),
            ("quoted-printable", "a=\r\nb=\nc= \t\r\nd=", Ok("abcd")),
            ("quoted-printable", "a \r\nb\n", Ok("a \r\nb\n")),
            ("quoted-printable", "=G1 = x ==41 =4", Ok("=G1 = x =A =4")),
            ("base64", "YW\r\nJjZA", Ok("abcd")),
            ("base64", "YW*j", Err(PartProblem::DamagedBase64)),
            ("", "a=3D", Ok("a=3D")),
            ("x-uuencode", "a", Err(PartProblem::UnknownTransferEncoding)),
        ];
        for (encoding, body, expected) in table {
            let decoded = decode(encoding.as_bytes(), body.as_bytes());
            assert_eq!(decoded, expected.map(|text| text.as_bytes().into()), "{body:?}");
        }
    }

    #[test]
    fn encodes_like_chromium() {
        let table = [
            ("a=b \nc\rd\r\n\t".to_owned(), "a=3Db=20\r\nc\r\nd\r\n=09".to_owned()),
            ("x".repeat(76), "x".repeat(75) + "=\r\nx"),
            ("x".repeat(71) + "é", "x".repeat(71) + "=C3=\r\n=A9"),
        ];
        for (text, expected) in table {
            let mut out = Vec::new();
            encode_quoted_printable(text.as_bytes(), &mut out);
            assert_eq!(String::from_utf8(out).unwrap(), expected);
        }
    }
}
