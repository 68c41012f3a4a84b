//! Any bytes decode or are refused, and every field row is an exact slice of what was decoded.

#![no_main]

use engine_eval_core::{extract::extract, mhtml::html_parts};

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let units = |text: &str| text.encode_utf16().collect::<Vec<_>>();
    let parts = html_parts(data).unwrap_or_default();
    let parts: Vec<_> = parts.iter().map(|part| part.decode().map(|done| units(&done.text)).ok()).collect();
    let extraction = extract(data);
    let text = units(&extraction.text);
    for field in &extraction.fields {
        let whole =
            field.part.map_or(&text, |part| parts[part].as_ref().expect("a field in an unreadable part"));
        assert!(field.start < field.end);
        assert_eq!(whole[field.start..field.end], units(&field.value), "{}", field.name);
    }
});
