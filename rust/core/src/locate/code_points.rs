//! Encodes code points as UTF-8, many at a time. Python's own encoder takes them one by one.

use std::hint::select_unpredictable as select;

use super::compact::{BLOCK, push_nonzero};

/// Lone surrogates become private-use characters of the last plane, one for one, so that indexes keep their meaning.
const SURROGATE_SHIFT: u32 = 0x10_F000 - 0xD800;
const RUN: usize = BLOCK / 2;

/// Appends one character for each code point.
pub fn push_code_points(codes: &[u32], out: &mut String) {
    let (runs, rest) = codes.as_chunks::<RUN>();
    for run in runs {
        if !push_run(run, out) {
            out.extend(run.iter().map(character));
        }
    }
    out.extend(rest.iter().map(character));
}

fn character(&code: &u32) -> char {
    let shifted = || char::from_u32(code.saturating_add(SURROGATE_SHIFT));
    char::from_u32(code).or_else(shifted).unwrap_or(char::REPLACEMENT_CHARACTER)
}

/// Gives every character the same room, with no branch, and then drops the zeros that pad it.
/// False, with nothing done, if the run has a NUL, a surrogate or a character of four bytes.
#[inline]
fn push_run(run: &[u32; RUN], out: &mut String) -> bool {
    // SAFETY: each way below appends whole characters in UTF-8, and none that is a surrogate.
    let out = unsafe { out.as_mut_vec() };
    let bits = run.iter().fold(0, |bits, code| bits | code);
    if bits < 0x80 {
        out.extend_from_slice(&run.map(|code| code as u8));
        return true;
    }
    if bits > 0xFFFF || run.iter().fold(false, |any, &code| any | (code == 0) | (code >> 11 == 0x1B)) {
        return false;
    }
    let mut block = [0; BLOCK];
    if bits < 0x800 {
        for (slot, &code) in block.as_chunks_mut::<2>().0.iter_mut().zip(run) {
            *slot = (one_or_two_bytes(code) as u16).to_le_bytes();
        }
        push_nonzero(&block, out);
        return true;
    }
    for half in run.as_chunks::<{ RUN / 2 }>().0 {
        for (slot, &code) in block.as_chunks_mut::<4>().0.iter_mut().zip(half) {
            let three = 0x80_80E0 | code >> 12 | (code << 2 & 0x3F00) | (code & 0x3F) << 16;
            *slot = select(code < 0x800, one_or_two_bytes(code), three).to_le_bytes();
        }
        push_nonzero(&block, out);
    }
    true
}

#[inline]
fn one_or_two_bytes(code: u32) -> u32 {
    select(code < 0x80, code, 0x80C0 | code >> 6 | (code & 0x3F) << 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_point_is_encoded_as_it_is_alone() {
        for code in (0..0x1_0100).chain([0x10_FFFF]) {
            for beside in [0x20, 0x436, 0x3042] {
                let (codes, mut text) = ([code, beside].repeat(RUN / 2 + 1), String::new());
                push_code_points(&codes, &mut text);
                assert_eq!(text.as_bytes(), codes.iter().map(character).collect::<String>().as_bytes());
            }
        }
    }
}
