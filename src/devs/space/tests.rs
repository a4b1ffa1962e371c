use std::sync::{Arc, Mutex};

use super::*;
use crate::Boundary;
use crate::devs::{Coupled, System};
use crate::program::draw::mix;

/// Does something arbitrary that depends on all that a cell can know, and records its evaluations.
struct Arbitrary {
    seed: u32,
    neighbors: usize,
    layers: usize,
    delays: Vec<Nanos>,
    trace: Trace,
}

type Trace = Arc<Mutex<Vec<String>>>;

impl Rule for Arbitrary {
    type Value = u32;

    fn bits(value: u32) -> u64 {
        value.into()
    }

    fn value(&self, _layer: usize, bits: u64) -> Option<u32> {
        bits.try_into().ok()
    }

    fn same(&self, result: u32, old: u32) -> bool {
        result == old
    }

    fn number(&self, _layer: usize, value: u32) -> f64 {
        value.into()
    }

    fn evaluate(&mut self, cell: &mut Cell<u32>, arrivals: &[Message]) -> Result<()> {
        let places =
            (0..self.neighbors).flat_map(|it| (0..self.layers).map(move |layer| (it, layer)));
        let seen = Vec::from_iter(places.map(|(neighbor, layer)| cell.neighbor(neighbor, layer)));
        let known = format!(
            "{:?} at {}.{} sees {seen:?} and gets {arrivals:?}",
            cell.coordinates, cell.time, cell.round
        );
        let mut hash = known
            .bytes()
            .fold(self.seed, |hash, it| mix(hash ^ u32::from(it)));
        let mut below = |end: usize| {
            hash = mix(hash + 1);
            hash as usize % end
        };
        // Fewer results for more neighbors, so that some runs die out and some do not.
        let count = if below(self.neighbors + 1) < 3 {
            below(4)
        } else {
            0
        };
        for _ in 0..count {
            let delay = self.delays[below(self.delays.len())].max(cell.round / 3);
            cell.schedule(below(self.layers), below(3) as u32, delay);
        }
        if below(20) == 0 && cell.round < 3 {
            cell.send(0, cell.index as f64);
        }
        self.trace.lock().unwrap().push(known);
        Ok(())
    }
}

fn layout(rng: &mut fastrand::Rng) -> Layout<u32> {
    let axes = rng.usize(1..=4);
    let (longest, reach) = ([90, 14, 7, 4][axes - 1], rng.i64(1..=3));
    let boundaries = [
        Boundary::Wrap,
        Boundary::Fixed,
        Boundary::Clamp,
        Boundary::Reflect,
    ];
    let lattice = Lattice {
        sides: Vec::from_iter((0..axes).map(|_| rng.usize(1..=longest))),
        boundary: boundaries[rng.usize(..4)],
        offsets: (0..rng.usize(1..=6))
            .map(|_| Vec::from_iter((0..axes).map(|_| rng.i64(-reach..=reach))))
            .collect(),
    };
    let delays = [
        Delay::Transport,
        Delay::BlindTransport,
        Delay::Inertial(0),
        Delay::Inertial(1),
    ];
    let layers = Vec::from_iter((0..rng.usize(1..=3)).map(|index| Layer {
        name: format!("layer {index}"),
        delay: delays[rng.usize(..4)],
        initial: rng.u32(..3),
        outside: 7,
    }));
    let [a, b, c, d] = [(); 4].map(|()| rng.usize(..lattice.cells()));
    Layout {
        name: "cells".into(),
        is_x_first: rng.bool(),
        period: (rng.u8(..5) == 0).then_some(2),
        inlets: vec![Inlet {
            name: "in".into(),
            cells: vec![a, b],
        }],
        outlets: vec![Outlet {
            name: "out".into(),
            taps: vec![(c, 0), (d, layers.len() - 1)],
        }],
        lattice,
        layers,
    }
}

fn system<R: Rule>(space: Space<R>) -> System {
    let model = Coupled::new()
        .input("in")
        .output("out")
        .component("cells", space);
    let model = model.link("in", "in@cells").link("out@cells", "out");
    model.build().unwrap()
}

/// All that can be seen of a random run, with messages and edits from outside.
fn trace(seed: u64, method: Method) -> Vec<String> {
    let (mut rng, trace) = (fastrand::Rng::with_seed(seed), Trace::default());
    let layout = layout(&mut rng);
    let (cells, layers, period) = (layout.lattice.cells(), layout.layers.len(), layout.period);
    let delays = (0..rng.usize(1..=4)).map(|_| period.unwrap_or(rng.u64(..12)));
    let rule = Arbitrary {
        delays: delays.collect(),
        seed: seed as u32,
        neighbors: layout.lattice.offsets.len(),
        layers,
        trace: trace.clone(),
    };
    let mut system = system(Space::new(layout, rule, method).unwrap());
    let record = |trace: &Trace, line| trace.lock().unwrap().push(line);
    let own = trace.clone();
    system.observe(move |publication| record(&own, format!("{publication:?}")));
    for _ in 0..12 {
        let time = system.time() + Duration::from_nanos(rng.u64(..5));
        match rng.u8(..4) {
            0 => system.send(time, "in", rng.u8(..9).into()).unwrap(),
            1 => {
                let space = system.component_mut::<Space<Arbitrary>>("cells").unwrap();
                space.set(rng.usize(..cells), rng.usize(..layers), rng.u32(..3));
            }
            _ => {}
        }
        system.run_until(time).unwrap();
        let (outputs, next) = (system.take_outputs(), system.next_time());
        record(
            &trace,
            format!("{outputs:?} {next:?} {}", system.instants()),
        );
    }
    mem::take(&mut trace.lock().unwrap())
}

#[test]
fn the_fast_ledger_does_just_what_the_naive_one_does_in_random_spaces() {
    let mut publications = 0;
    for seed in 0..600 {
        let [fast, naive] = [Method::Fast, Method::Naive].map(|method| trace(seed, method));
        let difference = fast.iter().zip(&naive).find(|(fast, naive)| fast != naive);
        assert_eq!((difference, fast.len()), (None, naive.len()), "seed {seed}");
        publications += fast
            .iter()
            .filter(|it| it.starts_with("Publication"))
            .count();
    }
    assert!(publications > 50_000, "{publications}");
}

/// Each cell's result and delay come from its index, the time and what it shows.
struct Script(fn(usize, Nanos, f64) -> Option<(f64, Nanos)>);

impl Rule for Script {
    type Value = f64;

    fn bits(value: f64) -> u64 {
        value.to_bits()
    }

    fn value(&self, _layer: usize, bits: u64) -> Option<f64> {
        Some(f64::from_bits(bits))
    }

    fn same(&self, result: f64, old: f64) -> bool {
        result == old
    }

    fn number(&self, _layer: usize, value: f64) -> f64 {
        value
    }

    fn evaluate(&mut self, cell: &mut Cell<f64>, _arrivals: &[Message]) -> Result<()> {
        if let Some((value, delay)) = self.0(cell.index, cell.time, cell.neighbor(0, 0)) {
            cell.schedule(0, value, delay);
        }
        Ok(())
    }
}

/// A ring in which each cell sees itself and the one before. The first has both ports.
fn ring(cells: usize, delay: Delay, script: Script) -> System {
    let layout = Layout {
        name: "ring".into(),
        lattice: Lattice {
            sides: vec![cells],
            boundary: Boundary::Wrap,
            offsets: vec![vec![0], vec![-1]],
        },
        is_x_first: false,
        period: None,
        layers: vec![Layer {
            name: "value".into(),
            delay,
            initial: 0.0,
            outside: 0.0,
        }],
        inlets: vec![Inlet {
            name: "in".into(),
            cells: vec![0],
        }],
        outlets: vec![Outlet {
            name: "out".into(),
            taps: vec![(0, 0)],
        }],
    };
    system(Space::new(layout, script, Method::Fast).unwrap())
}

#[test]
fn a_result_that_is_taken_back_in_time_lands_as_its_kind_of_delay_says() {
    let landings = |delay| {
        let script = Script(|_, time, _| (time < 5).then_some(((time == 0).into(), 10)));
        let mut system = ring(1, delay, script);
        system.send(Duration::from_nanos(3), "in", 0.0).unwrap();
        system.run(None, 9).unwrap();
        let outputs = system.take_outputs().into_iter();
        Vec::from_iter(outputs.map(|event| (event.time.as_nanos(), event.value)))
    };
    assert_eq!(landings(Delay::Transport), [(10, 1.0), (13, 0.0)]);
    assert_eq!(landings(Delay::BlindTransport), [(10, 1.0)]);
    assert_eq!(landings(Delay::Inertial(0)), [(13, 0.0)]);
}

fn bytes(system: &System) -> u64 {
    system.component::<Space<Script>>("cells").unwrap().bytes()
}

#[test]
fn a_space_in_which_every_cell_waits_takes_under_64_bytes_a_cell() {
    for delay in [Delay::BlindTransport, Delay::Inertial(0)] {
        let mut system = ring(70_000, delay, Script(|_, _, own| Some((own + 1.0, 5))));
        system.run(None, 4).unwrap();
        assert!((24..64).contains(&(bytes(&system) / 70_000)), "{delay:?}");
    }
}

#[test]
fn a_timer_that_is_always_restarted_leaves_no_pile_behind_and_hides_no_other() {
    // The first cell ticks, the second puts off its result at each tick, and the third waits.
    let script = Script(|cell, time, own| match cell {
        0 => (time < 200_000).then_some((own + 1.0, 1)),
        1 => (own == 0.0).then_some((time as f64, 1_000_000)),
        2 => Some((1.0, 500_000)),
        _ => None,
    });
    let mut system = ring(4, Delay::Inertial(0), script);
    system.run(None, 200_000).unwrap();
    assert!(bytes(&system) < 1 << 20);
    let times = std::iter::from_fn(|| Some(system.step().unwrap()?.as_nanos()));
    assert_eq!(Vec::from_iter(times), [500_000, 1_200_000]);
}
