//! Packed rectangles: the one form in which cells enter and leave an engine.

use std::ops::Range;

use super::Size;

/// A box of cells. A side that the grid lacks has origin 0 and extent 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Rect {
    pub origin: [i64; 3],
    pub extent: [usize; 3],
}

impl Rect {
    /// A good number of cells for [`Self::bands`]: a few megabytes when unpacked.
    pub const BAND: usize = 1 << 20;

    /// The whole of a grid.
    pub fn whole(size: Size) -> Self {
        Self {
            origin: [0; 3],
            extent: size.extent(),
        }
    }

    /// The number of rows, over all layers.
    pub fn rows(&self) -> usize {
        self.extent[1] * self.extent[2]
    }

    /// The number of cells, saturating at `u64::MAX`.
    pub fn cells(&self) -> u64 {
        Size::from(self.extent).cells()
    }

    /// The same box, this much further along each axis.
    pub fn moved(mut self, by: [i64; 3]) -> Self {
        self.origin = [0, 1, 2].map(|axis| self.origin[axis] + by[axis]);
        self
    }

    /// Its coordinates along an axis.
    pub fn along(&self, axis: usize) -> Range<i64> {
        self.origin[axis]..self.origin[axis] + self.extent[axis] as i64
    }

    /// The same box, but at these coordinates along an axis.
    pub fn with(mut self, axis: usize, along: Range<i64>) -> Self {
        (self.origin[axis], self.extent[axis]) = (along.start, (along.end - along.start) as usize);
        self
    }

    /// Its cells within these coordinates along an axis, if it has any.
    pub fn cut(self, axis: usize, within: Range<i64>) -> Option<Self> {
        let own = self.along(axis);
        let both = own.start.max(within.start)..own.end.min(within.end);
        (!both.is_empty()).then(|| self.with(axis, both))
    }

    /// Its cells within another box, if it has any.
    pub fn within(self, other: Self) -> Option<Self> {
        (0..3).try_fold(self, |rect, axis| rect.cut(axis, other.along(axis)))
    }

    /// The least box that holds both.
    pub fn hull(self, other: Self) -> Self {
        (0..3).fold(self, |hull, axis| {
            let [a, b] = [self, other].map(|rect| rect.along(axis));
            hull.with(axis, a.start.min(b.start)..a.end.max(b.end))
        })
    }

    /// The coordinates of the cell at this place in the order of rows.
    pub fn position(&self, index: usize) -> [i64; 3] {
        let [width, height, _] = self.extent;
        let within = [
            index % width,
            index / width % height,
            index / width / height,
        ];
        std::array::from_fn(|axis| self.origin[axis] + within[axis] as i64)
    }

    /// Splits into runs of whole rows, in order, each within one layer and of about `cells` cells.
    pub fn bands(self, cells: usize) -> impl Iterator<Item = Self> {
        let Self {
            origin: [x, y, z],
            extent: [width, height, depth],
        } = self;
        let rows = (cells / width.max(1)).max(1);
        (0..depth).flat_map(move |layer| {
            (0..height).step_by(rows).map(move |top| Self {
                origin: [x, y + top as i64, z + layer as i64],
                extent: [width, rows.min(height - top), 1],
            })
        })
    }

    /// Splits across an axis alone, in order, into boxes of about [`Self::BAND`] cells or the least there can
    /// be. Along x that is a word of bits.
    pub fn slices(self, axis: usize) -> impl Iterator<Item = Self> {
        let (along, grain) = (self.along(axis), if axis == 0 { 32 } else { 1 });
        let each = self.with(axis, 0..1).cells().max(1);
        let step = (Self::BAND as u64 / each).max(1).next_multiple_of(grain);
        let starts = along.clone().step_by(step as usize);
        starts.map(move |start| self.with(axis, start..along.end.min(start + step as i64)))
    }
}

/// One field's codes (see `Field::encode`) over a rectangle, in as few bits as is convenient.
///
/// Rows are numbered through the layers. Each starts on a word, with its leftmost cell lowest.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Patch {
    pub rect: Rect,
    bits: usize,
    words: Vec<u32>,
    /// If the codes are the high words of doubles, each cell's low word.
    low_words: Vec<u32>,
}

/// The half of a double that has its sign, its exponent and its first six digits.
pub(crate) fn high_word(double: f64) -> u32 {
    (double.to_bits() >> 32) as u32
}

impl Patch {
    /// A patch of zeros, for codes of up to `bits` bits.
    pub fn new(rect: Rect, bits: u32) -> Self {
        let bits = bits.next_power_of_two() as usize;
        let words = vec![0; (rect.extent[0] * bits).div_ceil(32) * rect.rows()];
        let low_words = Vec::new();
        Self {
            rect,
            bits,
            words,
            low_words,
        }
    }

    /// A patch in which every cell has one code.
    pub fn filled(rect: Rect, bits: u32, code: u32) -> Self {
        let mut patch = Self::new(rect, bits);
        if code != 0 {
            let codes = vec![code; rect.extent[0]];
            (0..rect.rows()).for_each(|row| patch.pack_row(row, &codes));
        }
        patch
    }

    /// The bytes of the codes of a box, without any low words.
    pub fn bytes_for(rect: Rect, bits: u32) -> usize {
        4 * (rect.extent[0] * bits.next_power_of_two() as usize).div_ceil(32) * rect.rows()
    }

    pub fn bytes(&self) -> usize {
        4 * (self.words.len() + self.low_words.len())
    }

    /// Its words, little-endian, and then any low words.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.append_to(&mut bytes);
        bytes
    }

    /// Adds [`Self::to_bytes`] to some others.
    pub fn append_to(&self, bytes: &mut Vec<u8>) {
        for words in [&self.words, &self.low_words] {
            bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
        }
    }

    /// The reverse of [`Self::to_bytes`], unless they are too few or too many.
    pub fn from_bytes(rect: Rect, bits: u32, bytes: &[u8]) -> Option<Self> {
        let (high, low) = bytes.split_at_checked(Self::bytes_for(rect, bits))?;
        let words = |bytes: &[u8]| {
            Vec::from_iter(bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)))
        };
        (low.is_empty() || (bits == 32 && low.len() == high.len())).then(|| Self {
            rect,
            bits: bits.next_power_of_two() as usize,
            words: words(high),
            low_words: words(low),
        })
    }

    /// A patch of doubles, one for each cell, row by row.
    pub fn of_doubles(rect: Rect, doubles: impl IntoIterator<Item = f64>) -> Self {
        let halves = doubles
            .into_iter()
            .map(|it| (high_word(it), it.to_bits() as u32));
        let (words, low_words) = halves.unzip();
        Self {
            rect,
            bits: 32,
            words,
            low_words,
        }
    }

    /// Every cell of a patch of doubles, row by row.
    pub fn doubles(&self) -> impl Iterator<Item = f64> {
        (0..self.words.len()).map(|cell| self.double(cell, 0))
    }

    #[inline]
    pub fn double(&self, x: usize, row: usize) -> f64 {
        let cell = row * self.rect.extent[0] + x;
        let low = self.low_words.get(cell).copied().unwrap_or(0);
        f64::from_bits(u64::from(self.words[cell]) << 32 | u64::from(low))
    }

    #[inline]
    pub fn set_double(&mut self, x: usize, row: usize, double: f64) {
        let cell = row * self.rect.extent[0] + x;
        self.low_words.resize(self.words.len(), 0);
        (self.words[cell], self.low_words[cell]) = (high_word(double), double.to_bits() as u32);
    }

    /// Gives a cell the value of one in another patch of the same field.
    #[inline]
    pub fn copy(&mut self, [x, row]: [usize; 2], from: &Self, at: [usize; 2]) {
        match from.low_words.is_empty() {
            true => self.set(x, row, from.get(at[0], at[1])),
            false => self.set_double(x, row, from.double(at[0], at[1])),
        }
    }

    /// A patch of 32-bit codes, which are given row by row.
    pub fn of_words(rect: Rect, words: Vec<u32>) -> Self {
        debug_assert_eq!(words.len() as u64, rect.cells());
        let (bits, low_words) = (32, Vec::new());
        Self {
            rect,
            bits,
            words,
            low_words,
        }
    }

    /// The bits that a cell takes here: 1, 2, 4, 8, 16 or 32.
    pub fn bits(&self) -> usize {
        self.bits
    }

    fn pitch(&self) -> usize {
        (self.rect.extent[0] * self.bits).div_ceil(32)
    }

    /// The words of a row. Bits past its last cell are zero.
    pub fn row(&self, row: usize) -> &[u32] {
        &self.words[row * self.pitch()..][..self.pitch()]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u32] {
        let pitch = self.pitch();
        &mut self.words[row * pitch..][..pitch]
    }

    #[inline]
    pub fn get(&self, x: usize, row: usize) -> u32 {
        let bit = x * self.bits;
        self.words[row * self.pitch() + bit / 32] >> (bit % 32) & u32::MAX >> (32 - self.bits)
    }

    #[inline]
    pub fn set(&mut self, x: usize, row: usize, code: u32) {
        let (bit, mask) = (x * self.bits, u32::MAX >> (32 - self.bits));
        let index = row * self.pitch() + bit / 32;
        let word = &mut self.words[index];
        *word = *word & !(mask << (bit % 32)) | (code & mask) << (bit % 32);
    }

    /// Replaces a row with these codes, each of which fits in [`Self::bits`].
    pub fn pack_row(&mut self, row: usize, codes: &[u32]) {
        let bits = self.bits;
        for (word, codes) in self.row_mut(row).iter_mut().zip(codes.chunks(32 / bits)) {
            let shifted = codes.iter().enumerate().map(|(x, code)| code << (x * bits));
            *word = shifted.fold(0, |word, code| word | code);
        }
    }

    /// The number of the row at these coordinates.
    fn row_at(&self, [_, y, z]: [i64; 3]) -> usize {
        let [_, top, front] = self.rect.origin;
        (z - front) as usize * self.rect.extent[1] + (y - top) as usize
    }

    /// Gives some cells of a row, from `x` on, those of another patch from `at` on.
    fn copy_run(&mut self, [x, row]: [usize; 2], from: &Self, at: [usize; 2], cells: usize) {
        let (each, is_plain) = (32 / self.bits, from.low_words.is_empty());
        let is_aligned = is_plain && x.is_multiple_of(each) && at[0].is_multiple_of(each);
        let words = if is_aligned { cells / each } else { 0 };
        self.row_mut(row)[x / each..][..words]
            .copy_from_slice(&from.row(at[1])[at[0] / each..][..words]);
        (words * each..cells).for_each(|it| self.copy([x + it, row], from, [at[0] + it, at[1]]));
    }

    /// A copy of a box within it.
    pub fn crop(&self, rect: Rect) -> Self {
        let (mut part, width) = (Self::new(rect, self.bits as u32), rect.extent[0]);
        let left = (rect.origin[0] - self.rect.origin[0]) as usize;
        for row in 0..rect.rows() {
            part.copy_run(
                [0, row],
                self,
                [left, self.row_at(rect.position(row * width))],
                width,
            );
        }
        part
    }

    /// Takes the cells of a patch that lies within it.
    pub fn paste(&mut self, part: &Self) {
        let (left, width) = (
            (part.rect.origin[0] - self.rect.origin[0]) as usize,
            part.rect.extent[0],
        );
        for row in 0..part.rect.rows() {
            self.copy_run(
                [left, self.row_at(part.rect.position(row * width))],
                part,
                [0, row],
                width,
            );
        }
    }

    /// As [`Self::codes`], but all at once and several times faster.
    pub fn unpack(&self) -> Vec<u32> {
        let mut codes = Vec::with_capacity(self.rect.extent[0] * self.rect.rows());
        (0..self.rect.rows()).for_each(|row| codes.extend(self.row_codes(row)));
        codes
    }

    /// The codes of one row.
    #[inline]
    pub fn row_codes(&self, row: usize) -> impl Iterator<Item = u32> {
        let (words, bits, mask) = (self.row(row), self.bits, u32::MAX >> (32 - self.bits));
        (0..self.rect.extent[0]).map(move |x| words[x * bits / 32] >> (x * bits % 32) & mask)
    }

    /// The column and the code of each cell of a row whose code is not this one.
    pub fn unlike(&self, usual: u32, row: usize) -> impl Iterator<Item = (usize, u32)> {
        let (bits, mask) = (self.bits, u32::MAX >> (32 - self.bits));
        let (filled, width) = (usual * (u32::MAX / mask), self.rect.extent[0]);
        let words = self.row(row).iter().enumerate();
        let cells = words.flat_map(move |(index, &word)| {
            let mut left = word ^ filled;
            std::iter::from_fn(move || {
                let at = (left != 0).then(|| left.trailing_zeros() as usize & !(bits - 1))?;
                left &= !(mask << at);
                Some(((32 * index + at) >> bits.ilog2(), word >> at & mask))
            })
        });
        cells.take_while(move |&(x, _)| x < width)
    }

    /// The places, in the order of rows, at which a patch of the same box and field differs.
    pub fn differences(&self, other: &Self) -> impl Iterator<Item = usize> {
        let pairs = self.codes().zip(other.codes()).enumerate();
        let is_low_same = |place| self.low_words.get(place) == other.low_words.get(place);
        pairs.filter_map(move |(place, (a, b))| (a != b || !is_low_same(place)).then_some(place))
    }

    /// Every code, row by row.
    pub fn codes(&self) -> impl Iterator<Item = u32> {
        (0..self.rect.rows()).flat_map(|row| self.row_codes(row))
    }
}
