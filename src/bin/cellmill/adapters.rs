//! `cellmill adapters`: the GPUs that were found, best first.

use std::io::{Write, stdout};

use crate::{Outcome, note};

pub fn run() -> Outcome {
    let (adapters, mut out) = (cellmill::adapters(), stdout().lock());
    if adapters.is_empty() {
        note("no GPU driver was found, so models run on the CPU");
    }
    for adapter in adapters {
        let (side, layers) = (
            u64::from(adapter.max_texture_side),
            adapter.max_texture_layers,
        );
        let subgroups = adapter
            .subgroup_lanes
            .map_or("none".into(), |lanes| format!("{lanes} lanes"));
        writeln!(out, "{adapter}")?;
        writeln!(out, "  driver      {}", adapter.driver)?;
        writeln!(out, "  textures    {side}x{side}, {layers} layers")?;
        writeln!(
            out,
            "  widest part {} cells, or {} when bit-sliced; a wider grid is split",
            4 * side,
            128 * side
        )?;
        writeln!(out, "  subgroups   {subgroups}")?;
    }
    Ok(())
}
