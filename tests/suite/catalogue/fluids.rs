//! `fhp` and `lattice-boltzmann`, against conservation, Poiseuille's flow and a published benchmark.

use cellmill::{Boundary, Builder, EngineKind, Grid, Simulation};

use crate::support::{assert_has, message};

fn builder(name: &str, size: [usize; 2], solid: impl Fn(usize, usize) -> bool) -> Builder {
    let builder = Simulation::builder(&super::model(name)).engine(EngineKind::Cpu);
    let solid = Grid::from_fn(size, |[x, y, _]| solid(x, y));
    builder.threads(1).size(size).start("solid", solid)
}

fn measure(sim: &mut Simulation, name: &str) -> f64 {
    sim.measure(name).unwrap().as_f64()
}

/// For each cell, the sum of the fields `name0`, `name1` and so on, each times its weight.
fn moment(sim: &mut Simulation, name: &str, weights: &[f64]) -> Vec<f64> {
    let mut sums = vec![0.0; sim.size().cells() as usize];
    for (i, weight) in weights.iter().enumerate() {
        let field = sim.read::<f64>(&format!("{name}{i}")).unwrap();
        (sums.iter_mut().zip(field.values())).for_each(|(sum, value)| *sum += weight * value);
    }
    sums
}

/// Poiseuille's profile with a mean of 1, at the centers of the rows between two walls.
fn parabola(rows: usize) -> impl Iterator<Item = f64> {
    let across = move |row| (row as f64 + 0.5) / rows as f64;
    (0..rows).map(across).map(|y| 6.0 * y * (1.0 - y))
}

/// The gas's six directions, as unit vectors.
fn direction(i: usize) -> [f64; 2] {
    let (sine, cosine) = (60.0 * i as f64).to_radians().sin_cos();
    [cosine, sine]
}

#[test]
fn a_lone_particle_flies_straight_and_a_wall_sends_it_back() {
    for i in 0..6 {
        let flight = |solid: fn(usize, usize) -> bool, steps, heading: usize| {
            let mut gas = builder("fhp", [16, 16], solid).set("fan", false);
            for j in 0..6 {
                let here = Grid::from_fn([16, 16], |cell| j == i && cell == [8, 8, 0]);
                gas = gas.start(format!("n{j}"), here);
            }
            let gas = gas.start("rest", Grid::from_fn([16, 16], |_| false));
            let mut gas = gas.build().unwrap();
            gas.step(steps).unwrap();
            let cells = gas.read::<bool>(&format!("n{heading}")).unwrap();
            let at = cells.values().iter().position(|&it| it).unwrap();
            let (x, y) = (
                (at % 16) as f64 + (at / 16 % 2) as f64 / 2.0,
                (at / 16) as f64,
            );
            [x - 8.0, (y - 8.0) * 0.75f64.sqrt()]
        };
        let ([x, y], [ex, ey]) = (flight(|_, _| false, 5, i), direction(i));
        assert!((x - 5.0 * ex).hypot(y - 5.0 * ey) < 1e-9, "{i}");
        assert_eq!(flight(|x, y| [x, y] != [8, 8], 2, (i + 3) % 6), [0.0; 2]);
    }
}

/// FHP-III has 76 such states of 128. Each outcome of the coin must shuffle them, or the gas would
/// have no even equilibrium.
#[test]
fn collisions_keep_mass_and_momentum_and_change_every_state_that_can_change() {
    const SIZE: [usize; 2] = [64, 4 * 128];
    let invariants = |state: usize| {
        let moving = (0..6).filter(|i| state >> i & 1 == 1).map(direction);
        let [x, y] = moving.fold([0.0; 2], |[x, y], [ex, ey]| [x + ex, y + ey]);
        (
            state.count_ones(),
            [x, y].map(|it| (100.0 * it).round() as i32),
        )
    };
    // Four rows have each state, so the second one's cells receive just that.
    let names = ["n0", "n1", "n2", "n3", "n4", "n5", "rest"];
    let mut gas = builder("fhp", SIZE, |_, _| false).set("fan", false);
    for (bit, name) in names.into_iter().enumerate() {
        gas = gas.start(
            name,
            Grid::from_fn(SIZE, |[_, y, _]| (y / 4) >> bit & 1 == 1),
        );
    }
    let mut gas = gas.build().unwrap();
    gas.step(1).unwrap();
    let bits = names.map(|name| gas.read::<u8>(name).unwrap().into_values());
    let (mut changed, mut arrivals) = (0, [0; 128]);
    for state in 0..128 {
        let outcome = |cell: usize| (0..7).map(|bit| usize::from(bits[bit][cell]) << bit).sum();
        let mut outcomes: Vec<usize> = (0..64).map(|x| outcome((4 * state + 1) * 64 + x)).collect();
        outcomes.sort_unstable();
        outcomes.dedup();
        assert!(
            outcomes
                .iter()
                .all(|&it| invariants(it) == invariants(state))
        );
        let is_alone = (0..128).all(|it| it == state || invariants(it) != invariants(state));
        assert_eq!(outcomes.contains(&state), is_alone, "{state:07b}");
        changed += usize::from(!is_alone);
        (outcomes.iter()).for_each(|&it| arrivals[it] += 2 / outcomes.len());
    }
    assert_eq!((changed, arrivals), (76, [2; 128]));
}

#[test]
fn without_the_fan_the_gas_keeps_its_mass_and_loses_momentum_only_to_an_obstacle() {
    for has_plate in [false, true] {
        let gas = builder("fhp", [100, 60], |x, y| has_plate && x == 50 && y < 30);
        let mut gas = gas.set("fan", false).build().unwrap();
        assert!(
            gas.describe_plan().contains("bit-sliced"),
            "{}",
            gas.describe_plan()
        );
        let totals =
            |gas: &mut Simulation| ["mass", "momentum_x", "momentum_y"].map(|it| measure(gas, it));
        let before = totals(&mut gas);
        gas.step(500).unwrap();
        let after = totals(&mut gas);
        match has_plate {
            false => assert_eq!(after, before),
            true => assert!(after[0] == before[0] && after[1] < before[1] / 2.0),
        }
    }
}

#[test]
fn gas_that_is_blown_evenly_into_a_channel_takes_the_shape_of_a_parabola() {
    const ROWS: usize = 16;
    const BATCHES: usize = 20;
    /// A gas thins out and speeds up along a channel, which flattens its profile a little.
    const FLATTENING: f64 = 0.03;
    let gas = builder("fhp", [128, ROWS + 2], |_, y| y == 0 || y > ROWS);
    let mut gas = gas.set("speed", 0.2).build().unwrap();
    gas.step(2000).unwrap();
    let weights: [_; 6] = std::array::from_fn(|i| direction(i)[0]);
    // A batch lasts longer than the flow remembers, so their scatter gives the error of their mean.
    let batches = [(); BATCHES].map(|()| {
        let mut rows = [0.0; ROWS];
        for _ in 0..100 {
            gas.step(20).unwrap();
            let momenta = moment(&mut gas, "n", &weights);
            for (sum, row) in rows.iter_mut().zip(momenta.chunks(128).skip(1)) {
                *sum += row[32..112].iter().sum::<f64>();
            }
        }
        let mean = rows.iter().sum::<f64>() / ROWS as f64;
        rows.map(|row| row / mean)
    });
    for (row, expected) in parabola(ROWS).enumerate() {
        let (samples, count) = (batches.map(|batch| batch[row]), BATCHES as f64);
        let mean = samples.iter().sum::<f64>() / count;
        let squares: f64 = samples.iter().map(|it| (it - mean).powi(2)).sum();
        let error = (squares / (count * (count - 1.0))).sqrt();
        assert!(error < 0.025, "the samples say too little: {error}");
        assert!(
            (mean - expected).abs() < FLATTENING + 4.0 * error,
            "{row}: {mean} ± {error}, {expected}"
        );
    }
}

#[test]
fn a_channel_has_poiseuilles_profile_and_drop_in_pressure_within_1_percent() {
    const ROWS: usize = 20;
    const WIDTH: usize = 100;
    const VISCOSITY: f64 = 0.1;
    // The stream comes in flat, since the grid wraps.
    let fluid = builder("lattice-boltzmann", [WIDTH, ROWS + 2], |_, y| {
        y == 0 || y > ROWS
    });
    let fluid = fluid.set("viscosity", VISCOSITY).set("speed", 0.03);
    let mut fluid = fluid.build().unwrap();
    fluid.step(4000).unwrap();
    let momenta = moment(&mut fluid, "f", &[0., 1., 0., -1., 0., 1., -1., -1., 1.]);
    let densities = moment(&mut fluid, "f", &[1.0; 9]);
    let column = |cells: &[f64], x: usize| Vec::from_iter((1..=ROWS).map(|y| cells[y * WIDTH + x]));
    let mean = |cells: &[f64], x| column(cells, x).iter().sum::<f64>() / ROWS as f64;

    let flow = mean(&momenta, 50);
    assert!(flow > 0.02, "{flow}");
    for (found, expected) in column(&momenta, 50).into_iter().zip(parabola(ROWS)) {
        assert!((found / flow - expected).abs() < 0.01, "{found}");
    }
    // The pressure is a third of the density.
    let slope = (mean(&densities, 40) - mean(&densities, 60)) / 3.0 / 20.0;
    let expected = 12.0 * VISCOSITY * flow / (ROWS * ROWS) as f64;
    assert!((slope / expected - 1.0).abs() < 0.01, "{slope}, {expected}");
}

/// The Strouhal number in Schäfer and Turek's benchmark 2D-2 (1996): a cylinder in a channel 4.1
/// times as wide, at a Reynolds number of 100. They give it as 0.295 to 0.305.
fn strouhal(diameter: usize, length: usize, speed: f64) -> f64 {
    let (size, width) = ([length * diameter, 41 * diameter / 10], diameter as f64);
    let from_center = |at: usize| at as f64 + 0.5 - 2.0 * width;
    let cylinder = |x, y| from_center(x).hypot(from_center(y)) < width / 2.0;
    let fluid = builder("lattice-boltzmann", size, cylinder).boundary(Boundary::Clamp);
    let fluid = fluid
        .set("speed", speed)
        .set("viscosity", speed * width / 100.0);
    let mut fluid = fluid.build().unwrap();
    let passing = (width / speed) as u64;
    fluid.step(25 * passing).unwrap();
    let lifts = [(); 100].map(|()| {
        fluid.step(passing / 8).unwrap();
        measure(&mut fluid, "lift")
    });
    let pairs = lifts.windows(2).enumerate();
    let rises = pairs.filter(|(_, it)| it[0] < 0.0 && it[1] >= 0.0);
    let rises = Vec::from_iter(rises.map(|(at, it)| at as f64 + it[0] / (it[0] - it[1])));
    let samples = (rises[rises.len() - 1] - rises[0]) / (rises.len() - 1) as f64;
    // A wake that stood still would have next to no lift.
    let flow = measure(&mut fluid, "flow");
    assert!(lifts.iter().any(|lift| *lift > 0.2 * flow * flow * width));
    width / flow / (samples * (passing / 8) as f64)
}

#[test]
fn a_coarse_cylinder_sheds_vortices_within_5_percent_of_the_benchmarks_rate() {
    let found = strouhal(12, 10, 0.08);
    assert!((found / 0.3 - 1.0).abs() < 0.05, "{found}");
}

#[test]
#[ignore = "three billion cell updates; run it with --release"]
fn a_fine_cylinder_sheds_vortices_within_the_benchmarks_bounds() {
    let found = strouhal(40, 22, 0.06);
    assert!((0.295..=0.305).contains(&found), "{found}");
}

#[test]
fn too_little_viscosity_for_the_speed_is_refused() {
    let fluid = builder("lattice-boltzmann", [8, 8], |_, _| false).set("viscosity", 0.002);
    assert_has(&message(fluid.build()), "unstable");
}
