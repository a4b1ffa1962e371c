//! Which cells of a space some doubles are of. They are numbered as a space of their own.

use std::ops::Range;

use crate::grid::Rect;

/// Cut across the rows or the columns.
pub(super) struct Slab {
    /// Of the space.
    pub axis: usize,
    /// The cells that it owns, in its own coordinates. The rest are halos.
    pub own: Range<usize>,
    /// In the space's coordinates. On a torus it may lie past the ends.
    held: Range<i64>,
    /// The space's cells along the axis, and from one of those to the next in cell order.
    side: usize,
    pub stride: usize,
}

impl Slab {
    /// The axis is the grid's, x or y.
    pub fn new(dim: &[usize], axis: usize, own: Range<i64>, held: Range<i64>) -> Self {
        let axis = 1 - axis;
        Self {
            axis,
            own: (own.start - held.start) as usize..(own.end - held.start) as usize,
            held,
            side: dim[axis],
            stride: dim[axis + 1..].iter().product(),
        }
    }

    /// Its cells along the axis.
    pub fn len(&self) -> usize {
        (self.held.end - self.held.start) as usize
    }

    /// The space's coordinate for one of its own.
    #[inline]
    pub fn placed(&self, at: usize) -> usize {
        match at as i64 + self.held.start {
            at if (at as usize) < self.side => at as usize,
            at => at.rem_euclid(self.side as i64) as usize,
        }
    }

    /// The indices, among its `cells`, of those with these coordinates along the axis.
    pub fn runs(&self, lines: Range<usize>, cells: usize) -> impl Iterator<Item = Range<usize>> {
        let firsts = (0..cells).step_by(self.len() * self.stride);
        firsts.map(move |first| first + lines.start * self.stride..first + lines.end * self.stride)
    }

    /// The place in the space's cell order of a cell that it owns.
    pub fn outward(&self, index: usize) -> usize {
        let (line, rest) = (index / self.stride, index % self.stride);
        (line / self.len() * self.side + self.placed(line % self.len())) * self.stride + rest
    }

    /// The reverse of [`Self::outward`], if it owns the cell.
    pub fn inward(&self, cell: usize) -> Option<usize> {
        let (line, rest) = (cell / self.stride, cell % self.stride);
        let at = (line % self.side).checked_add_signed(-self.held.start as isize)?;
        (self.own.contains(&at)).then(|| (line / self.side * self.len() + at) * self.stride + rest)
    }

    /// A box of the grid, in its own coordinates.
    pub fn within(&self, mut rect: Rect) -> Rect {
        rect.origin[1 - self.axis] -= self.held.start;
        rect
    }

    /// The cells of a box of the grid that it owns.
    pub fn owned(&self, rect: Rect) -> Option<Rect> {
        let [start, end] = [self.own.start, self.own.end].map(|at| at as i64 + self.held.start);
        rect.cut(1 - self.axis, start..end)
    }
}
