//! Re-reads cited spans from the stored files.

mod failure;
mod slice;

use std::borrow::Cow;
use std::fs;

use rayon::prelude::*;

pub use failure::{Failure, Mismatch, StoredFile, Unit};
use slice::Slicer;

use crate::files::Changed;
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

/// A span, in the order that lets each file be read once and each part be decoded once.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Task {
    entry: usize,
    representation: Representation,
    span: usize,
}

impl VerifiedCase {
    /// Answers in the order asked. Every call reads and hashes the cited files afresh.
    pub fn resolve<S: AsRef<str> + Sync>(&self, spans: &[Span<S>], changed: &Changed) -> Vec<Answer> {
        let mut answers = vec![Ok(()); spans.len()];
        let mut tasks = Vec::with_capacity(spans.len());
        for (index, span) in spans.iter().enumerate() {
            match self.cited_entry(span) {
                Ok(entry) => tasks.push(Task { entry, representation: span.representation, span: index }),
                Err(failure) => answers[index] = Err(failure),
            }
        }
        let call = Call { case: self, spans, changed };
        let failures: Vec<_> = pool::install(|| {
            tasks.par_sort_unstable();
            let exhibits: Vec<_> = tasks.chunk_by(|a, b| a.entry == b.entry).collect();
            exhibits.into_par_iter().flat_map_iter(|tasks| call.exhibit_failures(tasks)).collect()
        });
        for (index, failure) in failures {
            answers[index] = Err(failure);
        }
        answers
    }

    /// The checks that need no file.
    fn cited_entry<S: AsRef<str>>(&self, span: &Span<S>) -> Result<usize, Failure> {
        let index = self.index_of(span.exhibit_id.as_ref()).ok_or(Failure::UnknownExhibit)?;
        let entry = &self.entries()[index];
        if entry.content_hash != span.content_hash.as_ref() {
            Err(Failure::WrongContentHash)
        } else if entry.kind != "capture" {
            Err(Failure::NotACapture)
        } else if span.start == span.end {
            Err(Failure::Empty)
        } else if span.start > span.end {
            Err(Failure::Reversed)
        } else {
            Ok(index)
        }
    }
}

struct Call<'a, S> {
    case: &'a VerifiedCase,
    spans: &'a [Span<S>],
    changed: &'a Changed,
}

impl<S: AsRef<str>> Call<'_, S> {
    /// The spans that fail among `tasks`, which are at least one and all cite one Exhibit.
    fn exhibit_failures(&self, tasks: &[Task]) -> Vec<(usize, Failure)> {
        let entry = &self.case.entries()[tasks[0].entry];
        let stored = match self.read(StoredFile::Exhibit, &entry.path, &entry.content_hash) {
            Ok(stored) => stored,
            Err(failure) => return tasks.iter().map(|task| (task.span, failure.clone())).collect(),
        };
        let mut parts = None;
        let mut failures = Vec::new();
        for tasks in tasks.chunk_by(|a, b| a.representation == b.representation) {
            let representation = tasks[0].representation;
            let text = match representation {
                Representation::HtmlPart(part) => {
                    html_part(parts.get_or_insert_with(|| mhtml::html_parts(&stored)), part)
                }
                Representation::Text => self.extracted_text(entry),
                Representation::CaptureUrl => entry.url.as_deref().map(Cow::from).ok_or(Failure::NotACapture),
            };
            let slicer = text.as_deref().map(Slicer::new);
            failures.extend(tasks.iter().filter_map(|task| {
                let Span { start, end, value, .. } = &self.spans[task.span];
                let answer = match &slicer {
                    Ok(slicer) if representation == Representation::CaptureUrl => {
                        slicer.check_whole(*start, *end, value.as_ref())
                    }
                    Ok(slicer) => slicer.check(*start, *end, value.as_ref()),
                    Err(failure) => Err(Failure::clone(failure)),
                };
                Some((task.span, answer.err()?))
            }));
        }
        failures
    }

    /// The bytes that are hashed are the ones that are then used, so nothing can change in between.
    fn read(&self, file: StoredFile, path: &str, hash: &str) -> Result<Cow<'_, [u8]>, Failure> {
        let data: Cow<[u8]> = match self.changed.get(path) {
            Some(data) => data.into(),
            None => fs::read(self.case.profile.join(path))
                .map_err(|error| Failure::Unreadable(file, error.kind()))?
                .into(),
        };
        if is_hash(hash, blake3::hash(&data)) { Ok(data) } else { Err(Failure::Altered(file)) }
    }

    fn extracted_text(&self, entry: &Entry) -> Result<Cow<'static, str>, Failure> {
        let (path, hash) = entry.text_file().ok_or(Failure::NotACapture)?;
        let data = self.read(StoredFile::Text, path, hash)?;
        String::from_utf8(data.into_owned()).map(Cow::Owned).map_err(|_| Failure::TextNotUtf8)
    }
}

fn html_part<'a>(
    parts: &Result<Vec<mhtml::HtmlPart<'a>>, mhtml::MhtmlError>,
    number: usize,
) -> Result<Cow<'a, str>, Failure> {
    let parts = parts.as_ref().map_err(|error| Failure::Mhtml(error.clone()))?;
    let part = parts.get(number).ok_or(Failure::NoSuchPart { parts: parts.len() })?;
    part.decode().map(|decoded| decoded.text).map_err(|problem| Failure::Part(number, problem))
}
