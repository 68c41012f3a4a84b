//! Decodes quoted-printable, with AVX2 where the processor has it.

/// Replaces the contents of `out`.
pub(super) fn decode(body: &[u8], out: &mut Vec<u8>) {
    out.clear();
    out.reserve(body.len());
    let mut rest = body;
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
        while rest.len() >= avx2::WINDOW {
            // SAFETY: the processor has both features.
            rest = unsafe { avx2::decode_regular(rest, out) };
            rest = decode_portably(rest, avx2::WINDOW, out);
        }
    }
    rest = decode_portably(rest, usize::MAX, out);
    debug_assert!(rest.is_empty());
}

/// Decodes at least `wanted` bytes, if there are so many, and returns the rest.
fn decode_portably<'a>(body: &'a [u8], wanted: usize, out: &mut Vec<u8>) -> &'a [u8] {
    let mut rest = body;
    while body.len() - rest.len() < wanted {
        // Text that is not Latin is one escape after another, where a search would only cost time.
        if rest.first() != Some(&b'=') {
            let Some(at) = memchr::memchr(b'=', rest) else {
                out.extend_from_slice(rest);
                return &[];
            };
            out.extend_from_slice(&rest[..at]);
            rest = &rest[at..];
        }
        rest = &rest[1..];
        if let [high, low, after @ ..] = rest
            && let (Some(high), Some(low)) = (hex_digit(*high), hex_digit(*low))
        {
            out.push(high << 4 | low);
            rest = after;
            continue;
        }
        let padding = rest.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        match &rest[padding..] {
            [b'\r', b'\n', after @ ..] | [b'\n', after @ ..] | after @ [] => rest = after,
            // RFC 2045 advises keeping an `=` that starts no escape.
            _ => out.push(b'='),
        }
    }
    rest
}

fn hex_digit(byte: u8) -> Option<u8> {
    char::from(byte).to_digit(16).map(|digit| digit as u8)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    const BLOCK: usize = 32;
    /// An escape that starts at a block's last byte takes two more.
    pub const WINDOW: usize = BLOCK + 2;

    /// For each set of bytes to keep among the first eight of sixteen, and then among the last eight, the
    /// shuffle that moves them to the front.
    static PACK: [[__m128i; 256]; 2] = {
        let mut tables = [[0_u128; 256]; 2];
        let mut keep = 0;
        while keep < 256 {
            let mut byte = 8;
            while byte > 0 {
                byte -= 1;
                if keep >> byte & 1 == 1 {
                    tables[0][keep] = tables[0][keep] << 8 | byte;
                    tables[1][keep] = tables[1][keep] << 8 | (byte + 8);
                }
            }
            keep += 1;
        }
        // SAFETY: any sixteen bytes are a vector.
        unsafe { std::mem::transmute::<[[u128; 256]; 2], _>(tables) }
    };

    /// Decodes whole blocks for as long as every `=` starts an escape or a bare soft break, and returns
    /// the rest. No branch depends on where the escapes are, so none is mispredicted.
    #[target_feature(enable = "avx2,popcnt")]
    pub fn decode_regular<'a>(body: &'a [u8], out: &mut Vec<u8>) -> &'a [u8] {
        out.reserve(body.len());
        let room = out.spare_capacity_mut().as_mut_ptr();
        let (mut rest, mut written) = (body, 0);
        // The first bytes of a block that belong to the last one's escape.
        let mut carried = 0_u64;
        let mut next = rest.first_chunk().and_then(|window| classify(window));
        while let Some((decoded, dropped)) = next {
            // A load may have to wait until the address of every earlier store is known. So the next block
            // is read before this one is written.
            next = rest[BLOCK..].first_chunk().and_then(|window| classify(window));
            let (front, back) = (_mm256_castsi256_si128(decoded), _mm256_extracti128_si256(decoded, 1));
            let eighths = [(front, &PACK[0]), (front, &PACK[1]), (back, &PACK[0]), (back, &PACK[1])];
            for ((half, pack), keep) in eighths.into_iter().zip((!(carried | dropped)).to_le_bytes()) {
                let packed = _mm_shuffle_epi8(half, pack[usize::from(keep)]);
                // SAFETY: no more has been written than was read before these eight bytes of the body,
                // and there is room for the whole body.
                unsafe { _mm_storel_epi64(room.add(written).cast(), packed) };
                written += keep.count_ones() as usize;
            }
            (rest, carried) = (&rest[BLOCK..], dropped >> BLOCK);
        }
        // SAFETY: the stores have filled `written` bytes of the spare capacity.
        unsafe { out.set_len(out.len() + written) };
        &rest[carried.count_ones() as usize..]
    }

    /// The block with each escape's value in place of its `=`, and a bit for each byte of the window to drop.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn classify(window: &[u8; WINDOW]) -> Option<(__m256i, u64)> {
        // SAFETY: each load ends within the window.
        let [bytes, second, third] =
            [0, 1, 2].map(|skip| unsafe { _mm256_loadu_si256(window.as_ptr().add(skip).cast()) });
        let is_equals = is(bytes, b'=');
        let (high, low) = (hex_digits(second), hex_digits(third));
        let equals = bits(is_equals);
        let escapes = equals & !bits(_mm256_adds_epu8(_mm256_or_si256(high, low), splat(0x70)));
        let crlf_breaks = equals & bits(_mm256_and_si256(is(second, b'\r'), is(third, b'\n')));
        let triples = escapes | crlf_breaks;
        if triples != equals && triples | equals & bits(is(second, b'\n')) != equals {
            return None;
        }
        // The shift is of 16-bit lanes, so a neighbour that is no digit must lose its high bits first.
        let values = _mm256_or_si256(_mm256_slli_epi16(_mm256_and_si256(high, splat(15)), 4), low);
        let decoded = _mm256_blendv_epi8(bytes, values, is_equals);
        Some((decoded, equals ^ escapes | equals << 1 | triples << 2))
    }

    /// Each byte's value as a hex digit, or 16 or more if it is none.
    #[target_feature(enable = "avx2")]
    fn hex_digits(bytes: __m256i) -> __m256i {
        // With `9` moved to the top, all that follows it wraps round to below `0`.
        let at_top = _mm256_add_epi8(bytes, splat(0xFF - b'9'));
        let digit = _mm256_sub_epi8(_mm256_subs_epu8(at_top, splat(6)), splat(0xF0));
        let letter = _mm256_sub_epi8(_mm256_or_si256(bytes, splat(0x20)), splat(b'a'));
        _mm256_min_epu8(digit, _mm256_adds_epu8(letter, splat(10)))
    }

    #[target_feature(enable = "avx2")]
    fn is(bytes: __m256i, wanted: u8) -> __m256i {
        _mm256_cmpeq_epi8(bytes, splat(wanted))
    }

    #[target_feature(enable = "avx2")]
    fn splat(byte: u8) -> __m256i {
        _mm256_set1_epi8(byte as i8)
    }

    #[target_feature(enable = "avx2")]
    fn bits(mask: __m256i) -> u64 {
        (_mm256_movemask_epi8(mask) as u32).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mhtml::plain_decoder;

    fn assert_agree(body: &[u8]) {
        let (mut chosen, mut portable) = (b"stale".to_vec(), Vec::new());
        decode(body, &mut chosen);
        decode_portably(body, usize::MAX, &mut portable);
        let expected = plain_decoder::decode(body);
        assert_eq!([&chosen, &portable], [&expected; 2], "{}", body.escape_ascii());
    }

    /// If it gave up on ordinary text, the other tests would pass without trying it.
    #[test]
    #[cfg(target_arch = "x86_64")]
    fn avx2_decodes_all_but_the_end_of_a_regular_body() {
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            let body = "caf=C3=a9 au=\r\n lait=\n\r\n".repeat(40);
            // SAFETY: the processor has both features.
            let rest = unsafe { avx2::decode_regular(body.as_bytes(), &mut Vec::new()) };
            assert!(rest.len() < avx2::WINDOW, "{} bytes are left", rest.len());
        }
    }

    #[test]
    fn decoders_agree_on_any_two_bytes_after_an_equals_sign() {
        for at in [0, 15, 29, 30, 31, 32] {
            for pair in 0..=u16::MAX {
                let mut body = [b'a'; 70];
                body[at] = b'=';
                body[at + 1..at + 3].copy_from_slice(&pair.to_le_bytes());
                assert_agree(&body);
            }
        }
    }

    #[test]
    fn decoders_agree_on_mixtures() {
        let pieces =
            ["a", "plain text", "=C3", "=a9", "=\r\n", "=\n", "\r\n", "é", "=", "= \t", "=4", "=\r", " "];
        let mut noise = blake3::Hasher::new().finalize_xof();
        for round in 0..20_000 {
            let mut draws = vec![0; round % 701];
            noise.fill(&mut draws);
            let kinds = 1 + round % pieces.len();
            let body: String = draws.iter().map(|&draw| pieces[usize::from(draw) % kinds]).collect();
            assert_agree(body.as_bytes());
        }
    }
}
