//! The signed, hash-chained list of Exhibits.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use ed25519_dalek::{Signature, Signer, SigningKey, VerifyingKey};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::files::{FileError, hash_file, stays_inside};
use crate::pool;

const FILE_NAME: &str = "manifest.jsonl";
const FORMAT_VERSION: u64 = 1;
const NO_HASH: blake3::Hash = blake3::Hash::from_bytes([0; 32]);
const SIGNATURE_MEMBER: &[u8] = b",\"signature\":\"";

/// One Exhibit. The optional members are a Capture's.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    pub exhibit_id: String,
    pub kind: String,
    pub path: String,
    pub content_hash: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub http_status: Option<u16>,
}

impl Entry {
    /// The path and hash of the Extracted Text.
    pub(crate) fn text_file(&self) -> Option<(&str, &str)> {
        self.text_path.as_deref().zip(self.text_hash.as_deref())
    }

    fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        [(self.path.as_str(), self.content_hash.as_str())].into_iter().chain(self.text_file())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    format_version: u64,
    index: usize,
    previous_hash: &'a str,
    #[serde(flatten)]
    entry: &'a Entry,
}

/// A `Line` with its entry spelt out, because reading through `flatten` buffers every member first.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReadLine<'a> {
    format_version: u64,
    index: usize,
    previous_hash: &'a str,
    exhibit_id: String,
    kind: String,
    path: String,
    content_hash: String,
    text_path: Option<String>,
    text_hash: Option<String>,
    url: Option<String>,
    http_status: Option<u16>,
}

#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub struct ManifestError {
    path: PathBuf,
    /// Counted from 1.
    line: Option<usize>,
    cause: String,
}

/// Writes a Manifest, some entries at a time.
pub struct ManifestWriter {
    path: PathBuf,
    file: File,
    key: SigningKey,
    entries: usize,
    head: blake3::Hash,
}

impl ManifestWriter {
    pub fn create(profile: &Path, secret: &[u8]) -> Result<Self, FileError> {
        let path = profile.join(FILE_NAME);
        let file = File::create(&path).map_err(FileError::at(&path))?;
        let key = SigningKey::from_bytes(&blake3::derive_key("engine-eval manifest signing key 1", secret));
        Ok(Self { path, file, key, entries: 0, head: NO_HASH })
    }

    pub fn add(&mut self, entries: &[Entry]) -> Result<(), FileError> {
        let mut out = Vec::new();
        for entry in entries {
            let start = out.len();
            let previous_hash = &self.head.to_hex();
            let line = Line { format_version: FORMAT_VERSION, index: self.entries, previous_hash, entry };
            serde_json::to_writer(&mut out, &line)
                .map_err(|error| FileError::at(&self.path)(error.into()))?;
            let signature = hex::encode(self.key.sign(&out[start..]).to_bytes());
            out.pop();
            out.extend([SIGNATURE_MEMBER, signature.as_bytes(), b"\"}"].concat());
            self.head = blake3::hash(&out[start..]);
            self.entries += 1;
            out.push(b'\n');
        }
        self.file.write_all(&out).map_err(FileError::at(&self.path))
    }

    /// The public key, and the head so far, in hex.
    pub fn seal(&self) -> (String, String) {
        (hex::encode(self.key.verifying_key()), self.head.to_string())
    }
}

/// Writes a whole Manifest, and returns its public key and its head in hex.
pub fn write_manifest(
    profile: &Path,
    entries: &[Entry],
    secret: &[u8],
) -> Result<(String, String), FileError> {
    let mut writer = ManifestWriter::create(profile, secret)?;
    writer.add(entries)?;
    Ok(writer.seal())
}

/// A profile whose Manifest has been checked. The stored files are checked whenever they are read.
pub struct VerifiedCase {
    pub(crate) profile: PathBuf,
    entries: Vec<Entry>,
    by_id: FxHashMap<Box<str>, Listing>,
}

/// All that a sound span needs of an entry, kept in the table because each pointer is a cache miss.
pub(crate) struct Listing {
    pub index: usize,
    capture_hash: Option<[u8; 64]>,
}

impl Listing {
    fn new(index: usize, entry: &Entry) -> Self {
        let hash = entry.content_hash.as_bytes().try_into().ok();
        Self { index, capture_hash: hash.filter(|_| entry.kind == "capture") }
    }

    #[inline]
    pub fn is_capture_with(&self, content_hash: &str) -> bool {
        self.capture_hash.as_ref().is_some_and(|hash| hash == content_hash.as_bytes())
    }
}

impl VerifiedCase {
    /// The last signature covers the hash of the line before, and so vouches for every entry.
    pub fn open(profile: &Path, public_key: &str, head: &str) -> Result<Self, ManifestError> {
        let path = profile.join(FILE_NAME);
        let fail = |line, cause: &str| ManifestError { path: path.clone(), line, cause: cause.into() };
        let unreadable = |error| fail(None, &format!("it cannot be read: {error}"));
        let data = fs::read(&path).map_err(unreadable)?;
        // A later change of working directory must not change which files are read.
        let profile = std::path::absolute(profile).map_err(unreadable)?;
        let mut lines = Vec::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', &data) {
            lines.push(&data[start..end]);
            start = end + 1;
        }
        if start < data.len() {
            return Err(fail(Some(lines.len() + 1), "the line is cut short"));
        }
        let read: Vec<_> = pool::install(|| {
            (0..lines.len()).into_par_iter().map(|index| read_line(&lines, index)).collect()
        });
        let mut entries = Vec::with_capacity(lines.len());
        let mut by_id = FxHashMap::with_capacity_and_hasher(lines.len(), Default::default());
        for (index, entry) in read.into_iter().enumerate() {
            let entry = entry.map_err(|cause| fail(Some(index + 1), &cause))?;
            if let Some(first) = by_id.insert(entry.exhibit_id.as_str().into(), Listing::new(index, &entry)) {
                return Err(fail(
                    Some(index + 1),
                    &format!("its exhibitId repeats that of line {}", first.index + 1),
                ));
            }
            entries.push(entry);
        }
        let last_line = (!lines.is_empty()).then_some(lines.len());
        if !is_hash(head, lines.last().map_or(NO_HASH, |line| blake3::hash(line))) {
            return Err(fail(last_line, "the Manifest does not end at the head in the case record"));
        }
        if let Some(line) = lines.last() {
            check_signature(line, public_key).map_err(|cause| fail(last_line, cause))?;
        }
        Ok(Self { profile, entries, by_id })
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    #[inline]
    pub(crate) fn listing(&self, exhibit_id: &str) -> Option<&Listing> {
        self.by_id.get(exhibit_id)
    }

    pub fn entry(&self, exhibit_id: &str) -> Option<&Entry> {
        self.listing(exhibit_id).map(|listing| &self.entries[listing.index])
    }

    /// The stored files that are missing or no longer match their hashes, in Manifest order.
    /// They are read from `copy`, if one is given.
    pub fn damaged_files(&self, copy: Option<&Path>) -> Vec<&str> {
        let profile = copy.unwrap_or(&self.profile);
        let is_damaged = |&(path, expected): &(&str, &str)| {
            !hash_file(&profile.join(path)).is_ok_and(|hash| is_hash(expected, hash))
        };
        let files = self.entries.par_iter().flat_map_iter(Entry::files);
        pool::install(|| files.filter(is_damaged).map(|(path, _)| path).collect())
    }
}

pub(crate) fn is_hash(hex: &str, hash: blake3::Hash) -> bool {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'a' - 10 };
    // Unlike `to_hex`, which pushes one character at a time, this is vectorised.
    hex.as_bytes() == hash.as_bytes().map(|byte| [digit(byte >> 4), digit(byte & 15)]).as_flattened()
}

fn read_line(lines: &[&[u8]], index: usize) -> Result<Entry, String> {
    let invalid = |error: &dyn std::fmt::Display| format!("not a valid entry ({error})");
    let text = str::from_utf8(lines[index]).map_err(|error| invalid(&error))?;
    // serde would also fill a struct from an array.
    if !text.trim_ascii_start().starts_with('{') {
        return Err(invalid(&"it is not a JSON object"));
    }
    let line: ReadLine = serde_json::from_str(text).map_err(|error| invalid(&error))?;
    let ReadLine { exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status, .. } = line;
    let entry = Entry { exhibit_id, kind, path, content_hash, text_path, text_hash, url, http_status };
    let previous = index.checked_sub(1).map_or(NO_HASH, |before| blake3::hash(lines[before]));
    if line.format_version != FORMAT_VERSION {
        Err(format!("its formatVersion is {}, and only {FORMAT_VERSION} is known", line.format_version))
    } else if line.index != index {
        Err(format!("its index is {}, where {index} is due", line.index))
    } else if !is_hash(line.previous_hash, previous) {
        Err("the chain is broken: previousHash is not the hash of the line before".into())
    } else if entry.text_path.is_some() != entry.text_hash.is_some() {
        Err("it has only one of textPath and textHash".into())
    } else if let Some((path, _)) = entry.files().find(|(path, _)| !stays_inside(path)) {
        Err(format!("the path {path:?} leaves the profile"))
    } else {
        Ok(entry)
    }
}

fn check_signature(line: &[u8], public_key: &str) -> Result<(), &'static str> {
    let key = from_hex(public_key.as_bytes()).and_then(|key| VerifyingKey::from_bytes(&key).ok());
    let key = key.ok_or("the public key in the case record is not an Ed25519 key")?;
    let unsigned = "the entry does not end with a signature";
    let at = memchr::memmem::rfind(line, SIGNATURE_MEMBER).ok_or(unsigned)?;
    let signature = line[at + SIGNATURE_MEMBER.len()..].strip_suffix(b"\"}").and_then(from_hex);
    let signature = Signature::from_bytes(&signature.ok_or(unsigned)?);
    key.verify_strict(&[&line[..at], b"}"].concat(), &signature)
        .map_err(|_| "the signature does not match the public key in the case record")
}

fn from_hex<const N: usize>(digits: &[u8]) -> Option<[u8; N]> {
    let mut value = [0; N];
    hex::decode_to_slice(digits, &mut value).ok().map(|()| value)
}
