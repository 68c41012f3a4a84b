//! A Capture's Extracted Text and its located field rows.

mod addresses;
mod header_blocks;
mod links;
mod text;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

use crate::mhtml::html_parts;
use crate::offsets::Utf16Offsets;

/// Raise this whenever the same bytes would give other text or other rows.
pub const EXTRACTOR_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Built,
    Partial,
    Failed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Built => "built",
            Self::Partial => "partial",
            Self::Failed => "failed",
        }
    }
}

#[derive(Debug)]
pub struct Field {
    pub name: Cow<'static, str>,
    /// The HTML part, or none for a row from the Extracted Text.
    pub part: Option<usize>,
    pub start: usize,
    pub end: usize,
    /// The exact stored slice, so that every row resolves.
    pub value: String,
    /// What the value means, where that differs.
    pub reading: Option<String>,
    /// Shared by the rows of one link or one header block.
    pub unit: usize,
}

#[derive(Debug, Default)]
pub struct Extraction {
    pub title: String,
    pub text: String,
    pub fields: Vec<Field>,
    pub outcome: Outcome,
    pub problem: Option<String>,
}

pub fn extract(mhtml: &[u8]) -> Extraction {
    let failed =
        |problem| Extraction { outcome: Outcome::Failed, problem: Some(problem), ..Default::default() };
    let parts = match html_parts(mhtml) {
        Ok(parts) if parts.is_empty() => return failed("the file has no HTML part".into()),
        Ok(parts) => parts,
        Err(error) => return failed(error.to_string()),
    };
    let mut page = Extraction::default();
    let mut rows = Rows::default();
    let mut problems = Vec::new();
    for (number, part) in parts.iter().enumerate() {
        let html = match part.decode() {
            Ok(decoded) => decoded.text,
            Err(problem) => {
                problems.push(problem.naming(number));
                continue;
            }
        };
        let (title, text) = read_part(&html, &mut rows);
        rows.locate(&html, Some(number), &mut page.fields);
        if number == 0 {
            page.title = title;
        }
        if !page.text.is_empty() && !text.is_empty() {
            page.text.push('\n');
        }
        page.text.push_str(&text);
    }
    if problems.len() == parts.len() {
        return failed(problems.join("; "));
    }
    if !problems.is_empty() {
        (page.outcome, page.problem) = (Outcome::Partial, Some(problems.join("; ")));
    }
    let message_ids = header_blocks::find(&page.text, &mut rows);
    addresses::find_addresses(&page.text, &message_ids, &mut rows);
    addresses::find_urls(&page.text, &mut rows);
    rows.locate(&page.text, None, &mut page.fields);
    page
}

/// One pass gives the part's title and text, and adds its rows.
fn read_part(html: &str, rows: &mut Rows) -> (String, String) {
    let mut text = text::InnerText::default();
    let mut links = links::Links::new(html, rows);
    tokens::tokenize(html, |token| {
        text.read(&token);
        if !text.is_hidden() {
            links.read(&token);
        }
    });
    links.close();
    text.finish()
}

/// Trims white space, and makes each inner run of it one space.
pub(crate) fn fold(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `range` without the white space at its ends, if anything is left.
fn trimmed(text: &str, range: Range<usize>) -> Option<Range<usize>> {
    let rest = text.get(range.clone())?.trim_start();
    let start = range.end - rest.len();
    (!rest.is_empty()).then(|| start..start + rest.trim_end().len())
}

struct Row {
    name: Cow<'static, str>,
    range: Range<usize>,
    reading: Option<String>,
    unit: usize,
}

/// The rows found in one text, by byte range, and the Capture's count of units.
#[derive(Default)]
struct Rows {
    found: Vec<Row>,
    units: usize,
}

impl Rows {
    fn new_unit(&mut self) -> usize {
        self.units += 1;
        self.units - 1
    }

    fn add(
        &mut self,
        name: impl Into<Cow<'static, str>>,
        range: Range<usize>,
        reading: Option<String>,
        unit: usize,
    ) {
        self.found.push(Row { name: name.into(), range, reading, unit });
    }

    /// Moves the rows found so far to `fields`, in document order and with UTF-16 offsets.
    fn locate(&mut self, source: &str, part: Option<usize>, fields: &mut Vec<Field>) {
        let offsets = Utf16Offsets::new(source);
        self.found.sort_by_key(|row| row.range.start);
        fields.extend(self.found.drain(..).filter_map(|Row { name, range, reading, unit }| {
            let value = source.get(range.clone()).filter(|value| !value.is_empty())?;
            let reading = reading.filter(|reading| reading != value);
            let (start, end) = (offsets.offset(range.start), offsets.offset(range.end));
            Some(Field { name, part, start, end, value: value.into(), reading, unit })
        }));
    }
}

#[cfg(test)]
fn extract_html(html: &str) -> Extraction {
    extract(format!("Content-Type: text/html\n\n{html}").as_bytes())
}

/// The rows whose names start with `prefix`, each as `unit name value` or `unit name value => reading`.
#[cfg(test)]
fn show_rows(html: &str, prefix: &str) -> Vec<String> {
    let show = |field: Field| {
        let reading = field.reading.map(|reading| format!(" => {reading}")).unwrap_or_default();
        format!("{} {} {}{reading}", field.unit, field.name, field.value)
    };
    extract_html(html).fields.into_iter().filter(|field| field.name.starts_with(prefix)).map(show).collect()
}
