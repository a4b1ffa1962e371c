//! The classics, against `bgolly` running Golly's own rules.

use cellmill::{Grid, Simulation};

use super::model;
use crate::golly::{has_golly, written};
use crate::support::{Folder, measures, on_cpu};

/// The cells that are not 0, with their states, from the corner of their bounding box.
type Pattern = Vec<([usize; 2], u8)>;

fn pattern(cells: impl Iterator<Item = ([usize; 2], u8)>) -> Pattern {
    let cells: Pattern = cells.filter(|it| it.1 != 0).collect();
    let [left, top] = [0, 1].map(|axis| cells.iter().map(|it| it.0[axis]).min().unwrap());
    let moved = |([x, y], state): ([usize; 2], u8)| ([x - left, y - top], state);
    cells.into_iter().map(moved).collect()
}

fn pattern_of(grid: &Grid<u8>) -> Pattern {
    let width = grid.size().sides()[0];
    let cells = grid.values().iter().enumerate();
    pattern(cells.map(|(it, &state)| ([it % width, it / width], state)))
}

/// What Golly makes of a start on a torus. It shares nothing with the library's files.
fn bgolly(rule: &str, start: &Grid<u8>, generations: u64) -> Pattern {
    let &[width, height] = start.size().sides() else {
        panic!("Golly is two-dimensional");
    };
    let (left, top) = (width / 2, height / 2);
    let mut text = format!("#CXRLE Pos=-{left},-{top}\n");
    text += &format!("x = {width}, y = {height}, rule = {rule}:T{width},{height}\n");
    for row in start.values().chunks(width) {
        text.extend(row.iter().map(|&it| b".ABCDEFGHI"[it as usize] as char));
        text += "$\n";
    }
    let folder = Folder::new();
    let is_wolfram = rule[1..].parse::<u8>().is_ok();
    let algorithm = if is_wolfram {
        "QuickLife"
    } else {
        "RuleLoader"
    };
    let input = folder.write("start.rle", text + "!");
    let end = written::bgolly(&folder, algorithm, &input, generations, "end.rle").unwrap();
    let cells = written::cells(&end).into_iter();
    pattern(cells.map(|(y, x, state)| ([x as usize, y as usize], state as u8)))
}

fn after(world: &mut Simulation, generations: u64, field: &str) -> Grid<u8> {
    world.step(generations).unwrap();
    world.read(field).unwrap()
}

#[test]
fn brians_brain_and_wireworld_match_bgolly() {
    if !has_golly() {
        return;
    }
    let mut random = fastrand::Rng::with_seed(1);
    for (name, field, rule, states) in [
        ("brians-brain", "neuron", "BriansBrain", 3),
        ("wireworld", "wire", "WireWorld", 4),
    ] {
        let start = Grid::from_fn([96, 70], |_| random.u8(..states));
        let builder = on_cpu(&model(name)).start(field, start.clone());
        let end = after(&mut builder.build().unwrap(), 200, field);
        assert!(end.values().contains(&1), "{name} died");
        assert!(pattern_of(&end) == bgolly(rule, &start, 200), "{name}");
    }
}

#[test]
fn critters_match_bgolly() {
    if !has_golly() {
        return;
    }
    // Golly has no blocks. Its states are 1 and 3 at a block's top left cell, and else 2 and 4.
    let marked = |on: Grid<u8>, phase: usize| {
        let is_corner = |x: usize, y: usize| x % 2 == phase && y % 2 == phase;
        Grid::from_fn([64, 48], |[x, y, _]| {
            2 * on[[x, y]] + 2 - u8::from(is_corner(x, y))
        })
    };
    let builder = on_cpu(&model("critters")).size([64, 48]);
    let mut critters = builder.set("blob", 60).build().unwrap();
    let start = marked(after(&mut critters, 0, "on"), 0);
    let end = marked(after(&mut critters, 201, "on"), 1);
    assert!(pattern_of(&end) == bgolly("CrittersMargolus_emulated", &start, 201));
}

#[test]
fn critters_run_backward_to_their_start() {
    for turn in [300, 301] {
        let builder = on_cpu(&model("critters")).size([64, 48]);
        let mut critters = builder.set("turn", turn as i32).build().unwrap();
        let (start, picture) = (after(&mut critters, 0, "on"), critters.picture().unwrap());
        assert_ne!(after(&mut critters, turn, "on"), start);
        assert_eq!(after(&mut critters, turn + 1, "on"), start);
        assert!(critters.picture().unwrap().rgba() == picture.rgba());
    }
}

#[test]
fn saved_critters_run_backward_in_a_run_of_their_own() {
    let folder = Folder::new();
    folder.write("critters.ca", model("critters").source());
    for options in [
        "--size 64x48 --steps 0 --out start.csv",
        "--init start.csv --steps 200 --out later.csv",
        "--init later.csv --set turn=0 --steps 201 --out back.csv",
    ] {
        folder.succeed(&format!("run critters.ca --engine cpu {options}"));
    }
    assert_ne!(folder.text("later.csv"), folder.text("start.csv"));
    assert_eq!(folder.text("back.csv"), folder.text("start.csv"));
}

#[test]
fn langtons_ant_matches_bgolly() {
    if !has_golly() {
        return;
    }
    // Golly's states are white and black, then an ant on white and on black, in four headings.
    let states = |world: &mut Simulation, generations| {
        let (black, ant) = (after(world, generations, "black"), after(world, 0, "ant"));
        Grid::from_fn(world.size(), |[x, y, _]| match ant[[x, y]] {
            0 => black[[x, y]],
            heading => 1 + heading + 4 * black[[x, y]],
        })
    };
    let mut world = on_cpu(&model("langtons-ant")).build().unwrap();
    let (start, end) = (states(&mut world, 0), states(&mut world, 11_000));
    assert!(pattern_of(&end) == bgolly("Langtons-Ant", &start, 11_000));
}

#[test]
fn the_ants_highway_repeats_every_104_steps_two_cells_further_on() {
    let mut world = on_cpu(&model("langtons-ant")).build().unwrap();
    let mut ant_after = |generations| {
        let ant = after(&mut world, generations, "ant");
        let at = ant.values().iter().position(|&it| it != 0).unwrap();
        let width = ant.size().sides()[0];
        (at % width, at / width, measures(&mut world, ["ants"]))
    };
    let (before, later) = (ant_after(10_200), ant_after(5 * 104));
    let moved = (before.0.abs_diff(later.0), before.1.abs_diff(later.1));
    assert_eq!((moved, later.2), ((10, 10), [1.0]));
}

#[test]
fn elementary_rules_match_bgolly() {
    if !has_golly() {
        return;
    }
    let builder = on_cpu(&model("elementary")).size([70]).set("density", 0.5);
    let mut row = builder.build().unwrap();
    let first = after(&mut row, 0, "on");
    // Golly draws each generation under the last. It has only the even rules, but an odd rule is an
    // even one with both states exchanged, if it is over 127.
    let exchanged = |rule: u8| !rule.reverse_bits();
    for rule in (0..=255).filter(|&it| it % 2 == 0 || it >= 128) {
        row.set("rule", i32::from(rule)).unwrap();
        row.write("on", [0], &first).unwrap();
        let flip = rule % 2;
        let rows = (0..=30).flat_map(|it| after(&mut row, it.min(1), "on").into_values());
        let mut cells: Vec<_> = rows.map(|it| it ^ flip).collect();
        cells.resize(70 * 32, 0);
        let ours = Grid::new([70, 32], cells).unwrap();
        let start = Grid::from_fn([70, 32], |[x, y, _]| if y == 0 { ours[[x, 0]] } else { 0 });
        let name = format!("W{}", if flip == 1 { exchanged(rule) } else { rule });
        assert!(pattern_of(&ours) == bgolly(&name, &start, 30), "{rule}");
    }
}

#[test]
fn rule_90_draws_pascals_triangle_modulo_2_and_rule_165_its_negative() {
    for (rule, flip) in [(90, 0), (165, 1)] {
        let start = Grid::from_fn([129], |[x, ..]| u8::from(x == 64) ^ flip);
        let builder = on_cpu(&model("elementary")).set("rule", rule);
        let end = after(&mut builder.start("on", start).build().unwrap(), 45, "on");
        // By Lucas's theorem, n choose k is odd when n has all the bits of k.
        let is_odd = |x| (0..=45).any(|k| k & 45 == k && x + 45 == 64 + 2 * k);
        assert_eq!(
            end,
            Grid::from_fn([129], |[x, ..]| u8::from(is_odd(x)) ^ flip)
        );
    }
}
