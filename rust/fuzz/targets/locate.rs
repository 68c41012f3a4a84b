//! The three searches agree, their answers are true of the text, and a changed digit is never supported.

#![no_main]

use std::ops::Range;

use engine_eval_core::locate::{Location, Verdict, is_exact_between, locate, locate_every, locate_in_many};

// Six bytes that choose stretches of the text to quote, then the text and a free quote, parted by a NUL.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((choices, rest)) = data.split_first_chunk::<6>() else { return };
    let rest = String::from_utf8_lossy(rest);
    let (text, free) = rest.split_once('\0').unwrap_or((&rest, ""));
    let characters: Vec<char> = text.chars().collect();
    let slice = |range: Range<usize>| characters[range].iter().collect::<String>();
    let mut cuts = choices.map(|choice| usize::from(choice) % (characters.len() + 1));
    cuts.sort_unstable();
    let (first, second) = (slice(cuts[0]..cuts[2]), slice(cuts[3]..cuts[5]));
    let quotes = [
        free.to_owned(),
        first.clone(),
        first.to_uppercase(),
        format!("{first} ... {second}"),
        format!("{first}[{free}]{second}"),
    ];

    let in_many = locate_in_many(&["", text, text], &quotes.each_ref().map(String::as_str));
    for (quote, (holder, from_many)) in quotes.iter().zip(in_many) {
        let found = locate(text, quote);
        assert_eq!(from_many, found, "{quote:?} in {text:?}");
        assert_eq!(holder, (found.verdict != Verdict::Absent).then_some(1));
        assert_eq!(found.pieces.is_empty(), found.verdict == Verdict::Absent);
        assert_in_order(&found.pieces, characters.len());

        let every = locate_every(text, quote);
        let best = every.iter().min_by_key(|each| each.verdict);
        assert_eq!(best.map(|it| it.verdict), Some(found.verdict).filter(|it| it.is_supported()));
        assert_in_order(&every.iter().filter_map(Location::span).collect::<Vec<_>>(), characters.len());
        for each in every.iter().chain([&found]) {
            let passage = each.span().map(slice).unwrap_or_default();
            assert!(each.verdict != Verdict::Exact || passage == *quote);
            // Digits that are not ASCII may stand for some that are.
            if each.verdict == Verdict::Normalised && passage.is_ascii() && quote.is_ascii() {
                assert_eq!(digits(&passage), digits(quote));
            }
        }
    }

    if is_exact_between(&slice(0..cuts[0]), &first, &slice(cuts[2]..characters.len())) {
        assert_eq!(locate(text, &first).verdict, Verdict::Exact, "{first:?} in {text:?}");
    }
    if text.contains(|character: char| character.is_ascii_alphanumeric()) {
        assert_eq!(locate(text, text).verdict, Verdict::Exact);
        let invisible = text.replace(' ', "\u{A0}\u{200B}");
        assert!(locate(text, &invisible).verdict <= Verdict::Normalised, "{text:?}");
    }
    if text.is_ascii() && !text.contains('7') {
        for quote in quotes.iter().filter(|quote| quote.contains('1')) {
            assert!(!locate(text, &quote.replacen('1', "7", 1)).verdict.is_supported(), "{quote:?} in {text:?}");
        }
    }
});

fn assert_in_order(ranges: &[Range<usize>], length: usize) {
    assert!(ranges.iter().all(|range| range.start < range.end && range.end <= length), "{ranges:?}");
    assert!(ranges.windows(2).all(|pair| pair[0].end <= pair[1].start), "{ranges:?}");
}

fn digits(text: &str) -> String {
    text.chars().filter(char::is_ascii_digit).collect()
}
