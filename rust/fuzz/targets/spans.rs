//! A span resolves exactly when a plain UTF-16 slice of the text equals its value.

#![no_main]

use engine_eval_core::files::Changed;
use engine_eval_core::manifest::{Entry, VerifiedCase, write_manifest};
use engine_eval_core::resolve::{Representation, Span};

// A piece of text, how often it is repeated, and the spans: start, length, and a shift of the value.
libfuzzer_sys::fuzz_target!(|input: (String, u8, Vec<(u16, u8, u8)>)| {
    let (piece, times, asked) = input;
    let text = format!("x{}", piece.repeat(usize::from(times)));
    let page = format!("Content-Type: text/html; charset=utf-8\r\n\r\n{text}");
    let hash = |data: &str| blake3::hash(data.as_bytes()).to_string();
    let entry = Entry {
        exhibit_id: "e".into(),
        kind: "capture".into(),
        path: "page".into(),
        content_hash: hash(&page),
        text_path: Some("text".into()),
        text_hash: Some(hash(&text)),
        url: Some("u".into()),
        http_status: Some(200),
    };
    let folder = std::env::temp_dir().join("engine-eval-fuzz");
    std::fs::create_dir_all(&folder).unwrap();
    let (key, head) = write_manifest(&folder, std::slice::from_ref(&entry), b"").unwrap();
    let case = VerifiedCase::open(&folder, &key, &head).unwrap();

    let units: Vec<u16> = text.encode_utf16().collect();
    let slice =
        |start: usize, end: usize| units.get(start..end).and_then(|part| String::from_utf16(part).ok());
    let (mut spans, mut expected) = (Vec::new(), Vec::new());
    for (start, length, shift) in asked {
        let start = usize::from(start) % (units.len() + 2);
        let (end, shift) = (start + usize::from(length), usize::from(shift % 3));
        let value = slice(start + shift, end + shift).unwrap_or_else(|| "\u{fffd}".into());
        for representation in [Representation::Text, Representation::HtmlPart(0)] {
            expected.push(start < end && slice(start, end).as_ref() == Some(&value));
            let (exhibit_id, content_hash) = (entry.exhibit_id.clone(), entry.content_hash.clone());
            spans.push(Span { exhibit_id, content_hash, representation, start, end, value: value.clone() });
        }
    }
    let files = Changed::from([("page".into(), page.into_bytes()), ("text".into(), text.into_bytes())]);
    let answers: Vec<_> = case.resolve(&spans, &files).iter().map(Result::is_ok).collect();
    assert_eq!(answers, expected);
});
