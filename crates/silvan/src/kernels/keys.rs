//! Turns floats into *keys*: unsigned integers that sort like the floats that they stand for.

/// The key of positive infinity. Larger keys stand for no number.
pub(crate) const INFINITY_KEY: u32 = 0xFF80_0000;

const SIGN_BIT: u32 = 1 << 31;

/// Both zeros get the same key.
#[inline(always)]
pub(crate) fn float_key(value: f32, key_of_nan: u32) -> u32 {
    // Adding zero turns a negative zero into a positive one.
    let bits = (value + 0.0).to_bits();
    if value.is_nan() { key_of_nan } else { sortable(bits) }
}

/// A float's bits are a sign and a magnitude. Flipping the sign puts positive numbers above negative ones, and flipping
/// the magnitude of negative numbers reverses their order.
#[inline(always)]
fn sortable(bits: u32) -> u32 {
    let ones_if_negative = (bits as i32 >> 31) as u32;
    bits ^ (ones_if_negative | SIGN_BIT)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_compare_like_their_floats() {
        let values = [f32::NEG_INFINITY, f32::MIN, -1.5, -1e-45, -0.0, 0.0, 1e-45, 1.0, f32::MAX, f32::INFINITY];
        for (a, b) in values.iter().flat_map(|&a| values.map(|b| (a, b))) {
            assert_eq!(float_key(a, 0).partial_cmp(&float_key(b, 0)), a.partial_cmp(&b), "{a} and {b}");
        }
        assert_eq!(float_key(f32::INFINITY, 0), INFINITY_KEY);
    }
}
