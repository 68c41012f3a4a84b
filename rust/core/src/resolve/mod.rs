//! Re-reads cited spans from the stored files.

mod failure;
mod read_ahead;
mod slice;

use std::borrow::Cow;

use rayon::prelude::*;

pub use failure::{Failure, Mismatch, StoredFile, Unit};
pub use read_ahead::ReadAhead;
use slice::Slicer;

use crate::buffer::Buffer;
use crate::files::{Changed, read_within};
use crate::manifest::{Entry, VerifiedCase, is_hash};
use crate::{mhtml, pool};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Representation {
    HtmlPart(usize),
    Text,
    CaptureUrl,
}

/// `S` is any string type, so that a caller can lend its own strings without copying them.
pub struct Span<S> {
    pub exhibit_id: S,
    pub content_hash: S,
    pub representation: Representation,
    pub start: usize,
    pub end: usize,
    pub value: S,
}

pub type Answer = Result<(), Failure>;

/// What is left to check of a span that has passed the checks that need no file.
pub struct Citation<S> {
    entry: usize,
    representation: Representation,
    start: usize,
    end: usize,
    value: S,
}

/// A citation among those of one Exhibit.
struct Task<'a> {
    place: usize,
    representation: Representation,
    start: usize,
    end: usize,
    value: &'a str,
}

impl VerifiedCase {
    /// Answers in the order asked. Every call reads and hashes the cited files afresh.
    pub fn resolve<S: AsRef<str> + Sync>(&self, spans: &[Span<S>], changed: &Changed) -> Vec<Answer> {
        let mut answers = vec![Ok(()); spans.len()];
        let (mut citations, mut places) = (Vec::new(), Vec::new());
        for (place, span) in spans.iter().enumerate() {
            let Span { ref exhibit_id, ref content_hash, representation, start, end, ref value } = *span;
            match self.cite(Span { exhibit_id, content_hash, representation, start, end, value }) {
                Ok(citation) => {
                    citations.push(citation);
                    places.push(place);
                }
                Err(failure) => answers[place] = Err(failure),
            }
        }
        for (index, failure) in self.failures(&citations, changed, &ReadAhead::default()) {
            answers[places[index]] = Err(failure);
        }
        answers
    }

    /// The first half of `resolve`: the checks that need no file. They cost least straight after the span
    /// has been read, while its strings are in the processor's cache.
    pub fn cite<S: AsRef<str>>(&self, span: Span<S>) -> Result<Citation<S>, Failure> {
        let Span { exhibit_id, content_hash, representation, start, end, value } = span;
        let listing = self.listing(exhibit_id.as_ref()).ok_or(Failure::UnknownExhibit)?;
        let entry = &self.entries()[listing.index];
        let is_sound = listing.is_capture_with(content_hash.as_ref());
        if !is_sound && entry.content_hash != content_hash.as_ref() {
            Err(Failure::WrongContentHash)
        } else if !is_sound && entry.kind != "capture" {
            Err(Failure::NotACapture)
        } else if start == end {
            Err(Failure::Empty)
        } else if start > end {
            Err(Failure::Reversed)
        } else {
            Ok(Citation { entry: listing.index, representation, start, end, value })
        }
    }

    /// The second half: which of this Case's `citations` fail against the stored files, by index, and why.
    pub fn failures<S: AsRef<str> + Sync>(
        &self,
        citations: &[Citation<S>],
        changed: &Changed,
        ahead: &ReadAhead,
    ) -> Vec<(usize, Failure)> {
        let call = Call { case: self, changed, ahead };
        let mut order: Vec<_> = citations.iter().map(|citation| citation.entry).zip(0..).collect();
        let task = |&(_, place): &(usize, usize)| {
            let Citation { representation, start, end, ref value, .. } = citations[place];
            Task { place, representation, start, end, value: value.as_ref() }
        };
        pool::install(|| {
            order.par_sort_unstable_by_key(|&(entry, _)| entry);
            let exhibits: Vec<_> = order.chunk_by(|a, b| a.0 == b.0).collect();
            let failures = exhibits
                .into_par_iter()
                .flat_map_iter(|cited| call.exhibit_failures(cited[0].0, cited.iter().map(task).collect()));
            failures.collect()
        })
    }
}

struct Call<'a> {
    case: &'a VerifiedCase,
    changed: &'a Changed,
    ahead: &'a ReadAhead,
}

impl Call<'_> {
    fn exhibit_failures(&self, index: usize, mut tasks: Vec<Task>) -> Vec<(usize, Failure)> {
        let entry = &self.case.entries()[index];
        let (mut file, mut buffer) = (Buffer::new(), Buffer::new());
        let read = match self.ahead.0.get(&index) {
            Some(data) if !self.changed.contains_key(&entry.path) => Ok(data.as_slice()),
            _ => self.read(StoredFile::Exhibit, &entry.path, &entry.content_hash, &mut file),
        };
        let stored = match read {
            Ok(stored) => stored,
            Err(failure) => return tasks.iter().map(|task| (task.place, failure.clone())).collect(),
        };
        // So that each part is decoded once, and then read from front to back.
        tasks.sort_unstable_by_key(|task| (task.representation, task.start));
        let mut parts = None;
        let mut failures = Vec::new();
        for tasks in tasks.chunk_by(|a, b| a.representation == b.representation) {
            let representation = tasks[0].representation;
            let text = match representation {
                Representation::HtmlPart(part) => {
                    html_part(parts.get_or_insert_with(|| mhtml::html_parts(stored)), part, &mut buffer)
                }
                Representation::Text => self.extracted_text(entry, &mut buffer).map(Cow::from),
                Representation::CaptureUrl => entry.url.as_deref().map(Cow::from).ok_or(Failure::NotACapture),
            };
            let slicer = text.as_deref().map(Slicer::new);
            let tasks = tasks.chunks(16).flat_map(|tasks| fetch_values(tasks));
            failures.extend(tasks.filter_map(|&Task { place, start, end, value, .. }| {
                let answer = match &slicer {
                    Ok(slicer) if representation == Representation::CaptureUrl => {
                        slicer.check_whole(start, end, value)
                    }
                    Ok(slicer) => slicer.check(start, end, value),
                    Err(failure) => Err(Failure::clone(failure)),
                };
                Some((place, answer.err()?))
            }));
        }
        failures
    }

    /// The bytes that are hashed are the ones that are then used, so nothing can change in between.
    fn read<'b>(
        &'b self,
        file: StoredFile,
        path: &str,
        hash: &str,
        buffer: &'b mut Vec<u8>,
    ) -> Result<&'b [u8], Failure> {
        let data = match self.changed.get(path) {
            Some(data) => data,
            None => {
                buffer.clear();
                read_within(&self.case.profile.join(path), mhtml::MAX_FILE_BYTES as u64, buffer)
                    .map_err(|error| Failure::Unreadable(file, error.kind()))?;
                buffer
            }
        };
        if is_hash(hash, blake3::hash(data)) { Ok(data) } else { Err(Failure::Altered(file)) }
    }

    fn extracted_text<'b>(&'b self, entry: &Entry, buffer: &'b mut Vec<u8>) -> Result<&'b str, Failure> {
        let (path, hash) = entry.text_file().ok_or(Failure::NotACapture)?;
        let data = self.read(StoredFile::Text, path, hash, buffer)?;
        simdutf8::basic::from_utf8(data).map_err(|_| Failure::TextNotUtf8)
    }
}

/// Values lie scattered over the caller's heap. Touching several at once lets their cache misses overlap.
fn fetch_values<'a, 'v>(tasks: &'a [Task<'v>]) -> &'a [Task<'v>] {
    let ends = |value: &[u8]| value.first().unwrap_or(&0) ^ value.last().unwrap_or(&0);
    std::hint::black_box(tasks.iter().fold(0, |all, task| all ^ ends(task.value.as_bytes())));
    tasks
}

fn html_part<'a>(
    parts: &Result<Vec<mhtml::HtmlPart<'a>>, mhtml::MhtmlError>,
    number: usize,
    buffer: &'a mut Vec<u8>,
) -> Result<Cow<'a, str>, Failure> {
    let parts = parts.as_ref().map_err(|error| Failure::Mhtml(error.clone()))?;
    let part = parts.get(number).ok_or(Failure::NoSuchPart { parts: parts.len() })?;
    part.decode_into(buffer).map(|decoded| decoded.text).map_err(|problem| Failure::Part(number, problem))
}
