//! Where a world is cut, how deep its halos are, and which slab has the cells of each.

use std::ops::Range;

use crate::grid::{Boundary, Domain, Rect};
use crate::plan::Plan;
use crate::program::Stage;
use crate::{Error, Result};

/// The generations that a halo may last for, best first. Each is a multiple of the depths that engines fuse.
pub(super) const LASTING: [usize; 8] = [192, 96, 48, 16, 8, 4, 2, 1];

/// A halo of more rows than this lasts for fewer generations instead, unless its slabs are thick.
pub(crate) const USUAL_HALO: usize = 32;

/// A slab's halo may be this small a part of it. Deeper ones trade less often, but a rank computes six
/// of them besides its own rows.
#[cfg(any(feature = "gpu", feature = "mpi"))]
const THICKNESS: usize = 256;

/// Slabs across one axis of a world.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub domain: Domain,
    pub axis: usize,
    /// The coordinates that are each slab's own.
    pub owns: Vec<Range<i64>>,
    pub halo: usize,
    /// The rows of halo that each stage uses up, and that a measure or a probe needs.
    pub(super) reaches: Vec<usize>,
    pub(super) sight: usize,
}

/// Cells that one slab owns, and that another holds `shift` further along the axis.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    pub from: usize,
    pub to: usize,
    pub rect: Rect,
    pub shift: i64,
}

impl Cut {
    /// Slabs start at `starts`, which rise from 0. A halo lasts for one generation, or for as many as fit in
    /// `deepest` rows.
    pub fn new(plan: &mut Plan, axis: usize, starts: &[usize], deepest: usize) -> Result<Self> {
        let (program, domain) = (plan.program.clone(), plan.layout.domain);
        let reach = |(index, stage): (usize, &Stage)| match stage {
            Stage::Measure(_) => 0,
            Stage::Pass(pass) => {
                plan.sweep(&plan.stage(index)).kernel.reach[axis].max(pass.block.into()) as usize
            }
        };
        let reaches: Vec<_> = program.stages.iter().enumerate().map(reach).collect();
        let (each, sight) = (reaches.iter().sum::<usize>(), plan.reach(1)[axis] as usize);
        let mut cut = Self {
            reaches,
            sight,
            ..Self::bare(domain, axis, starts, 0)
        };
        for lasting in LASTING
            .into_iter()
            .filter(|&it| it == 1 || it * each <= deepest)
        {
            cut.halo = sight.max(lasting * each);
            if cut.is_sound() {
                return Ok(cut);
            }
        }
        let (size, least) = (domain.size, 2 * sight.max(each) + cut.grain() as usize);
        Err(Error::Argument(format!(
            "on a {size} grid that wraps, each part of this model must leave {least} rows to the others"
        )))
    }

    /// With halos of this depth, for cells that no program steps.
    pub fn bare(domain: Domain, axis: usize, starts: &[usize], halo: usize) -> Self {
        let side = domain.size.extent()[axis];
        let ends = starts[1..].iter().chain([&side]);
        let owns = starts.iter().zip(ends);
        Self {
            owns: owns
                .map(|(&start, &end)| start as i64..end as i64)
                .collect(),
            reaches: Vec::new(),
            sight: halo,
            domain,
            axis,
            halo,
        }
    }

    /// A slab that met itself around a torus would count some rows twice.
    pub fn is_sound(&self) -> bool {
        let mut helds = (0..self.owns.len()).map(|slab| self.held(slab));
        helds.all(|held| held.end - held.start <= self.side())
    }

    /// Up to `count` slabs of about one size, unless the world is too small to be cut.
    #[cfg(any(feature = "gpu", feature = "mpi"))]
    pub fn even(plan: &mut Plan, axis: Option<usize>, count: usize) -> Option<Self> {
        let size = plan.layout.domain.size;
        let (axis, starts) = Self::even_starts(size, axis, count)?;
        let deepest = USUAL_HALO.max(size.extent()[axis] / starts.len() / THICKNESS);
        Self::new(plan, axis, &starts, deepest).ok()
    }

    /// The axis and the starts of those slabs. The default axis is the last, or the longest if the last is short.
    #[cfg(any(feature = "gpu", feature = "mpi"))]
    pub fn even_starts(
        size: crate::Size,
        axis: Option<usize>,
        count: usize,
    ) -> Option<(usize, Vec<usize>)> {
        let extent = size.extent();
        let longest = (0..3).max_by_key(|&axis| extent[axis]);
        let last = Some(size.last_axis()).filter(|&it| extent[it] >= 16 * count);
        let axis = axis.or(last).or(longest)?;
        let (side, count) = (extent[axis], count.min(extent[axis]));
        // Whole words are copied, and not cell by cell.
        let grain = if axis == 0 && side / count >= 64 {
            32
        } else {
            1
        };
        let starts = (0..count).map(|slab| side * slab / count / grain * grain);
        (count > 1).then(|| (axis, starts.collect()))
    }

    /// What a slab starts on a multiple of: a block, so that its blocks are the world's; or along x a word,
    /// so that its draws are too.
    pub fn grain(&self) -> i64 {
        if self.axis == 0 { 32 } else { 2 }
    }

    pub(super) fn side(&self) -> i64 {
        self.domain.size.extent()[self.axis] as i64
    }

    /// The coordinates that a slab holds. On a torus they may lie past the world's ends.
    pub fn held(&self, slab: usize) -> Range<i64> {
        let (own, halo) = (&self.owns[slab], self.halo as i64);
        let (start, end) = (
            (own.start - halo) & -self.grain(),
            (own.end + halo + 1) & !1,
        );
        match self.domain.boundary {
            Boundary::Wrap => start..end,
            _ => start.max(0)..end.min(self.side()),
        }
    }

    /// How far from the world's own cells a slab may hold them.
    fn shifts(&self) -> impl Iterator<Item = i64> + use<> {
        let wraps = self.domain.boundary == Boundary::Wrap;
        [0, -self.side(), self.side()]
            .into_iter()
            .take(if wraps { 3 } else { 1 })
    }

    /// The parts of a box that lie among the rows which a slab holds, each with how much further along the axis.
    pub fn copies(
        &self,
        held: Range<i64>,
        rect: Rect,
    ) -> impl Iterator<Item = (Rect, i64)> + use<> {
        let axis = self.axis;
        (self.shifts()).filter_map(move |shift| {
            Some((rect.cut(axis, held.start - shift..held.end - shift)?, shift))
        })
    }

    /// Where the cells of every halo come from, slab by slab.
    pub fn routes(&self) -> Vec<Route> {
        let (mut routes, whole) = (Vec::new(), Rect::whole(self.domain.size));
        for (to, own) in self.owns.iter().enumerate() {
            let held = self.held(to);
            for halo in [held.start..own.start, own.end..held.end] {
                for shift in self.shifts() {
                    let wanted = whole.with(self.axis, halo.start - shift..halo.end - shift);
                    let first = self.owns.partition_point(|it| it.end <= halo.start - shift);
                    let owners = self.owns.iter().enumerate().skip(first);
                    routes.extend(owners.map_while(|(from, own)| {
                        let rect = wanted.cut(self.axis, own.clone())?;
                        Some(Route {
                            from,
                            to,
                            rect,
                            shift,
                        })
                    }));
                }
            }
        }
        routes
    }
}
