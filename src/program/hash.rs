//! Hashes of 64 bits, from Steele, Lea and Flood's SplitMix. Snapshots and CD++'s draws depend on them.

/// What its state grows by.
pub(crate) const STRIDE: u64 = 0x9e37_79b9_7f4a_7c15;

/// Its finalizer.
pub(crate) fn mix(mut word: u64) -> u64 {
    word = (word ^ word >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ word >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ word >> 31
}

/// A key that depends on every bit of each part, and on their order.
pub(crate) fn key(parts: impl IntoIterator<Item = u64>) -> u64 {
    (parts.into_iter()).fold(0, |key, part| mix((key ^ part).wrapping_add(STRIDE)))
}
