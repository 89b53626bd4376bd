//! Integer and floating-point literals.

use super::lexer::decimal;
use crate::ir::Type;
use crate::llvm::constant::{Constants, Form};

/// More than the widest integer needs.
const MOST_DIGITS: usize = 20_000;

/// An integer, wrapped to `ty`.
#[inline]
pub fn integer(text: &[u8], ty: Type, pools: &mut Constants) -> Option<Form> {
    let (is_negative, digits) =
        text.strip_prefix(b"-").map_or((false, text), |digits| (true, digits));
    if ty.bits() <= 64
        && let Some(magnitude) = decimal(digits)
    {
        return Some(Form::Bits(
            if is_negative { magnitude.wrapping_neg() } else { magnitude } & ty.mask(),
        ));
    }
    let (radix, digits) = digits.strip_prefix(b"u0x").map_or((10, digits), |digits| (16, digits));
    if digits.is_empty() || digits.len() > MOST_DIGITS {
        return None;
    }
    let mut words = vec![0; ty.bits().div_ceil(32) as usize];
    for &digit in digits {
        multiply_and_add(&mut words, radix, char::from(digit).to_digit(radix)?);
    }
    if is_negative {
        words.iter_mut().for_each(|word| *word = !*word);
        multiply_and_add(&mut words, 1, 1);
    }
    *words.last_mut()? &= u32::MAX >> (ty.bits().wrapping_neg() % 32);
    let start = pools.words.add(words).range().start;
    Some(pools.wide_since(start))
}

fn multiply_and_add(words: &mut [u32], factor: u32, mut carry: u32) {
    for word in words {
        let sum = u64::from(*word) * u64::from(factor) + u64::from(carry);
        (*word, carry) = (sum as u32, (sum >> 32) as u32);
    }
}

/// A float that `ty` holds exactly. All but those with a letter after `0x` are written as doubles.
pub fn float(text: &[u8], ty: Type, pools: &mut Constants) -> Option<Form> {
    let text = std::str::from_utf8(text).ok()?;
    let double = match (text.strip_prefix("0x"), ty) {
        (Some(digits), Type::F128) => {
            let halves = u128::from_str_radix(digits.strip_prefix('L')?, 16).ok()?;
            let words = [64, 96, 0, 32].map(|shift| (halves >> shift) as u32);
            let start = pools.words.add(words).range().start;
            return Some(pools.wide_since(start));
        }
        (Some(digits), Type::F16 | Type::BF16) if digits.starts_with(['H', 'R']) => {
            let digits = digits.strip_prefix(if ty == Type::F16 { 'H' } else { 'R' })?;
            return Some(Form::Bits(u16::from_str_radix(digits, 16).ok()?.into()));
        }
        (Some(digits), _) => u64::from_str_radix(digits, 16).ok()?,
        (None, _) if text.contains('.') => text.parse::<f64>().ok()?.to_bits(),
        (None, _) => return None,
    };
    match ty {
        Type::F64 => Some(double),
        Type::F32 => narrow(double, 8, 23),
        Type::F16 => narrow(double, 5, 10),
        Type::BF16 => narrow(double, 8, 7),
        _ => None,
    }
    .map(Form::Bits)
}

/// A double in a format with fields of these widths, if nothing is lost. A NaN keeps its payload.
fn narrow(double: u64, exponent_bits: u32, fraction_bits: u32) -> Option<u64> {
    let (exponent, fraction) = ((double >> 52 & 0x7ff) as i32, double & ((1 << 52) - 1));
    let highest = (1 << exponent_bits) - 1;
    let dropped = 52 - fraction_bits;
    let (exponent, fraction, dropped) = match exponent - 1023 + highest / 2 {
        _ if exponent == 0x7ff => (highest, fraction, dropped),
        _ if double << 1 == 0 => (0, 0, 0),
        biased if biased >= highest => return None,
        biased @ 1.. => (biased, fraction, dropped),
        biased => (0, fraction | 1 << 52, dropped + (1 - biased) as u32),
    };
    let sign = double >> 63 << (exponent_bits + fraction_bits);
    (fraction.trailing_zeros() >= dropped)
        .then(|| sign | (exponent as u64) << fraction_bits | fraction >> dropped)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_narrow_exactly_or_not_at_all() {
        for single in [1.5f32, -0.0, f32::MAX, f32::MIN_POSITIVE, 1e-45, -3e-41, f32::INFINITY] {
            assert_eq!(narrow(f64::from(single).to_bits(), 8, 23), Some(single.to_bits().into()));
        }
        for double in [0.1f64, 1e39, 1e-46, 5e-324] {
            assert_eq!(narrow(double.to_bits(), 8, 23), None);
        }
        assert_eq!(narrow(0x7ff4_0000_0000_0000, 8, 23), Some(0x7fa0_0000));
        assert_eq!(narrow(65504f64.to_bits(), 5, 10), Some(0x7bff));
    }
}
