//! The input is a quoted-printable body, and it decodes as a plain decoder says. From 34 bytes on, AVX2 does the work.

#![no_main]

#[path = "../../core/src/mhtml/plain_decoder.rs"]
mod plain_decoder;

use engine_eval_core::mhtml::{decode_text, html_parts};

/// This charset gives each byte a character of its own, so it hides no difference.
const HEADERS: &[u8] =
    b"Content-Type: text/html; charset=windows-1252\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\n";

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    // Its allocation ends where the body does, so the sanitizer sees a read past the end.
    let file = [HEADERS, body].concat();
    let parts = html_parts(&file).expect("the headers are sound");
    let decoded = parts[0].decode().expect("no quoted-printable is refused");
    let expected = plain_decoder::decode(body);
    assert_eq!(Some(decoded.text), decode_text(&expected, b"windows-1252"));
});
