//! A simulation on its own thread. The arithmetic of pacing is tested beside its clock.

use std::sync::mpsc;
use std::time::Duration;

use cellmill::{Edit, EngineKind, Feed, Model, Runner};

use crate::support::{assert_has, engines, message, start};

const DOUBLING: &str = "grid 1x1; param gain: int = 2; field n: int; step { next n = gain * n }
    measure all = sum(n)";

fn runner() -> Runner {
    Runner::new(start(DOUBLING, EngineKind::Cpu)).unwrap()
}

/// Waits for a frame that is at least this.
fn reaches(feed: &Feed<u64>, least: u64) -> u64 {
    loop {
        match feed.try_take().transpose().unwrap() {
            Some(frame) if frame >= least => return frame,
            _ => std::thread::sleep(Duration::from_millis(1)),
        }
    }
}

#[test]
fn messages_land_between_generations_in_the_order_sent() {
    for engine in engines() {
        let runner = Runner::new(start(DOUBLING, engine)).unwrap();
        runner.edit(Edit::cell([0, 0]).set("n", 1));
        let stepped = runner.step(3);
        runner.edit(Edit::cell([0, 0]).add("n", 2));
        runner.set("gain", 10);
        runner.step(2);
        let source = "param loss: int = 0; field n: int; step { next n = n - loss }";
        runner.swap(|| Model::from_source(source));
        runner.set("loss", 7);
        runner.step(101);
        let mut sim = runner.stop().unwrap();
        assert_eq!(stepped.wait().unwrap(), 3);
        assert_eq!(sim.read::<i32>("n").unwrap().values(), [1000 - 707]);
    }
}

#[test]
fn nothing_that_the_host_calls_waits_for_a_busy_runner() {
    let (runner, (open, gate)) = (runner(), mpsc::channel());
    let feed = runner.watch(Duration::ZERO, |sim| Ok(sim.generation()));
    reaches(&feed, 0);
    runner.call(move |_| Ok(gate.recv()));
    let mut replies = Vec::from_iter((0..1000).map(|_| runner.step(1)));
    assert!(replies.iter_mut().all(|reply| reply.try_take().is_none()));
    assert!(feed.try_take().is_none());
    open.send(()).unwrap();
    assert_eq!(reaches(&feed, 1000), 1000);
    assert_eq!(replies.pop().unwrap().wait().unwrap(), 1000);
}

#[test]
fn a_run_goes_on_with_frames_unread_and_during_a_swap_until_it_is_paused() {
    let (runner, (open, gate)) = (runner(), mpsc::channel());
    let _unread = runner.watch(Duration::ZERO, |sim| sim.picture());
    let feed = runner.watch(Duration::from_millis(2), |sim| Ok(sim.generation()));
    let run = runner.run();
    let swapped = runner.swap(move || Model::from_source(gate.recv().unwrap()));
    let before = reaches(&feed, 100);
    reaches(&feed, before + 100);
    open.send("field n: nit").unwrap();
    assert_has(&message(swapped.wait()), "nit");
    let paused = runner.pause().wait().unwrap();
    assert_eq!(run.wait().unwrap(), paused);
    assert_eq!(runner.stop().unwrap().generation(), paused);
}

#[test]
fn a_slow_pace_holds_a_run_back_and_messages_are_still_answered() {
    let runner = runner();
    runner.pace(Duration::from_secs(3600), 0.001);
    runner.run();
    assert_eq!(runner.step(2).wait().unwrap(), 2);
    assert_eq!(runner.call(|sim| Ok(sim.generation())).wait().unwrap(), 2);
    let feed = runner.watch(Duration::ZERO, |sim| Ok(sim.generation()));
    runner.pace(Duration::from_secs(1), 1000.0);
    assert!(reaches(&feed, 20) >= 20);
}

#[test]
fn an_error_goes_to_whoever_asked_and_the_runner_goes_on() {
    let runner = runner();
    assert_has(
        &message(runner.set("gian", 1).wait()),
        "did you mean `gain`",
    );
    assert!(runner.edit(Edit::cell([5, 5]).set("n", 1)).wait().is_err());
    assert_has(
        &message(runner.pace(Duration::ZERO, -1.0).wait()),
        "above 0",
    );
    assert_eq!(runner.step(0).wait().unwrap(), 0);

    let growing =
        "grid 100000x100000; field on: bool; init { next on = cell.x == 9 && cell.y == 9 }
        step { next on = on || any(c in moore: c.on) }";
    let builder = cellmill::Simulation::builder(&Model::from_source(growing).unwrap());
    let cramped = builder.engine(EngineKind::Events).memory_budget(100_000);
    let runner = Runner::new(cramped.build().unwrap()).unwrap();
    assert!(matches!(
        runner.run().wait(),
        Err(cellmill::Error::TooLarge(_))
    ));
    assert!(runner.stop().unwrap().generation() > 0);
}

#[test]
fn a_runner_that_is_dropped_or_whose_closure_panics_leaves_nobody_waiting() {
    let dropped = runner();
    let (endless, after) = (dropped.step(u64::MAX), dropped.pause());
    drop(dropped);
    assert_has(&message(endless.wait()), "stopped");
    assert_has(&message(after.wait()), "stopped");

    let runner = runner();
    let panicked = runner.call::<()>(|_| std::panic::resume_unwind(Box::new(())));
    assert_has(&message(panicked.wait()), "stopped");
    assert_has(&message(runner.step(1).wait()), "stopped");
    assert_has(&message(runner.stop()), "panicked");
}

#[test]
fn a_budget_runs_at_least_one_generation_and_counts_what_it_ran() {
    for engine in engines() {
        let mut sim = start("grid 1x1; field n: int; step { next n = n + 1 }", engine);
        assert_eq!(sim.step_for(Duration::ZERO).unwrap(), 1);
        let more = sim.step_for(Duration::from_millis(20)).unwrap();
        assert_eq!(sim.read::<i64>("n").unwrap().values(), [1 + more as i64]);
    }
}
