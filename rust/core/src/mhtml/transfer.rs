//! Content-Transfer-Encoding.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::{PartProblem, quoted_printable};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A quoted-printable line's length, counting the `=` of a soft break.
const COLUMNS: usize = 76;

/// The decoded bytes are put in `buffer`, unless they are the body itself.
pub(super) fn decode<'a>(
    encoding: &[u8],
    body: &'a [u8],
    buffer: &'a mut Vec<u8>,
) -> Result<&'a [u8], PartProblem> {
    let is = |name: &str| encoding.eq_ignore_ascii_case(name.as_bytes());
    if is("quoted-printable") {
        quoted_printable::decode(body, buffer);
        Ok(buffer)
    } else if is("base64") {
        let mut packed = body.to_vec();
        packed.retain(|byte| !byte.is_ascii_whitespace());
        buffer.clear();
        BASE64.decode_vec(packed, buffer).map_err(|_| PartProblem::DamagedBase64)?;
        Ok(buffer)
    } else if ["", "7bit", "8bit", "binary"].into_iter().any(is) {
        Ok(body)
    } else {
        Err(PartProblem::UnknownTransferEncoding)
    }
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
    // White space at the end of a line is escaped, or transport could strip it.
    let escaped_tail = usize::from(matches!(line.last(), Some(b' ' | b'\t')));
    let mut room = COLUMNS - 1;
    let mut rest = line;
    while let Some(&first) = rest.first() {
        let plain = plain_prefix(&rest[..room.min(rest.len() - escaped_tail)]);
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

/// How many bytes at the start need no escape.
fn plain_prefix(text: &[u8]) -> usize {
    let is_plain = |byte: u8| (byte == b'\t') | (byte != b'=') & (b' '..=b'~').contains(&byte);
    // With no early exit inside a block, the compiler tests its bytes all at once.
    let is_all_plain = |block: &&[u8; 16]| block.iter().fold(true, |all, &byte| all & is_plain(byte));
    let whole = text.as_chunks().0.iter().take_while(is_all_plain).count() * 16;
    whole + text[whole..].iter().take_while(|&&byte| is_plain(byte)).count()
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
            let mut buffer = b"stale".to_vec();
            let decoded = decode(encoding.as_bytes(), body.as_bytes(), &mut buffer);
            assert_eq!(decoded, expected.map(str::as_bytes), "{body:?}");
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
