//! Why a span does not resolve.
//!
//! Reasons end up in reports, so none quotes stored text or the span's value: either may be withheld.
//! Only `Unit` says "code points" or "bytes", so that a reader can search for those words.

use std::io::ErrorKind;

use thiserror::Error;

use crate::mhtml::{MhtmlError, PartProblem};

#[derive(Clone, Debug, PartialEq, Eq, Error)]
pub enum Failure {
    #[error("the Manifest has no such Exhibit")]
    UnknownExhibit,
    #[error("contentHash is not the one in the Manifest")]
    WrongContentHash,
    #[error("the Exhibit is not a Capture, so it has no such representation")]
    NotACapture,
    #[error("the span is empty")]
    Empty,
    #[error("the span is reversed: it ends before it starts")]
    Reversed,
    #[error("{0} cannot be read: {1}")]
    Unreadable(StoredFile, ErrorKind),
    #[error("{0} does not match its hash in the Manifest")]
    Altered(StoredFile),
    #[error("the .txt file is not UTF-8")]
    TextNotUtf8,
    #[error("the stored file cannot be decoded: {0}")]
    Mhtml(MhtmlError),
    #[error("there is no such HTML part: the Capture has {parts}, counted from 0")]
    NoSuchPart { parts: usize },
    #[error("{}", .1.naming(*.0))]
    Part(usize, PartProblem),
    #[error("a capture-url span must be the whole URL")]
    NotWholeUrl,
    #[error("{0}")]
    Slice(Mismatch),
    #[error("{0}; the offsets would fit as {1}, but must count UTF-16 code units")]
    WrongUnit(Mismatch, Unit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum StoredFile {
    #[error("the stored file")]
    Exhibit,
    #[error("the .txt file")]
    Text,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Mismatch {
    #[error("the span is out of range: it ends past the end of the text")]
    OutOfRange,
    #[error("the span splits a surrogate pair")]
    SplitsPair,
    #[error("the stored text at these offsets differs from the value")]
    Differs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Error)]
pub enum Unit {
    #[error("code points")]
    CodePoints,
    #[error("UTF-8 bytes")]
    Bytes,
}
