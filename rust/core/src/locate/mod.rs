//! Checks whether a text holds a quote, and says where. `docs/quotes.md` has the rules.
//!
//! A text is never read whole. Its `skeleton`, which is its bare letters and digits, shows the few places where a
//! quote could be. Only those are read as `atoms`, and compared with the quote by rule (`phrase`, `elision`). If none
//! supports it, `close` looks for the passage that it was altered from.

mod atoms;
mod close;
mod code_points;
mod compact;
mod distance;
mod edges;
mod elision;
mod fold;
mod joins;
mod many;
mod meaning;
mod occurrences;
mod omission;
mod outline;
mod phrase;
mod pieces;
mod quote;
mod reader;
mod seeds;
mod skeleton;
mod vocabulary;
mod word;

use std::collections::BTreeMap;
use std::ops::Range;

use memchr::memmem;

pub use code_points::push_code_points;
use edges::{is_edge, with_context};
pub use many::locate_in_many;
use quote::{Quote, is_blank};
use reader::Reader;
use skeleton::Skeleton;

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Exact,
    Normalised,
    Elided,
    Altered,
    Absent,
}

impl Verdict {
    pub fn is_supported(self) -> bool {
        self <= Self::Elided
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Exact => "exact",
            Self::Normalised => "normalised",
            Self::Elided => "elided",
            Self::Altered => "altered",
            Self::Absent => "absent",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub verdict: Verdict,
    /// The matched stretches, in order. Callers get them in code points; within this module they are in bytes.
    pub pieces: Vec<Range<usize>>,
}

impl Location {
    const ABSENT: Self = Self { verdict: Verdict::Absent, pieces: Vec::new() };

    pub fn exact(range: Range<usize>) -> Self {
        Self { verdict: Verdict::Exact, pieces: vec![range] }
    }

    /// From the start of the first piece to the end of the last.
    pub fn span(&self) -> Option<Range<usize>> {
        Some(self.pieces.first()?.start..self.pieces.last()?.end)
    }
}

/// The best verdict that any place in the text gives the quote, at the first such place.
pub fn locate(text: &str, quote: &str) -> Location {
    if is_blank(quote) {
        return Location::ABSENT;
    }
    let first = memmem::find(text.as_bytes(), quote.as_bytes()).map(|start| start..start + quote.len());
    let is_clear = |at: usize| is_edge(text, at, with_context(text, at..at));
    let mut location = match first {
        Some(bytes) if is_clear(bytes.start) && is_clear(bytes.end) => Location::exact(bytes),
        _ => {
            let skeleton = Skeleton::new(text);
            let reader = Reader::new(text, &skeleton, None, quote);
            let best = Quote::new(quote).best(&reader, first.is_some(), Verdict::Altered);
            best.map_or(Location::ABSENT, |(location, _)| location)
        }
    };
    count_in_code_points(text, [&mut location]);
    location
}

/// Whether a quote that stands between these parts of a longer text is sure to be exact there.
///
/// It lets a caller that has found the quote by itself convert only a little of the text. False decides nothing.
pub fn is_exact_between(before: &str, quote: &str, after: &str) -> bool {
    let excerpt = [before, quote, after].concat();
    !is_blank(quote)
        && [before.len(), before.len() + quote.len()].into_iter().all(|at| {
            let context = with_context(&excerpt, at..at);
            context.start > 0 && context.end < excerpt.len() && is_edge(&excerpt, at, context)
        })
}

/// Every supported occurrence, in order. Of two that overlap, the better or else the earlier is kept.
pub fn locate_every(text: &str, quote: &str) -> Vec<Location> {
    let skeleton = Skeleton::new(text);
    let (reader, quote) = (Reader::new(text, &skeleton, None, quote), Quote::new(quote));
    let mut by_start = BTreeMap::<usize, Location>::new();
    for verdict in [Verdict::Exact, Verdict::Normalised, Verdict::Elided] {
        for pieces in quote.places(&reader, verdict, usize::MAX) {
            let location = Location { verdict, pieces };
            let Some(span) = location.span() else { continue };
            let nearest = by_start.range(..span.end).next_back().and_then(|(_, other)| other.span());
            if nearest.is_none_or(|other| other.end <= span.start) {
                by_start.insert(span.start, location);
            }
        }
    }
    let mut locations: Vec<_> = by_start.into_values().collect();
    count_in_code_points(text, &mut locations);
    locations
}

/// Turns byte offsets into counts of code points, in one pass over the text.
fn count_in_code_points<'a>(text: &str, locations: impl IntoIterator<Item = &'a mut Location>) {
    let pieces = locations.into_iter().flat_map(|location| &mut location.pieces);
    let mut offsets: Vec<_> = pieces.flat_map(|piece| [&mut piece.start, &mut piece.end]).collect();
    offsets.sort_unstable();
    let (mut bytes, mut count) = (0, 0);
    for offset in offsets {
        count += text[bytes..*offset].chars().count();
        bytes = std::mem::replace(offset, count);
    }
}
