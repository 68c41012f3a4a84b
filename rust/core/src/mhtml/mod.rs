//! Reading and writing MHTML. The reader defines the `html-part` representation.
//!
//! No message here quotes the file, because the resolver passes them on in its reasons.

mod charset;
mod headers;
#[cfg(test)]
mod plain_decoder;
mod quoted_printable;
mod structure;
mod transfer;
mod write;

use std::borrow::Cow;

use encoding_rs::Encoding;

pub use charset::decode_text;
pub use structure::html_parts;
pub use write::{Frame, WriteError, write_mhtml};

const MIB: usize = 1 << 20;
pub const MAX_FILE_BYTES: usize = 512 * MIB;
/// Of an HTML part as stored. Other parts are never decoded, so they may be any size.
pub const MAX_PART_BYTES: usize = 128 * MIB;
pub const MAX_HEADER_BYTES: usize = 4 * MIB;
pub const MAX_PARTS: usize = 100_000;
pub const MAX_NESTING: usize = 16;

/// Why a whole file cannot be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MhtmlError {
    #[error("not a MIME file: it does not start with a header block that has a Content-Type")]
    NotMime,
    #[error("broken MIME structure: a header block has a line that is not a header")]
    BrokenHeader,
    #[error("broken MIME structure: a multipart Content-Type has no boundary")]
    NoBoundary,
    #[error("broken MIME structure: the declared boundary never opens a part")]
    BoundaryUnused,
    #[error("the file is larger than the limit of {} MiB", MAX_FILE_BYTES / MIB)]
    FileTooLarge,
    #[error("a header block is larger than the limit of {} MiB", MAX_HEADER_BYTES / MIB)]
    HeaderTooLarge,
    #[error("the file has more parts than the limit of {MAX_PARTS}")]
    TooManyParts,
    #[error("multipart nesting is deeper than the limit of {MAX_NESTING}")]
    TooDeep,
}

/// Why one part cannot be read. The others keep their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PartProblem {
    #[error("it is larger than the limit of {} MiB", MAX_PART_BYTES / MIB)]
    TooLarge,
    #[error("its transfer encoding is unknown")]
    UnknownTransferEncoding,
    #[error("its base64 is damaged")]
    DamagedBase64,
    #[error("it is UTF-16 with no BOM or charset, which Chromium saves corrupt")]
    UndeclaredUtf16,
    #[error("its charset is one that the Encoding Standard refuses to decode")]
    RefusedCharset,
}

impl PartProblem {
    pub fn naming(self, part: usize) -> String {
        format!("HTML part {part} cannot be read: {self}")
    }
}

/// A `text/html` part that has been found and not yet decoded.
pub struct HtmlPart<'a> {
    headers: headers::Headers<'a>,
    body: &'a [u8],
    /// How many bytes at the end of `body` are a damaged closing boundary, and no part of the page.
    stray: usize,
}

pub struct Decoded<'a> {
    pub text: Cow<'a, str>,
    pub encoding: &'static Encoding,
}

impl<'a> HtmlPart<'a> {
    /// The part's Content-Location.
    pub fn location(&self) -> Option<String> {
        self.headers.location()
    }

    pub fn decode(&self) -> Result<Decoded<'a>, PartProblem> {
        let mut buffer = Vec::new();
        let Decoded { text, encoding } = self.decode_body(self.page(), &mut buffer)?;
        Ok(Decoded { text: text.into_owned().into(), encoding })
    }

    /// The text that spans resolve in. It is borrowed from `buffer` or from the file wherever it can be.
    ///
    /// It starts with the text of `decode`, and goes on into a damaged closing boundary, which a stored Case may cite.
    pub(crate) fn decode_into<'b>(&self, buffer: &'b mut Vec<u8>) -> Result<Decoded<'b>, PartProblem>
    where
        'a: 'b,
    {
        let is_base64 = self.headers.transfer_encoding().eq_ignore_ascii_case(b"base64");
        self.decode_body(if is_base64 { self.page() } else { self.body }, buffer)
    }

    fn page(&self) -> &'a [u8] {
        &self.body[..self.body.len() - self.stray]
    }

    fn decode_body<'b>(&self, body: &'b [u8], buffer: &'b mut Vec<u8>) -> Result<Decoded<'b>, PartProblem> {
        if self.body.len() > MAX_PART_BYTES {
            return Err(PartProblem::TooLarge);
        }
        let data = transfer::decode(self.headers.transfer_encoding(), body, buffer)?;
        charset::decode(data, self.headers.parameter("charset").as_deref())
    }
}
