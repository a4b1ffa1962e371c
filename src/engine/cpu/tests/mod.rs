//! Holds the tape to the meaning of kernels, on every instruction set that the machine has.

mod graphs;
mod naive;

use std::sync::Arc;

use fastrand::Rng;

use self::graphs::{EXACT_OPS, Graph, REAL_OPS, moved};
use self::naive::Naive;
use super::{Cpu, Options, Simd, ops};
use crate::engine::Slot;
use crate::engine::backend::Backend;
use crate::engine::rows::{Rows, Span};
use crate::grid::{Boundary, Domain, Size};
use crate::plan::{Kernel, Layout, Node, Scan, Sink};
use crate::program::{Fold, Op, Program, Total};

const BOUNDARIES: [Boundary; 4] = [
    Boundary::Wrap,
    Boundary::Fixed,
    Boundary::Clamp,
    Boundary::Reflect,
];
const UNIFORMS: [u32; 2] = [0x0123_4567, 3];

fn layout(sides: &[usize], boundary: Boundary, sliced: bool, planes: usize) -> Layout {
    let size = Size::from_sides(sides).unwrap();
    Layout {
        domain: Domain { size, boundary },
        sliced,
        background: vec![0; planes],
        places: Vec::new(),
    }
}

fn noise(rng: &mut Rng, layout: &Layout) -> Vec<u32> {
    let words = layout.planes() * layout.rows() * layout.row_words();
    (0..words).map(|_| rng.u32(..)).collect()
}

fn engine(layout: &Layout, reach: [u32; 3], simd: Simd, threads: usize, state: &[u32]) -> Cpu {
    let program = Program {
        levels: Default::default(),
        doc: String::new(),
        domain: layout.domain,
        hex: false,
        steps: None,
        fields: Vec::new(),
        params: Vec::new(),
        requirements: Vec::new(),
        measures: Vec::new(),
        init: None,
        stages: Vec::new(),
        tables: Default::default(),
        color: None,
        windows: [None; 3],
        timing: Default::default(),
    };
    let options = Options {
        threads: Some(threads),
        simd: Some(simd),
    };
    let mut cpu = Cpu::new(Arc::new(program), layout.clone(), reach, options).unwrap();
    cpu.write_rows(&Span::whole(layout), state).unwrap();
    cpu
}

/// Clears the bits past each row's last cell.
fn cells(layout: &Layout, mut words: Vec<u32>) -> Vec<u32> {
    let spare = layout.row_words() * layout.cells_per_word() - layout.domain.size.extent()[0];
    for row in words.chunks_mut(layout.row_words()) {
        row[row.len() - 1] &= u32::MAX >> spare;
    }
    words
}

/// Runs a kernel several times on each instruction set, and compares the states through `view`.
fn check_as(kernel: &Kernel, layout: &Layout, state: &[u32], runs: usize, view: fn(u32) -> u32) {
    let mut expected = state.to_vec();
    for _ in 0..runs {
        let mut naive = Naive::new(kernel, layout, &expected, &UNIFORMS);
        expected = kernel
            .sink
            .taps()
            .iter()
            .flat_map(|&tap| naive.image(tap))
            .collect();
    }
    let expected = cells(layout, expected);
    for (index, simd) in Simd::available().into_iter().enumerate() {
        let threads = 1 + (index + state[0] as usize) % 3;
        let mut cpu = engine(layout, kernel.reach, simd, threads, state);
        let compiled = cpu.compile(kernel).unwrap();
        (0..runs).for_each(|_| cpu.advance(&compiled, &UNIFORMS).unwrap());
        let found = cells(layout, cpu.read_rows(&Span::whole(layout)).unwrap());
        let wrong = (0..found.len()).find(|&at| view(found[at]) != view(expected[at]));
        assert_eq!(
            wrong, None,
            "{simd} on {threads} threads, {layout:?}, {kernel:?}"
        );
    }
}

fn check(kernel: &Kernel, layout: &Layout, state: &[u32], runs: usize) {
    check_as(kernel, layout, state, runs, |word| word);
}

#[test]
fn random_kernels_equal_their_meaning() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let sliced = rng.bool();
        let width = [1, 2, 31, 32, 33, 64, 65, 200][rng.usize(..8)];
        let sides = match rng.u8(..8) {
            0 => vec![width * 37],
            1 | 2 => vec![
                width.min(if sliced { 65 } else { 9 }),
                rng.usize(1..7),
                rng.usize(1..7),
            ],
            3 => vec![if sliced { 1009 } else { 37 }, 120],
            _ => vec![width, rng.usize(1..20)],
        };
        let layout = layout(&sides, BOUNDARIES[rng.usize(..4)], sliced, rng.usize(2..4));
        let kernel = graphs::random(&mut rng, &layout);
        check(&kernel, &layout, &noise(&mut rng, &layout), 2);
    }
}

#[test]
fn every_gate_follows_its_table() {
    let layout = layout(&[256], Boundary::Wrap, true, 3);
    let state = noise(&mut Rng::with_seed(1), &layout);
    for table in 0..=255 {
        let mut graph = Graph::default();
        let [a, b, c] = [0, 1, 2].map(|plane| graph.load(&layout, plane));
        let gate = graph.add(Node::Gate(table, [a, b, c]));
        check(
            &graph.finish(Sink::State(vec![gate, b, c]), [0; 3]),
            &layout,
            &state,
            1,
        );
    }
}

#[test]
fn every_operator_and_chain_equals_its_definition_on_awkward_words() {
    let ints = [
        0,
        1,
        -1,
        2,
        -3,
        7,
        31,
        32,
        65536,
        -65537,
        i32::MAX,
        i32::MIN,
    ];
    let floats = [
        0.5,
        -0.5,
        0.499_999_97,
        1.0,
        -2.5,
        1e-9,
        2.2e9,
        -2.2e9,
        5e9,
        f32::INFINITY,
    ];
    let awkward = [&ints.map(|int| int as u32)[..], &floats.map(f32::to_bits)].concat();
    let layout = layout(&[4096], Boundary::Wrap, false, 6);
    let mut rng = Rng::with_seed(2);
    let mut state = noise(&mut rng, &layout);
    for word in state.iter_mut().filter(|word| **word % 5 != 0) {
        *word = awkward[rng.usize(..awkward.len())];
    }
    let all = [&EXACT_OPS[..], &REAL_OPS].concat();
    let mut chains: Vec<_> = all.iter().map(|&op| vec![op]).collect();
    while let Some(chain) = chains.pop() {
        let longer = all.iter().map(|&op| [&chain[..], &[op]].concat());
        chains.extend(longer.filter(|longer| ops::chain(longer).is_some()));
        let mut graph = Graph::default();
        let mut planes: Vec<_> = (0..6).map(|plane| graph.load(&layout, plane)).collect();
        let mut used = 0;
        for &op in &chain {
            planes[0] = graph.op(op, &[&planes[..1], &planes[used + 1..]].concat());
            used += op.arity() - 1;
        }
        let kernel = graph.finish(Sink::State(planes), [0; 3]);
        if chain.iter().any(|op| REAL_OPS.contains(op)) {
            let one_nan = |word| {
                if f32::from_bits(word).is_nan() {
                    u32::MAX
                } else {
                    word
                }
            };
            check_as(&kernel, &layout, &state, 1, one_nan);
        } else {
            check(&kernel, &layout, &state, 1);
        }
    }
}

#[test]
fn chance_with_one_threshold_equals_its_definition() {
    let layout = layout(&[999], Boundary::Wrap, false, 2);
    let state = noise(&mut Rng::with_seed(3), &layout);
    for threshold in [0, 1, 1 << 31, 3 << 29, 42_949_673, u32::MAX - 1, u32::MAX] {
        let mut graph = Graph::default();
        let [stream, lanes] = [0, 1].map(|plane| graph.load(&layout, plane));
        let threshold = graph.add(Node::Const(threshold));
        let drawn = graph.op(Op::Chance, &[stream, threshold, lanes]);
        check(
            &graph.finish(Sink::State(vec![drawn, lanes]), [0; 3]),
            &layout,
            &state,
            1,
        );
    }
}

#[test]
fn a_scan_gives_column_sums_wherever_a_band_starts() {
    let mut rng = Rng::with_seed(4);
    for case in 0..48 {
        let (scan, undo) = [(Scan::Add, Op::Sub), (Scan::Xor, Op::Xor)][case % 2];
        let sides = [[3, 70, 1500][case % 3], rng.usize(1..60)];
        let layout = layout(&sides, BOUNDARIES[case / 2 % 4], false, 1);
        let radius = rng.i32(1..6);
        let mut graph = Graph::default();
        let words = graph.load(&layout, 0);
        let started = graph.add(Node::Started(words));
        let ends = [radius, -radius - 1].map(|y| moved(started, [0, y, 0]));
        let change = graph.op(undo, &ends);
        let column = graph.add(Node::Scan(scan, change));
        let sum = graph.op(Op::Add, &[moved(column, [-1, 0, 0]), column]);
        let kernel = graph.finish(Sink::State(vec![sum]), [1, radius as u32, 0]);
        check(&kernel, &layout, &noise(&mut rng, &layout), 2);
    }
}

#[test]
fn taps_may_reach_further_than_the_cells_that_matter() {
    let layout = layout(&[70, 9], Boundary::Wrap, true, 1);
    let mut graph = Graph::default();
    let mut value = graph.load(&layout, 0);
    for _ in 0..60 {
        value = graph.add(Node::Funnel(1, [value, moved(value, [1, 0, 0])]));
    }
    let kernel = graph.finish(Sink::State(vec![value]), [60, 0, 0]);
    check(&kernel, &layout, &noise(&mut Rng::with_seed(5), &layout), 3);
}

#[test]
fn totals_are_exact_and_the_same_on_any_number_of_threads() {
    let layout = layout(&[101, 13, 3], Boundary::Clamp, false, 1);
    let state = noise(&mut Rng::with_seed(6), &layout);
    let ints = || state.iter().map(|&word| i64::from(word as i32));
    let reals = || state.iter().map(|&word| f64::from(word as i32 as f32));
    let cases = [
        (Fold::Sum, Total::Whole(2 * ints().sum::<i64>())),
        (Fold::Min, Total::Whole(ints().min().unwrap())),
        (Fold::Max, Total::Whole(ints().max().unwrap())),
        (Fold::Sum, Total::Real(2.0 * reals().sum::<f64>())),
        (Fold::Min, Total::Real(reals().reduce(f64::min).unwrap())),
        (Fold::Max, Total::Real(reals().reduce(f64::max).unwrap())),
    ];
    for (fold, expected) in cases {
        let mut graph = Graph::default();
        let (mut item, float) = (graph.load(&layout, 0), matches!(expected, Total::Real(_)));
        if float {
            item = graph.op(Op::IntToFloat, &[item]);
        }
        let kernel = graph.finish(Sink::Total { fold, float, item }, [1; 3]);
        for threads in 1..4 {
            let mut cpu = engine(&layout, kernel.reach, Simd::best(), threads, &state);
            let compiled = cpu.compile(&kernel).unwrap();
            assert_eq!(cpu.total(&compiled, &[vec![], vec![]]).unwrap(), expected);
        }
    }
}

#[test]
fn saved_cells_come_back_and_spare_bits_do_not_differ() {
    let layout = layout(&[33, 2], Boundary::Fixed, true, 1);
    let mut cpu = engine(&layout, [1, 1, 0], Simd::Portable, 1, &[5, 1, 6, 0]);
    cpu.save(Slot::Before).unwrap();
    let second_row = Span {
        rows: 1..2,
        ..Span::whole(&layout)
    };
    cpu.write_rows(&second_row, &[6, 2]).unwrap();
    assert!(!cpu.differs(Slot::Before).unwrap());
    cpu.write_rows(&second_row, &[6, 1]).unwrap();
    assert!(cpu.differs(Slot::Before).unwrap());
    cpu.restore(Slot::Before).unwrap();
    assert_eq!(cpu.read_rows(&Span::whole(&layout)).unwrap(), [5, 1, 6, 0]);
}

#[test]
fn an_absurd_grid_needs_more_bytes_than_there_are() {
    let layout = layout(&[1 << 30; 3], Boundary::Wrap, false, 1);
    assert_eq!(Cpu::bytes_needed(&layout, [1; 3]), u64::MAX);
}
