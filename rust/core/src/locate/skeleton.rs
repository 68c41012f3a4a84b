//! A text's skeleton: one byte for each of its folded letters and digits, and nothing else.
//!
//! No harmless change to a quote changes its skeleton, so a plain search of it finds every place worth reading.
//! Letters beyond ASCII share bytes. That costs a little time, and never decides a verdict.

use std::sync::atomic::{AtomicU8, Ordering};

use super::compact::{BLOCK, push_nonzero};
use super::fold::fold;

/// By code point, filled in as characters are met: the character's one byte, or one of the three values below.
static KNOWN: [AtomicU8; 1 << 16] = [const { AtomicU8::new(UNKNOWN) }; 1 << 16];
const UNKNOWN: u8 = 1;
const NOTHING: u8 = 0;
const SEVERAL: u8 = 2;

/// The byte that stands for a folded letter or digit.
pub fn byte(value: char) -> u8 {
    let code = u32::from(value);
    if value.is_ascii() { code as u8 } else { (code ^ (code >> 7)) as u8 | 0x80 }
}

pub struct Skeleton {
    pub letters: Vec<u8>,
    /// For each block of the text, how many letters come from characters that start before it.
    before_block: Vec<usize>,
}

impl Skeleton {
    pub fn new(text: &str) -> Self {
        let mut letters = Vec::with_capacity(text.len() + BLOCK);
        let mut before_block = Vec::with_capacity(text.len() / BLOCK + 1);
        for start in (0..text.len()).step_by(BLOCK) {
            before_block.push(letters.len());
            if let Some(block) = letters_in_place(&text.as_bytes()[start..]) {
                push_nonzero(&block, &mut letters);
            } else {
                let characters = text[boundary_from(text, start)..boundary_from(text, start + BLOCK)].chars();
                characters.for_each(|character| each_byte(character, |letter| letters.push(letter)));
            }
        }
        Self { letters, before_block }
    }

    /// The byte offset of the character that gave the letter at `position`, or the text's end if none did.
    pub fn offset(&self, text: &str, position: usize) -> usize {
        let Some(block) = self.before_block.partition_point(|&before| before <= position).checked_sub(1)
        else {
            return text.len();
        };
        let (start, mut count) = (boundary_from(text, block * BLOCK), self.before_block[block]);
        let found = text[start..].char_indices().find(|&(_, character)| {
            each_byte(character, |_| count += 1);
            count > position
        });
        found.map_or(text.len(), |(offset, _)| start + offset)
    }
}

fn boundary_from(text: &str, at: usize) -> usize {
    (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}

/// The first block of `rest`, with each character's letter at its first byte, and 0 elsewhere.
///
/// `None` at the end of the text, and for a character that is new, or is more than one letter.
#[inline]
fn letters_in_place(rest: &[u8]) -> Option<[u8; BLOCK]> {
    // A character that starts in the block may end after it.
    let bytes: &[u8; BLOCK + 2] = rest.first_chunk()?;
    let (mut block, mut any) = ([0; BLOCK], 0);
    for (letter, &byte) in block.iter_mut().zip(bytes) {
        let is_kept = ((byte | 0x20).wrapping_sub(b'a') < 26) | (byte.wrapping_sub(b'0') < 10);
        *letter = if is_kept { byte | 0x20 } else { 0 };
        any |= byte;
    }
    let mut starts = if any.is_ascii() { 0 } else { starts_beyond_ascii(&bytes[..BLOCK]) };
    while starts != 0 {
        let at = starts.trailing_zeros() as usize % BLOCK;
        let [first, second, third] = [bytes[at], bytes[at + 1], bytes[at + 2]].map(usize::from);
        let code = match first {
            ..0xE0 => (first & 0x1F) << 6 | second & 0x3F,
            0xE0..0xF0 => (first & 0x0F) << 12 | (second & 0x3F) << 6 | third & 0x3F,
            _ => return None,
        };
        block[at] = KNOWN[code].load(Ordering::Relaxed);
        if matches!(block[at], UNKNOWN | SEVERAL) {
            return None;
        }
        starts &= starts - 1;
    }
    Some(block)
}

/// One bit for each byte that starts a character of several bytes. Such a byte has its two top bits set.
fn starts_beyond_ascii(block: &[u8]) -> u64 {
    block.as_chunks().0.iter().rev().fold(0, |mask, eight| {
        let bytes = u64::from_le_bytes(*eight);
        let flags = (bytes & bytes << 1) >> 7 & 0x0101_0101_0101_0101;
        // The product gathers the eight flags in its top byte.
        mask << 8 | flags.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

#[inline]
fn each_byte(character: char, mut emit: impl FnMut(u8)) {
    let slot = KNOWN.get(character as usize);
    match slot.map_or(SEVERAL, |slot| slot.load(Ordering::Relaxed)) {
        NOTHING => {}
        UNKNOWN | SEVERAL => {
            let mut summary = NOTHING;
            fold(character, |folded| {
                if folded.kind.is_alphanumeric() {
                    summary = if summary == NOTHING { byte(folded.value) } else { SEVERAL };
                    emit(byte(folded.value));
                }
            });
            if let Some(slot) = slot {
                slot.store(summary, Ordering::Relaxed);
            }
        }
        letter => emit(letter),
    }
}
