//! Many small worlds as one grid, by rewriting the kernels of one world.
//!
//! Each world sees its own boundary, draws and parameters, so it ends with the cells of a run by itself.
//!
//! - *Stacked* worlds are the layers of a 3-D grid, and a kernel needs no change to its taps.
//! - A sliced row of a few words would be mostly ghosts. Such worlds stand *abreast* instead: x counts
//!   the worlds, each word of a row is a plane of its own, and the kernel is written out once for each.
//!   What lies past the ends of a row is then settled here, and costs nothing.
//!
//! What the host would compute for one world is computed for each, and looked up by the world's number.

use rustc_hash::FxHashMap;

use super::graph::{Graph, Source};
use super::sweep::gate;
use super::{Kernel, Layout, Node, Plan, Sink, Sweep, Tap, Uniforms};
use crate::grid::{Boundary, Domain};
use crate::program::draw::{self, Draws};
use crate::program::{Inputs, Kind, Op};

/// The most words in a row of worlds that stand abreast, and the most operations in their kernel.
const MAX_COLUMNS: usize = 8;
const MAX_OPERATIONS: usize = 4000;

/// Generations are fused up to this many operations.
const FUSED_OPERATIONS: usize = 200;

/// How some worlds of one layout lie in one grid.
pub(crate) struct Batching {
    pub single: Layout,
    pub layout: Layout,
    pub worlds: usize,
    is_abreast: bool,
}

/// A kernel for all the worlds.
pub(crate) struct Batched {
    pub sweep: Sweep,
    /// What its uniforms take in place of the parameters.
    pub params: Vec<u32>,
    /// Whether it has float arithmetic that the host would have done for one world.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub rounds: bool,
}

impl Batching {
    /// For a plan of one or two dimensions.
    pub fn new(plan: &Plan, worlds: usize) -> Self {
        let (single, columns) = (plan.layout.clone(), plan.layout.row_words());
        let (Domain { size, boundary }, ends) = (single.domain, -1..=columns as i64);
        let is_abreast = single.sliced
            && columns <= MAX_COLUMNS
            && plan.operations() * columns <= MAX_OPERATIONS
            && matches!(boundary, Boundary::Wrap | Boundary::Fixed)
            && ends.flat_map(|it| single.pieces(it)).all(|it| it.step == 1);
        let ([width, height, _], planes) = (size.extent(), single.planes());
        let (size, planes) = match is_abreast {
            true => ([32 * worlds, height].into(), planes * columns),
            false => ([width, height, worlds].into(), planes),
        };
        let layout = Layout {
            domain: Domain { size, boundary },
            sliced: single.sliced,
            background: vec![0; planes],
            places: Vec::new(),
        };
        Self {
            single,
            layout,
            worlds,
            is_abreast,
        }
    }

    /// How many generations a kernel should run, up to `most`. Only abreast does that need no wider ghosts.
    pub fn depth(&self, plan: &Plan, most: u32) -> u32 {
        let (single, columns) = (&self.single, self.single.row_words());
        let is_free = single.whole_words() == columns || single.domain.boundary == Boundary::Fixed;
        let fitting = FUSED_OPERATIONS / (plan.operations() * columns).max(1);
        match self.is_abreast && is_free && plan.program.is_exact() {
            true => plan.depth(1 << most.min(fitting as u32).max(1).ilog2()),
            false => 1,
        }
    }

    /// How far a kernel for all reaches, given how far that for one does.
    pub fn reach(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        [if self.is_abreast { 0 } else { x }, y, z]
    }

    /// For a plane of the batch: which world each of its words is of, and where in that world's words.
    pub fn places(&self, plane: usize) -> impl Iterator<Item = (usize, usize)> {
        let (rows, columns, worlds) = (self.single.rows(), self.single.row_words(), self.worlds);
        let (is_abreast, words) = (
            self.is_abreast,
            self.layout.rows() * self.layout.row_words(),
        );
        (0..words).map(move |at| match is_abreast {
            true => (
                at % worlds,
                (plane / columns * rows + at / worlds) * columns + plane % columns,
            ),
            false => (
                at / (rows * columns),
                plane * rows * columns + at % (rows * columns),
            ),
        })
    }

    /// The kernel that does for each of these worlds what one does for one, unless it has a running sum.
    /// The generation must stay below 2^32.
    pub fn sweep(&self, Sweep { kernel, uniforms }: &Sweep, worlds: &[Inputs]) -> Option<Batched> {
        let is_local =
            |it: &Node| !matches!(it, Node::Started(_) | Node::Scan(..) | Node::Census(..));
        let Sink::State(planes) = &kernel.sink else {
            return None;
        };
        if !kernel.nodes.iter().all(is_local) {
            return None;
        }
        let mut graph = Graph::default();
        graph.tables = kernel.tables.clone();
        let world = graph.add(Node::Position(if self.is_abreast { 0 } else { 2 }));
        let mut writer = Writer {
            batching: self,
            kernel,
            graph,
            world,
            slots: Vec::new(),
            params: Vec::new(),
            rounds: false,
            made: FxHashMap::default(),
        };
        writer.take_uniforms(uniforms, worlds);
        let columns = if self.is_abreast {
            self.single.row_words()
        } else {
            1
        };
        writer.write_all(planes, columns);
        let each =
            |(plane, &tap): (usize, &Tap)| (0..columns).map(move |column| (plane, tap, column));
        let sink =
            planes
                .iter()
                .enumerate()
                .flat_map(each)
                .map(|(plane, tap, column)| {
                    match kernel.nodes[tap.node as usize] == Node::Load(plane) && tap.at == [0; 3] {
                        true => writer.graph.add(Node::Load(plane * columns + column)),
                        false => writer.tap(tap, column as i32),
                    }
                });
        let (sink, reach) = (Sink::State(sink.collect()), self.reach(kernel.reach));
        Some(Batched {
            sweep: Sweep::new(&kernel.name, &writer.graph, sink, reach, uniforms.runs > 1),
            params: writer.params,
            rounds: writer.rounds,
        })
    }
}

/// Builds the graph for all the worlds. It simplifies little, since the kernel's own form is tuned.
struct Writer<'a> {
    batching: &'a Batching,
    kernel: &'a Kernel,
    graph: Graph,
    /// The number of a word's world.
    world: Tap,
    /// What stands for each of the kernel's uniforms.
    slots: Vec<Tap>,
    params: Vec<u32>,
    rounds: bool,
    /// Each of the kernel's nodes at each word of a row, if the worlds stand abreast; or else at 0.
    made: FxHashMap<(u32, i32), Tap>,
}

impl Writer<'_> {
    fn op(&mut self, op: Op, a: Tap, b: Tap) -> Tap {
        self.graph
            .add(Node::Op(op, [a, if op.arity() == 1 { a } else { b }, a]))
    }

    fn with(&mut self, op: Op, a: Tap, word: u32) -> Tap {
        let word = self.graph.constant(word);
        self.op(op, a, word)
    }

    /// What has one of these words in each world.
    fn each(&mut self, words: Vec<u32>) -> Tap {
        if words.iter().all(|&word| word == words[0]) {
            self.params.push(words[0]);
            return self.graph.source(Source::Param(self.params.len() - 1));
        }
        let table = self.graph.tables.add(&words);
        self.graph.add(Node::Lookup(table, self.world))
    }

    /// One of the keys of a generation's draws, as `Draws` makes it, in each world.
    fn key(&mut self, worlds: &[Inputs], later: u32, which: usize) -> Tap {
        let seeded = self.each(
            worlds
                .iter()
                .map(|it| Draws::seeded(it.seed)[which])
                .collect(),
        );
        let generation = self.graph.source(Source::Generation(later));
        let joined = self.op(Op::Xor, seeded, generation);
        (0..2).fold(joined, |key, _| {
            let moved = self.with(Op::Add, key, draw::STRIDE);
            self.op(Op::Mix, moved, moved)
        })
    }

    fn take_uniforms(&mut self, host: &Uniforms, worlds: &[Inputs]) {
        let mut is_timely = Vec::<bool>::new();
        for node in &host.nodes {
            is_timely.push(match *node {
                Node::Uniform(source) => !matches!(host.sources[source], Source::Param(_)),
                _ => node.taps().iter().any(|tap| is_timely[tap.node as usize]),
            });
        }
        let mut is_needed = vec![false; host.nodes.len()];
        host.slots
            .iter()
            .for_each(|&it| is_needed[it as usize] = true);
        for (index, node) in host.nodes.iter().enumerate().rev() {
            if is_needed[index] && is_timely[index] {
                node.taps()
                    .iter()
                    .for_each(|it| is_needed[it.node as usize] = true);
            }
        }
        let words = Vec::from_iter(worlds.iter().map(|&inputs| host.words(inputs, 0)));
        let is_seeded_alike = worlds.iter().all(|it| it.seed == worlds[0].seed);
        let mut taps = Vec::<Tap>::new();
        for (index, &node) in host.nodes.iter().enumerate() {
            let tap = match node {
                _ if !is_needed[index] => self.world,
                _ if !is_timely[index] => self.each(words.iter().map(|it| it[index]).collect()),
                Node::Uniform(source) => match host.sources[source] {
                    Source::Key(later, which) if !is_seeded_alike => self.key(worlds, later, which),
                    source => self.graph.source(source),
                },
                _ => self.graph.add(node.map_taps(|tap| taps[tap.node as usize])),
            };
            let is_real = matches!(node, Node::Op(op, _) if op.signature().1 == Kind::Float || op.signature().0.contains(&Kind::Float));
            self.rounds |= is_real
                && is_needed[index]
                && is_timely[index]
                && !self.graph.facts(tap).is_uniform();
            taps.push(tap);
        }
        self.slots = host.slots.iter().map(|&it| taps[it as usize]).collect();
    }

    /// The node and the word of the row that a tap reads, from this word.
    fn key_of(&self, tap: Tap, column: i32) -> (u32, i32) {
        (
            tap.node,
            if self.batching.is_abreast {
                column + tap.at[0]
            } else {
                0
            },
        )
    }

    fn tap(&self, tap: Tap, column: i32) -> Tap {
        self.graph.shift(
            self.made[&self.key_of(tap, column)],
            self.batching.offset(tap.at),
        )
    }

    /// Writes each node at each word that the results need it at, operands first.
    fn write_all(&mut self, roots: &[Tap], columns: usize) {
        let roots = roots
            .iter()
            .flat_map(|&tap| (0..columns as i32).map(move |column| (tap, column)));
        let mut wanted =
            std::collections::BTreeSet::from_iter(roots.map(|(tap, at)| self.key_of(tap, at)));
        let mut order = Vec::new();
        while let Some((id, column)) = wanted.pop_last() {
            wanted.extend(
                self.kernel.nodes[id as usize]
                    .taps()
                    .iter()
                    .map(|&tap| self.key_of(tap, column)),
            );
            order.push((id, column));
        }
        for (id, column) in order.into_iter().rev() {
            let tap = match self.kernel.nodes[id as usize].map_taps(|tap| self.tap(tap, column)) {
                Node::Uniform(slot) => self.slots[slot],
                node if self.batching.is_abreast => self.abreast(node, column),
                node => self.graph.add(node),
            };
            self.made.insert((id, column), tap);
        }
    }

    fn abreast(&mut self, node: Node, column: i32) -> Tap {
        let single = &self.batching.single;
        match node {
            Node::Load(plane) => self.load(plane, column),
            Node::Position(0) => self.graph.constant(column as u32),
            Node::Odd(0) => self.graph.constant(0xaaaa_aaaa),
            Node::Inside => {
                let (inside, width) = (self.graph.add(node), single.domain.size.extent()[0] as i32);
                match width - 32 * column {
                    cells if cells <= 0 || column < 0 => self.graph.constant(0),
                    cells @ ..32 => self.with(Op::And, inside, (1 << cells) - 1),
                    _ => inside,
                }
            }
            // Past a fixed edge this leaves nothing to compute.
            Node::Gate(table, taps) => {
                let rows = [0xaaaa_aaaa, 0xcccc_cccc, 0xf0f0_f0f0];
                let known = |at: usize| {
                    self.graph
                        .as_const(taps[at])
                        .filter(|it| [0, u32::MAX].contains(it))
                };
                match gate(table, [0, 1, 2].map(|at| known(at).unwrap_or(rows[at]))) {
                    word @ (0 | u32::MAX) => self.graph.constant(word),
                    _ => self.graph.add(node),
                }
            }
            _ => self.graph.add(node),
        }
    }

    /// A word of a row that goes on past its ends.
    fn load(&mut self, plane: usize, column: i32) -> Tap {
        let (single, columns) = (&self.batching.single, self.batching.single.row_words());
        if single.domain.boundary == Boundary::Fixed && (0..columns as i32).contains(&column) {
            return self
                .graph
                .add(Node::Load(plane * columns + column as usize));
        }
        let mut whole = None;
        for piece in single.pieces(column.into()) {
            let mut word = self.graph.add(Node::Load(plane * columns + piece.word));
            if piece.len < 32 {
                word = self.with(Op::ShrUnsigned, word, piece.from);
                word = self.with(Op::And, word, (1 << piece.len) - 1);
                word = self.with(Op::Shl, word, piece.to);
            }
            whole = Some(whole.map_or(word, |so_far| self.op(Op::Or, so_far, word)));
        }
        whole.unwrap_or_else(|| self.graph.constant(0))
    }
}

impl Batching {
    /// A tap's offset in the grid of all the worlds.
    fn offset(&self, [x, y, z]: [i32; 3]) -> [i32; 3] {
        [if self.is_abreast { 0 } else { x }, y, z]
    }
}
