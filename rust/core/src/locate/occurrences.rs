//! Every place where some bytes occur, overlapping ones too, in linear time.

use memchr::memmem::Finder;

pub fn occurrences<'a>(haystack: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
    let finder = Finder::new(needle);
    let mut last: Option<usize> = None;
    // The distance between the last two, if they overlap. A text that goes on repeating has the next one as far on,
    // and only the bytes that this adds need comparing.
    let mut period: Option<usize> = None;
    std::iter::from_fn(move || {
        if let (Some(at), Some(step)) = (last, period)
            && haystack[at + needle.len()..].starts_with(&needle[needle.len() - step..])
        {
            last = Some(at + step);
            return last;
        }
        let from = last.map_or(0, |at| at + 1);
        let found = from + finder.find(haystack.get(from..)?)?;
        period = last.map(|at| found - at).filter(|&step| step <= needle.len());
        last = Some(found);
        last
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn agrees_with_trying_every_place() {
        let spell = |bits: u32, length: u32| (0..length).map(|at| (bits >> at & 1) as u8).collect::<Vec<_>>();
        for haystack in (0..1 << 11).map(|bits| spell(bits, 11)) {
            for needle in (1..=4).flat_map(|length| (0..1 << length).map(move |bits| spell(bits, length))) {
                let expected = (0..haystack.len()).filter(|&at| haystack[at..].starts_with(&needle));
                assert!(super::occurrences(&haystack, &needle).eq(expected), "{needle:?} in {haystack:?}");
            }
        }
    }
}
