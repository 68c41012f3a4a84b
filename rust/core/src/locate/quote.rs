//! A quote, made ready to be looked for, and the order in which its verdicts are tried.

use std::ops::Range;

use super::atoms::{self, Atom};
use super::distance::Distance;
use super::elision;
use super::fold::{Kind, fold};
use super::occurrences::occurrences;
use super::outline::Outline;
use super::phrase::Phrase;
use super::pieces::Pieces;
use super::reader::Reader;
use super::seeds::seed_of;
use super::{Location, Verdict};

pub struct Quote<'a> {
    pub text: &'a str,
    /// `None` if it has no letter or digit. Such a quote is exact or absent.
    wording: Option<Wording>,
}

struct Wording {
    phrase: Phrase,
    /// The bytes before the first letter or digit.
    lead: usize,
    pieces: Option<Pieces>,
    outline: Outline,
}

/// Whether a quote shows nothing.
pub fn is_blank(quote: &str) -> bool {
    !quote.chars().any(|character| {
        let mut shows = false;
        fold(character, |folded| shows |= !matches!(folded.kind, Kind::Space | Kind::LineEnd));
        shows && character != '\u{AD}'
    })
}

impl<'a> Quote<'a> {
    pub fn new(text: &'a str) -> Self {
        let atoms = atoms::read_all(text);
        let wording = Phrase::new(&atoms).map(|phrase| Wording {
            lead: atoms.iter().find(|atom| Atom::is_base(atom)).map_or(0, |atom| atom.start),
            pieces: Pieces::new(text, &atoms),
            outline: Outline::new(&atoms, &phrase.skeleton),
            phrase,
        });
        Self { text, wording }
    }

    /// Each seed, with its votes. A text is worth reading if the seeds that it holds have `votes_needed`.
    pub fn seeds(&self) -> Vec<(&[u8], usize)> {
        let Some(Wording { phrase, pieces, outline, .. }) = &self.wording else { return Vec::new() };
        let anchor = pieces.as_ref().map(|it| &it.pieces[it.anchor].phrase);
        let openings =
            anchor.into_iter().chain([phrase]).map(|it| (seed_of(&it.skeleton), self.votes_needed()));
        openings.chain(outline.seeds.iter().map(|seed| (&phrase.skeleton[seed.clone()], 1))).collect()
    }

    pub fn votes_needed(&self) -> usize {
        self.wording.as_ref().map_or(0, |wording| wording.outline.seeds_needed())
    }

    /// The best verdict that is no worse than `worst`, at its first place. Ranges are in bytes.
    ///
    /// A caller that has seen that the text lacks the quote's very characters says so with `may_be_exact`.
    pub fn best(&self, reader: &Reader, may_be_exact: bool, worst: Verdict) -> Option<(Location, Distance)> {
        for verdict in [Verdict::Exact, Verdict::Normalised, Verdict::Elided] {
            let is_wanted = verdict <= worst && (may_be_exact || verdict != Verdict::Exact);
            if is_wanted && let Some(pieces) = self.places(reader, verdict, 1).pop() {
                return Some((Location { verdict, pieces }, Distance::default()));
            }
        }
        let wording = self.wording.as_ref().filter(|_| worst >= Verdict::Altered)?;
        reader.renew_budget();
        let (distance, bytes) = wording.outline.closest(reader, &wording.phrase.skeleton)?;
        Some((Location { verdict: Verdict::Altered, pieces: vec![bytes] }, distance))
    }

    /// The pieces of each of the first places that have this supported verdict or a better one, and do not overlap.
    pub fn places(&self, reader: &Reader, verdict: Verdict, most: usize) -> Vec<Vec<Range<usize>>> {
        reader.renew_budget();
        let exact_at =
            |start: usize| reader.is_exact(self.text, start).then(|| one(start..start + self.text.len()));
        let Some(Wording { phrase, lead, pieces, .. }) = &self.wording else {
            if verdict != Verdict::Exact || is_blank(self.text) {
                return Vec::new();
            }
            let starts = occurrences(reader.text.as_bytes(), self.text.as_bytes());
            return apart(reader, starts.take_while(|_| reader.has_budget()), |start| start, exact_at, most);
        };
        let offset = |position: usize| reader.offset(position);
        match (verdict, pieces) {
            (Verdict::Exact, _) => {
                let find = |position| exact_at(offset(position).checked_sub(*lead)?);
                apart(reader, reader.positions(phrase), offset, find, most)
            }
            (Verdict::Normalised, _) => {
                let find = |position| Some(one(reader.place(phrase, position)?.whole));
                apart(reader, reader.positions(phrase), offset, find, most)
            }
            (Verdict::Elided, Some(pieces)) => {
                let find = |position| elision::find_at(reader, pieces, position);
                apart(reader, reader.positions(&pieces.pieces[pieces.anchor].phrase), offset, find, most)
            }
            _ => Vec::new(),
        }
    }
}

fn one(range: Range<usize>) -> Vec<Range<usize>> {
    vec![range]
}

/// What `find` makes of the candidates, without those that overlap an earlier one. `offset` gives a candidate's byte.
fn apart(
    reader: &Reader,
    candidates: impl Iterator<Item = usize>,
    offset: impl Fn(usize) -> usize,
    find: impl Fn(usize) -> Option<Vec<Range<usize>>>,
    most: usize,
) -> Vec<Vec<Range<usize>>> {
    let (mut found, mut taken) = (Vec::new(), 0);
    for candidate in candidates {
        if taken > 0 && offset(candidate) < taken {
            continue;
        }
        let is_clear = |pieces: &Vec<Range<usize>>| pieces.first().is_some_and(|first| first.start >= taken);
        if let Some(pieces) = reader.free_if_found(|| find(candidate).filter(is_clear)) {
            taken = pieces.last().map_or(taken, |last| last.end);
            found.push(pieces);
            if found.len() == most {
                break;
            }
        }
    }
    found
}
