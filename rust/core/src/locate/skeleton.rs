//! A text's skeleton: one byte for each of its folded letters and digits, and nothing else.
//!
//! No harmless change to a quote changes its skeleton, so a plain search of it finds every place worth reading.
//! Letters beyond ASCII share bytes. That costs a little time, and never decides a verdict.

use std::sync::atomic::{AtomicU8, Ordering};

use super::fold::fold;

const BLOCK: usize = 64;

/// By code point, filled in as characters are met: the character's one byte, or one of the three values below.
static KNOWN: [AtomicU8; 1 << 16] = [const { AtomicU8::new(UNKNOWN) }; 1 << 16];
const UNKNOWN: u8 = 0;
const NOTHING: u8 = 1;
const SEVERAL: u8 = 2;

/// The byte of each ASCII letter and digit, and otherwise 0.
const ASCII: [u8; 256] = {
    let (mut table, mut byte) = ([0; 256], 0u8);
    while byte < 128 {
        if byte.is_ascii_alphanumeric() {
            table[byte as usize] = byte.to_ascii_lowercase();
        }
        byte += 1;
    }
    table
};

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
        for (number, block) in text.as_bytes().chunks(BLOCK).enumerate() {
            before_block.push(letters.len());
            if block.is_ascii() {
                push_ascii(block, &mut letters);
            } else {
                let start = boundary_from(text, number * BLOCK);
                let end = boundary_from(text, number * BLOCK + block.len());
                text[start..end].chars().for_each(|character| each_byte(character, |it| letters.push(it)));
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

/// Has no branch that depends on the text: each byte is written, and the next one overwrites it if it is no letter.
fn push_ascii(block: &[u8], letters: &mut Vec<u8>) {
    let (mut kept, mut count) = ([0; 256], 0u8);
    for &byte in block {
        let letter = ASCII[usize::from(byte)];
        kept[usize::from(count)] = letter;
        count += u8::from(letter != 0);
    }
    letters.extend_from_slice(&kept[..usize::from(count)]);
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
