//! Quoted-printable, one byte at a time. The tests and the fuzzer hold the fast decoders to it.

pub fn decode(body: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut at = 0;
    while let Some(&byte) = body.get(at) {
        at += 1;
        if byte != b'=' {
            out.push(byte);
        } else if let Some(value) = escaped_byte(&body[at..]) {
            out.push(value);
            at += 2;
        } else if let Some(length) = soft_break(&body[at..]) {
            at += length;
        } else {
            out.push(byte);
        }
    }
    out
}

fn escaped_byte(after: &[u8]) -> Option<u8> {
    let digits = after.get(..2).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit))?;
    u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// The length of any blanks with the line end after them. The end of the body counts as a line end.
fn soft_break(after: &[u8]) -> Option<usize> {
    let Some(blanks) = after.iter().position(|byte| !b" \t".contains(byte)) else { return Some(after.len()) };
    let end = ["\r\n", "\n"].into_iter().find(|end| after[blanks..].starts_with(end.as_bytes()))?;
    Some(blanks + end.len())
}
