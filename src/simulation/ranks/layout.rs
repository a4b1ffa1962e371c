//! Which rank has which slabs of a world.

use std::sync::Arc;

use super::Leader;
use super::wire::{Content, Opening, Rule};
use crate::engine::parts::Cut;
use crate::import::cdpp::ast::Space;
use crate::plan::Plan;
use crate::simulation::choice::{ASKED_FOR, Chosen, Wishes};
use crate::simulation::watch::has_real_gpu;
use crate::{Boundary, EngineKind, Result, Size};

/// A rank has edges of its own if its slab is this many times as thick as one. Each costs two more halos.
const THICKNESS: usize = 32;

/// A halo of doubles is as small a part of its slab, but has room for this many rows, and lasts for no more
/// than this many generations.
const LEAST_HALO: usize = 6;
const MOST_LASTING: usize = 16;

/// A world over the ranks that were wished for, unless there are none or it is too small to be cut.
pub(in crate::simulation) fn spread(plan: &mut Plan, wishes: &Wishes) -> Result<Option<Chosen>> {
    let ranks = wishes.ranks.as_ref();
    let Some((ranks, cut)) = ranks.and_then(|it| Some((it, Cut::even(plan, None, it.count())?)))
    else {
        return Ok(None);
    };
    // A model with floats would round otherwise where two kinds of engine met.
    let (kind, reason) = match wishes.engine {
        EngineKind::Auto if !wishes.adapters.is_empty() => (EngineKind::Gpu, ASKED_FOR),
        EngineKind::Auto if has_real_gpu() => (EngineKind::Gpu, "rank 0 has a GPU"),
        EngineKind::Auto => (EngineKind::Cpu, "rank 0 has no GPU, or only a software one"),
        kind => (kind, ASKED_FOR),
    };
    let slabs = with_edges(&cut).map(|(start, rank)| (start, rank, kind));
    let leader = Leader::open(ranks, opening(Rule::of(plan).into(), &cut, slabs, wishes))?;
    Ok(Some(Chosen {
        adapter: leader.adapter(),
        engine: Box::new(leader),
        kind,
        reason: format!("{reason}; the grid is on {} ranks", cut.owns.len()),
    }))
}

/// The same for a CD++ space in doubles, which is cut across its rows or its columns.
pub(in crate::simulation) fn spread_doubles(
    space: &Arc<Space>,
    at_start: bool,
    wishes: &Wishes,
) -> Result<Option<Leader>> {
    let (ranks, face) = (
        wishes.ranks.as_ref(),
        Size::from([space.dim[1], space.dim[0]]),
    );
    let even = ranks.and_then(|it| Some((it, Cut::even_starts(face, None, it.count())?)));
    let Some((ranks, (axis, starts))) = even else {
        return Ok(None);
    };
    let (reach, rows) = (space.reach(1 - axis), face.extent()[axis] / starts.len());
    let lasting = ((rows / THICKNESS).max(LEAST_HALO) / reach.max(1)).clamp(1, MOST_LASTING);
    let mut cuts = (1..=lasting)
        .rev()
        .map(|it| Cut::bare(space.domain(), axis, &starts, it * reach));
    let Some(cut) = cuts.find(Cut::is_sound) else {
        return Ok(None);
    };
    let slabs = (0..)
        .zip(starts)
        .map(|(rank, start)| (start, rank, EngineKind::Cpu));
    let opening = opening(
        Content::Doubles(space.clone(), at_start),
        &cut,
        slabs,
        wishes,
    );
    Leader::open(ranks, opening).map(Some)
}

/// The first row and the rank of each slab. A rank's rows that its neighbors see are thin slabs of their own,
/// so that all the rest can be stepped while halos travel.
fn with_edges(cut: &Cut) -> impl Iterator<Item = (usize, usize)> {
    let (edge, last) = (cut.halo + cut.grain() as usize, cut.owns.len() - 1);
    let wraps = cut.domain.boundary == Boundary::Wrap;
    cut.owns.iter().enumerate().flat_map(move |(rank, own)| {
        let (start, end) = (own.start as usize, own.end as usize);
        let is_thick = cut.halo > 0 && end - start >= THICKNESS * edge;
        let starts = [
            Some(start),
            (is_thick && (wraps || rank > 0)).then(|| start + edge),
            (is_thick && (wraps || rank < last)).then(|| end - edge),
        ];
        starts.into_iter().flatten().map(move |start| (start, rank))
    })
}

pub(super) fn opening(
    content: Content,
    cut: &Cut,
    slabs: impl Iterator<Item = (usize, usize, EngineKind)>,
    wishes: &Wishes,
) -> Opening {
    Opening {
        content,
        axis: cut.axis,
        halo: cut.halo,
        slabs: slabs
            .map(|(start, rank, kind)| (start, rank, kind.to_string()))
            .collect(),
        adapters: wishes.adapters.clone(),
        threads: wishes.threads,
        tuning: wishes.tuning,
        default_limits: wishes.default_limits,
        sleeping: wishes.sleeping,
        generations: wishes.generations,
        memory_budget: wishes.memory_budget,
    }
}
