//! Zones and ports in the language, and simulations as components.

use cellmill::devs::{Coupled, Generator, System};
use cellmill::{Component, Edit, EngineKind, Grid, Model, Simulation};

use super::{WIRE, brief, ms, worlds};
use crate::support::{assert_has, engines, message, start};

fn world<'a>(system: &'a mut System, path: &str) -> &'a mut Simulation {
    let component = system.component_mut::<Component>(path);
    component.unwrap().simulation_mut()
}

#[test]
fn zones_are_boxes_that_follow_the_grid_on_every_engine() {
    let source = "grid 40x5
        zone marks = (1, 1)..=(2, 3), (grid.width - 1, 0), (38, 4)..=(99, 99)
        field n: int(0..=3)
        step when marks { next n = n + 1 }";
    let expected = Grid::from_fn([40, 5], |[x, y, _]| {
        2 * u8::from(matches!((x, y), (1..=2, 1..=3) | (39, 0) | (38.., 4)))
    });
    for engine in engines() {
        let mut sim = start(source, engine);
        sim.step(2).unwrap();
        assert_eq!(sim.read::<u8>("n").unwrap(), expected, "{engine}");
    }
}

#[test]
fn an_input_reaches_a_zone_after_the_steps_and_a_send_leaves_at_once() {
    let source = "grid 3x2 fixed
        zone top = (0, 0)..=(1, 0)
        field heat: fixed
        step { next heat = 0 after 1 h }
        input warmth: fixed at top, (2, 1) {
            next heat = heat + warmth * (cell.x + 1) after 5 ms
            if cell.x == 2 { send echo = warmth + fixed(time) }
        }
        output echo";
    for mut sim in worlds(source) {
        sim.send(ms(500), "warmth", 1.5).unwrap();
        sim.run_until(ms(505)).unwrap();
        let heat = sim.read::<f64>("heat").unwrap();
        assert_eq!(heat.values(), [1.5, 3.0, 0.0, 0.0, 0.0, 4.5]);
        assert_eq!(brief(sim.take_outputs()), [(500, 2.0)]);
        sim.send(ms(600), "warmth", f64::NAN).unwrap();
        assert_has(&message(sim.step(1)), "came to the input `warmth`");
    }
}

#[test]
fn a_port_that_a_smaller_grid_leaves_out_is_an_error() {
    let model = Model::from_source(&WIRE.replace("grid.width - 1", "3")).unwrap();
    let built = Simulation::builder(&model).size([2]).build();
    assert_has(
        &message(built),
        "the port `lamp` has no cell within the 2 grid",
    );
}

#[test]
fn timed_worlds_pass_signals_to_each_other_in_no_time() {
    let wire = || Component::timed(start(WIRE, EngineKind::Auto)).unwrap();
    let inner = Coupled::new()
        .input("in")
        .output("out")
        .component("wire", wire());
    let mut system = Coupled::new()
        .output("lamp")
        .component("hand", Generator::new([ms(4)]).counting(1.0, -1.0))
        .component("first", wire())
        .nest(
            "second",
            inner.link("in", "switch@wire").link("lamp@wire", "out"),
        )
        .link("out@hand", "switch@first")
        .link("lamp@first", "in@second")
        .link("out@second", "lamp")
        .build()
        .unwrap();
    system.run_until(ms(100)).unwrap();
    assert_eq!(brief(system.take_outputs()), [(60, 1.0), (64, 0.0)]);

    let on = Edit::cell([0]).set("on", true);
    world(&mut system, "second/wire").edit(&on).unwrap();
    while system.step().unwrap().is_some() {}
    assert_eq!(brief(system.take_outputs()), [(130, 1.0)]);
}

const PILE: &str = "grid 9x9 fixed
    field grains: int(0..=15)
    step { next grains = grains % 4 + count(c in von_neumann: c.grains > 3) }
    input grain at (4, 4) { next grains = grains + 1 }
    output beside = grains at (5, 4)
    measure total = sum(grains)";

#[test]
fn a_generator_feeds_a_sandpile_on_every_engine() {
    for engine in engines() {
        let pile = Component::stepped(start(PILE, engine), ms(10)).unwrap();
        let mut system = Coupled::new()
            .output("beside")
            .output("total")
            .component("hand", Generator::new([ms(95); 15]))
            .component("pile", pile.measure("total").unwrap())
            .link("out@hand", "grain@pile")
            .link("beside@pile", "beside")
            .link("total@pile", "total")
            .build()
            .unwrap();
        system.run_until(ms(2000)).unwrap();
        let outputs = system.take_outputs().into_iter();
        let (beside, totals): (Vec<_>, _) = outputs.partition(|it| it.port == "beside");
        // Every fourth grain topples the middle in the next generation, and the last topples it twice.
        let expected = [
            (290, 1.0),
            (670, 2.0),
            (1050, 3.0),
            (1430, 4.0),
            (1440, 0.0),
            (1450, 1.0),
        ];
        assert_eq!(brief(beside), expected, "{engine}");
        assert!(totals.iter().map(|it| it.value).eq((0..=16).map(f64::from)));

        let sim = world(&mut system, "pile");
        assert_eq!((sim.engine(), sim.generation()), (engine, 200));
        let middle = sim.read_region::<u8>("grains", [2, 3], [5, 2]).unwrap();
        assert_eq!(middle.values(), [0, 2, 1, 2, 0, 1, 1, 0, 1, 1]);
    }
}

#[test]
fn looking_less_often_changes_no_cell_and_messages_at_one_time_add_up() {
    let cells = |stride| {
        let pile = Component::stepped(start(PILE, EngineKind::Cpu), ms(10)).unwrap();
        let mut system = Coupled::new()
            .component("hand", Generator::new([ms(0), ms(0), ms(37)].repeat(9)))
            .component("pile", pile.every(stride))
            .link("out@hand", "grain@pile")
            .build()
            .unwrap();
        system.run_until(ms(1000)).unwrap();
        world(&mut system, "pile").read::<u8>("grains").unwrap()
    };
    assert_eq!(cells(1), cells(25));
    assert_eq!(cells(1).values().iter().sum::<u8>(), 28);
}

#[test]
fn an_input_of_a_stepped_world_reads_across_the_edge() {
    let source = "grid 5 wrap
        field n: int
        init { next n = cell.x }
        input shift: int at 0..=1 { next n = at(-1).n + shift }";
    let ring = Component::stepped(start(source, EngineKind::Cpu), ms(10)).unwrap();
    let model = Coupled::new().input("in").component("ring", ring);
    let mut system = model.link("in", "shift@ring").build().unwrap();
    system.send(ms(3), "in", 10.0).unwrap();
    system.run_until(ms(3)).unwrap();
    let cells = world(&mut system, "ring").read::<i32>("n").unwrap();
    assert_eq!(cells.values(), [14, 10, 2, 3, 4]);
}

#[test]
fn a_component_must_suit_its_model() {
    let [pile, wire] = [PILE, WIRE].map(|source| move || start(source, EngineKind::Events));
    assert_has(&message(Component::timed(pile())), "no simulated time");
    assert_has(
        &message(Component::stepped(wire(), ms(1))),
        "`Component::timed`",
    );
    assert_has(&message(Component::stepped(pile(), ms(0))), "some time");
    let measured = Component::timed(wire()).unwrap().measure("lot");
    assert_has(&message(measured), "there is no measure `lot`");
}
