//! Many small worlds on one backend, so that one sweep or dispatch steps them all.

use super::backend::Backend;
use super::rows::{Rows, Span};
use crate::Result;
use crate::plan::{Batched, Batching, Layout, Plan, Work};
use crate::program::Inputs;

/// One world's planes, in host memory.
#[derive(Clone)]
pub(crate) struct Sheets {
    /// The rows of a plane, and the words of a row.
    shape: [usize; 2],
    words: Vec<u32>,
}

impl Sheets {
    /// With every field at its default.
    pub fn new(layout: &Layout) -> Self {
        let shape = [layout.rows(), layout.row_words()];
        let plane = |&word| std::iter::repeat_n(word, shape[0] * shape[1]);
        let words = layout.background.iter().flat_map(plane).collect();
        Self { shape, words }
    }

    fn rows(&self, span: &Span) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (
            [height, width],
            Span {
                planes,
                rows,
                columns,
            },
        ) = (self.shape, span.clone());
        let starts = planes
            .flat_map(move |plane| rows.clone().map(move |row| (plane * height + row) * width));
        starts.map(move |start| start + columns.start..start + columns.end)
    }
}

impl Rows for Sheets {
    fn read_rows(&mut self, span: &Span) -> Result<Vec<u32>> {
        Ok(self
            .rows(span)
            .flat_map(|row| &self.words[row])
            .copied()
            .collect())
    }

    fn write_rows(&mut self, span: &Span, words: &[u32]) -> Result<()> {
        for (row, words) in self.rows(span).zip(words.chunks(span.columns.len())) {
            self.words[row].copy_from_slice(words);
        }
        Ok(())
    }
}

/// The kernels of some worlds.
pub(crate) struct Kernels<K = Batched> {
    /// `init`, those of one generation, and that of `depth` generations.
    each: [Vec<K>; 3],
    pub depth: u32,
    /// The first world's, which is every world's if a kernel asks for its keys.
    seed: u64,
}

impl Kernels {
    /// `supplied` is as for `Engine::init`. There are none if the rule has a barrier or a running sum.
    pub fn new(
        plan: &mut Plan,
        batching: &Batching,
        worlds: &[Inputs],
        supplied: &[bool],
        depth: u32,
    ) -> Option<Self> {
        let (stages, generations) = (0..plan.program.stages.len(), depth);
        let deep = (depth > 1).then_some(Work::Passes {
            stages,
            generations,
        });
        let [generation, deep] = [plan.generation(), Vec::from_iter(deep)]
            .map(|works| Vec::from_iter(works.iter().map(|work| plan.sweep(work))));
        let batched = |sweeps: Vec<_>| {
            sweeps
                .iter()
                .map(|it| batching.sweep(it, worlds))
                .collect::<Option<_>>()
        };
        Some(Self {
            each: [
                batched(Vec::from_iter(plan.init(supplied)))?,
                batched(generation)?,
                batched(deep)?,
            ],
            depth,
            seed: worlds[0].seed,
        })
    }

    /// Whether a device might round what the host would have for one world.
    #[cfg(feature = "gpu")]
    pub fn round(&self) -> bool {
        self.each.iter().flatten().any(|it| it.rounds)
    }
}

/// Worlds that are stepped together.
pub(crate) trait Worlds: Send {
    fn step(&mut self, generation: u64, generations: u64) -> Result<()>;

    /// Waits for all steps to be done.
    fn finish(&mut self) -> Result<()>;

    fn read(&mut self) -> Result<Vec<Sheets>>;
}

pub(crate) struct Batch<B: Backend> {
    batching: Batching,
    backend: B,
    kernels: Kernels<(B::Compiled, Batched)>,
}

impl<B: Backend> Batch<B> {
    /// Puts the worlds' starts on a backend of the batch's layout, and runs `init`.
    pub fn new(
        batching: Batching,
        mut backend: B,
        kernels: Kernels,
        starts: &[&Sheets],
    ) -> Result<Self> {
        let [init, generation, deep] = kernels.each.map(|all| {
            let compile = |it: Batched| Ok((backend.compile(&it.sweep.kernel)?, it));
            all.into_iter().map(compile).collect::<Result<Vec<_>>>()
        });
        for plane in 0..batching.layout.planes() {
            let words = batching
                .places(plane)
                .map(|(world, at)| starts[world].words[at]);
            backend.write_rows(&span(&batching.layout, plane), &Vec::from_iter(words))?;
        }
        let kernels = Kernels {
            each: [init?, generation?, deep?],
            depth: kernels.depth,
            seed: kernels.seed,
        };
        let mut batch = Self {
            batching,
            backend,
            kernels,
        };
        batch.run(0, 0).map(|()| batch)
    }

    fn run(&mut self, which: usize, generation: u64) -> Result<()> {
        for (compiled, Batched { sweep, params, .. }) in &self.kernels.each[which] {
            let seed = self.kernels.seed;
            for uniforms in sweep.uniforms.runs(Inputs {
                seed,
                generation,
                params,
            }) {
                self.backend.advance(compiled, &uniforms)?;
            }
        }
        Ok(())
    }
}

fn span(layout: &Layout, plane: usize) -> Span {
    Span {
        planes: plane..plane + 1,
        rows: 0..layout.rows(),
        columns: 0..layout.row_words(),
    }
}

impl<B: Backend> Worlds for Batch<B> {
    fn step(&mut self, mut generation: u64, generations: u64) -> Result<()> {
        let (end, depth) = (generation + generations, u64::from(self.kernels.depth));
        while generation < end {
            let is_deep = depth > 1 && end - generation >= depth;
            self.run(1 + usize::from(is_deep), generation)?;
            generation += if is_deep { depth } else { 1 };
        }
        self.backend.flush()
    }

    fn finish(&mut self) -> Result<()> {
        self.backend.finish()
    }

    fn read(&mut self) -> Result<Vec<Sheets>> {
        let Batching {
            single,
            layout,
            worlds,
            ..
        } = &self.batching;
        let mut all = vec![Sheets::new(single); *worlds];
        for plane in 0..layout.planes() {
            let words = self.backend.read_rows(&span(layout, plane))?;
            (self.batching.places(plane).zip(words))
                .for_each(|((world, at), word)| all[world].words[at] = word);
        }
        Ok(all)
    }
}
