//! A generator pours sand, at random times, on a pile that a GPU steps.

use std::time::Duration;

use cellmill::devs::{Coupled, Generator, Time};
use cellmill::{Component, EngineKind, Model, Simulation};

const PILE: &str = "
    grid 129x129 fixed
    zone middle = (62, 62)..=(66, 66)
    field grains: int(0..=63)

    step { next grains = grains - 4 * int(grains > 3) + count(c in von_neumann: c.grains > 3) }
    input handful at middle { next grains = grains + 1 }

    measure total = sum(grains)
    color = magma(grains / 3.0)";

fn main() -> cellmill::Result<()> {
    let sim = Simulation::builder(&Model::from_source(PILE)?)
        .engine(EngineKind::Gpu)
        .build()?;
    let pile = Component::stepped(sim, Duration::from_millis(10))?;
    let mut system = Coupled::new()
        .output("grains")
        .component("hand", Generator::exponential(Duration::from_secs(1), 7))
        .component("pile", pile.every(6000).measure("total")?)
        .link("out@hand", "handful@pile")
        .link("total@pile", "grains")
        .build()?;
    system.run_until(Duration::from_secs(600))?;

    for event in system.take_outputs() {
        println!("{}: {} grains", Time(event.time), event.value);
    }
    let pile = system.component_mut::<Component>("pile")?.simulation_mut();
    pile.save("fed-sandpile.png")
}
