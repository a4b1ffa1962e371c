//! A finished kernel, with the part of its graph that the host computes before each run.
//!
//! Whatever depends only on parameters and the generation is computed once, by the operators'
//! own definitions. So a `chance(1 - exp(-rate))` is the same on every device.

use super::graph::{Graph, Source};
use super::{Kernel, Node, Sink, Tap};
use crate::program::Inputs;
use crate::program::draw::Draws;

/// A kernel, and how to get its uniforms.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    pub kernel: Kernel,
    pub uniforms: Uniforms,
}

/// The host's part of a kernel.
#[derive(Clone, Debug)]
pub(crate) struct Uniforms {
    /// What each `Node::Uniform` among `nodes` is.
    pub sources: Vec<Source>,
    pub nodes: Vec<Node>,
    /// The node of each of the kernel's uniforms.
    pub slots: Vec<u32>,
    /// How many runs it takes to cover every cell: 1, or one for each lane.
    pub runs: u32,
}

/// Bit `a + 2b + 4c` of `table`, for each of the bits of three words.
pub(super) fn gate(table: u8, [a, b, c]: [u32; 3]) -> u32 {
    let literal = |word: u32, row: u8, bit: u8| if row >> bit & 1 == 1 { word } else { !word };
    let rows = (0..8).filter(|row| table >> row & 1 == 1);
    rows.fold(0, |word, row| {
        word | literal(a, row, 0) & literal(b, row, 1) & literal(c, row, 2)
    })
}

impl Sweep {
    /// Keeps what `sink` needs of a graph over words.
    pub(super) fn new(
        name: &str,
        graph: &Graph,
        sink: Sink,
        reach: [u32; 3],
        by_lane: bool,
    ) -> Self {
        let needed = graph.needed(sink.taps());
        let on_host = |id: u32| {
            let facts = graph.facts(Tap::of(id));
            facts.is_uniform() && !facts.measured
        };
        let mut shipped = vec![false; needed.len()];
        let on_device = (0..needed.len()).filter(|&id| needed[id] && !on_host(id as u32));
        for tap in on_device
            .flat_map(|id| graph.nodes[id].taps())
            .chain(sink.taps())
        {
            shipped[tap.node as usize] = true;
        }

        let runs = if by_lane { 32 } else { 1 };
        let mut host = Uniforms {
            sources: graph.sources.clone(),
            nodes: Vec::new(),
            slots: Vec::new(),
            runs,
        };
        let (mut nodes, mut names) = (Vec::new(), Vec::new());
        let (mut host_ids, mut ids) = (vec![0; needed.len()], vec![0; needed.len()]);
        for id in (0..needed.len()).filter(|&id| needed[id]) {
            let node = graph.nodes[id];
            ids[id] = nodes.len() as u32;
            if on_host(id as u32) {
                host_ids[id] = host.nodes.len() as u32;
                host.nodes
                    .push(node.map_taps(|tap| Tap::of(host_ids[tap.node as usize])));
                if !shipped[id] {
                    continue;
                }
                nodes.push(if let Node::Const(_) = node {
                    node
                } else {
                    host.slots.push(host_ids[id]);
                    Node::Uniform(host.slots.len() - 1)
                });
            } else {
                nodes.push(node.map_taps(|tap| Tap {
                    node: ids[tap.node as usize],
                    ..tap
                }));
            }
            names.push(graph.names.get(&(id as u32)).cloned());
        }
        let renumber = |tap: Tap| Tap {
            node: ids[tap.node as usize],
            ..tap
        };
        let sink = match sink {
            Sink::State(taps) => Sink::State(taps.into_iter().map(renumber).collect()),
            Sink::Total { fold, float, item } => Sink::Total {
                fold,
                float,
                item: renumber(item),
            },
        };
        let reads_tables = nodes.iter_mut().any(|node| node.table().is_some());
        let kernel = Kernel {
            tables: if reads_tables {
                graph.tables.clone()
            } else {
                Default::default()
            },
            name: name.into(),
            nodes,
            names,
            sink,
            uniforms: host.slots.len(),
            reach,
        };
        Self {
            kernel,
            uniforms: host,
        }
    }
}

impl Uniforms {
    /// Those of a kernel that has none.
    #[cfg(feature = "gpu")]
    pub fn none() -> Self {
        let (sources, nodes, slots) = Default::default();
        Self {
            sources,
            nodes,
            slots,
            runs: 1,
        }
    }

    /// The uniforms of each run that the kernel takes.
    pub fn runs(&self, inputs: Inputs) -> Vec<Vec<u32>> {
        (0..self.runs).map(|lane| self.run(inputs, lane)).collect()
    }

    fn run(&self, inputs: Inputs, lane: u32) -> Vec<u32> {
        let words = self.words(inputs, lane);
        self.slots
            .iter()
            .map(|&node| words[node as usize])
            .collect()
    }

    /// The word of each of its nodes.
    pub(super) fn words(&self, inputs: Inputs, lane: u32) -> Vec<u32> {
        let generation = |later: u32| inputs.generation.wrapping_add(later.into());
        let mut words = Vec::<u32>::with_capacity(self.nodes.len());
        for &node in &self.nodes {
            let word = |tap: Tap| words[tap.node as usize];
            words.push(match node {
                Node::Const(word) => word,
                Node::Uniform(source) => match self.sources[source] {
                    Source::Param(index) => inputs.params[index],
                    Source::Generation(later) => generation(later) as u32,
                    Source::Key(later, which) => {
                        Draws::new(inputs.seed, generation(later)).keys[which]
                    }
                    Source::Lane => lane,
                },
                Node::Op(op, taps) => op.apply(taps.map(word)),
                Node::Gate(table, taps) => gate(table, taps.map(word)),
                Node::Funnel(bits, [low, high]) => word(low) >> bits | word(high) << (32 - bits),
                _ => unreachable!("only uniform nodes stay on the host"),
            });
        }
        words
    }
}
