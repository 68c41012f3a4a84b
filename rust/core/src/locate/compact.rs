//! Drops the zero bytes from a block. Most of the time that a text takes is spent here.

pub const BLOCK: usize = 64;

/// Appends the bytes of the block that are not 0.
#[inline]
pub fn push_nonzero(block: &[u8; BLOCK], out: &mut Vec<u8>) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("ssse3") && is_x86_feature_detected!("popcnt") {
        // SAFETY: the processor has both features.
        return unsafe { ssse3::push_nonzero(block, out) };
    }
    push_portably(block, out);
}

/// Has no branch that depends on the bytes: each is written, and the next one overwrites it if it is 0.
fn push_portably(block: &[u8; BLOCK], out: &mut Vec<u8>) {
    let (mut kept, mut count) = ([0; BLOCK], 0);
    for &byte in block {
        kept[count % BLOCK] = byte;
        count += usize::from(byte != 0);
    }
    out.extend_from_slice(&kept[..count]);
}

#[cfg(target_arch = "x86_64")]
mod ssse3 {
    use std::arch::x86_64::*;

    use super::BLOCK;

    /// For each mask of eight bits, the positions of those that are set.
    static SHUFFLES: [i64; 256] = {
        let (mut table, mut mask) = ([0; 256], 0);
        while mask < 256 {
            let mut bit = 8;
            while bit > 0 {
                bit -= 1;
                if mask >> bit & 1 == 1 {
                    table[mask] = table[mask] << 8 | bit;
                }
            }
            mask += 1;
        }
        table
    };

    #[target_feature(enable = "ssse3,popcnt")]
    pub fn push_nonzero(block: &[u8; BLOCK], out: &mut Vec<u8>) {
        out.reserve(BLOCK);
        let mut length = out.len();
        for eight in block.as_chunks::<8>().0 {
            let bytes = _mm_cvtsi64_si128(i64::from_le_bytes(*eight));
            let mask = !_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) as u8;
            let packed = _mm_shuffle_epi8(bytes, _mm_cvtsi64_si128(SHUFFLES[usize::from(mask)]));
            // SAFETY: each of the eight rounds writes 8 bytes and moves on by at most 8, within what was reserved.
            unsafe { _mm_storel_epi64(out.as_mut_ptr().add(length).cast(), packed) };
            length += mask.count_ones() as usize;
        }
        // SAFETY: every byte up to `length` was written above.
        unsafe { out.set_len(length) };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn both_ways_keep_the_same_bytes() {
        for mask in 0..=u8::MAX {
            let block = std::array::from_fn(|at| {
                (at as u8 + 150) * (mask.rotate_left(at as u32 / 8) >> (at % 8) & 1)
            });
            let expected: Vec<_> = [7].into_iter().chain(block).filter(|&byte| byte != 0).collect();
            for push in [super::push_nonzero, super::push_portably] {
                let mut out = vec![7];
                push(&block, &mut out);
                assert_eq!(out, expected);
            }
        }
    }
}
