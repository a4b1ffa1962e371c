//! Random draws, defined once for all engines.
//!
//! Each run of 32 cells along x has, in each generation, a random stream for each call site.
//! [`chance`] makes bit planes of it, so that one word serves 32 cells; [`Draws::bits`] gives each
//! cell a whole word.

/// The step between the counters of a stream: 2^32 over the golden ratio.
pub(crate) const STRIDE: u32 = 0x9e37_79b9;

/// The multipliers of [`mix`], which Chris Wellons' search found to have the least bias.
pub(crate) const MULTIPLIERS: [u32; 2] = [0x7feb_352d, 0x846c_a68b];

/// What the two keys of a generation are hashed from: the first bits of pi.
pub(crate) const KEY_STARTS: [u32; 2] = [0x243f_6a88, 0x85a3_08d3];

/// The gap between two floats that `random()` can give: 2^-24.
pub(crate) const UNIT: f32 = 1.0 / (1 << 24) as f32;

/// Scrambles a word, reversibly.
#[inline(always)]
pub(crate) fn mix(word: u32) -> u32 {
    finish_mixing(word ^ word >> 16)
}

#[inline(always)]
fn finish_mixing(word: u32) -> u32 {
    let word = word.wrapping_mul(MULTIPLIERS[0]);
    let word = (word ^ word >> 15).wrapping_mul(MULTIPLIERS[1]);
    word ^ word >> 16
}

/// The word with this index in a stream.
#[inline(always)]
fn word(stream: u32, index: u32) -> u32 {
    mix(stream.wrapping_add(index.wrapping_mul(STRIDE)))
}

/// Hashes a number into a key, its low half first.
fn absorb(key: u32, number: u64) -> u32 {
    word(word(key ^ number as u32, 1) ^ (number >> 32) as u32, 1)
}

/// The bit plane with this index in a stream. The first step of [`mix`] is linear in xor, and a
/// stream is random already, so that step would add nothing here.
#[inline(always)]
pub(crate) fn plane(stream: u32, index: u32) -> u32 {
    finish_mixing(stream ^ index.wrapping_mul(STRIDE))
}

/// Which of `lanes` draw a number below `threshold`; all do for `u32::MAX`.
///
/// Plane 0 holds the top bit of each lane's number. A lane is decided by the first
/// bit that differs from the threshold's, so few planes are needed.
#[inline]
pub(crate) fn chance(stream: u32, threshold: u32, lanes: u32) -> u32 {
    if threshold == u32::MAX {
        return lanes;
    }
    let (mut below, mut open, mut rest, mut index) = (0, lanes, threshold, 0);
    while open != 0 && rest != 0 {
        let plane = plane(stream, index);
        if rest >> 31 == 1 {
            below |= open & !plane;
            open &= plane;
        } else {
            open &= !plane;
        }
        (rest, index) = (rest << 1, index + 1);
    }
    below
}

/// How far into a stream the words of a call site start.
pub(crate) fn site_offset(site: u32) -> u32 {
    site.wrapping_mul(32).wrapping_mul(STRIDE)
}

/// The draws of one generation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Draws {
    /// Two words, so that two generations of a long run do not share their draws by accident.
    pub keys: [u32; 2],
}

impl Draws {
    pub fn new(seed: u64, generation: u64) -> Self {
        Self {
            keys: Self::seeded(seed).map(|key| absorb(key, generation)),
        }
    }

    /// What each key is made of, with the generation.
    pub fn seeded(seed: u64) -> [u32; 2] {
        KEY_STARTS.map(|start| absorb(start, seed))
    }

    fn stream(&self, [x, y, z]: [u32; 3], site: u32) -> u32 {
        let row = mix(word(self.keys[0], z) ^ y);
        let column = self.keys[1].wrapping_add((x / 32).wrapping_mul(STRIDE));
        mix(row ^ column).wrapping_add(site_offset(site))
    }

    /// 32 random bits for a cell.
    pub fn bits(&self, cell: [u32; 3], site: u32) -> u32 {
        word(self.stream(cell, site), cell[0] % 32)
    }

    /// Whether a cell draws a number below `threshold`.
    pub fn chance(&self, cell: [u32; 3], site: u32, threshold: u32) -> bool {
        chance(self.stream(cell, site), threshold, 1 << (cell[0] % 32)) != 0
    }
}
