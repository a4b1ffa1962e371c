//! Seeking, rewinding and branching give the cells that the first play had.

use std::time::Duration;

use cellmill::scenario::{Action, Event, Scenario, Session, Timeline};
use cellmill::{Edit, EngineKind, Model, Simulation};

use crate::support::{assert_has, engines, message, on_cpu};

fn hash(session: &mut Session) -> u64 {
    session.simulation_mut().state_hash().unwrap()
}

/// Plays a tick at a time with these decisions, and then seeks at random.
fn check_seeks(mut session: Session, last: u64, decisions: &[(u64, Event)]) -> Vec<u64> {
    let hashes = Vec::from_iter((0..=last).map(|tick| {
        session.seek(tick).unwrap();
        for (_, event) in decisions.iter().filter(|it| it.0 == tick) {
            session.decide(event.clone()).unwrap();
        }
        hash(&mut session)
    }));
    let (mut rng, log) = (fastrand::Rng::with_seed(last), session.log().to_vec());
    for tick in (0..12)
        .map(|_| rng.u64(..=last))
        .chain(decisions.iter().map(|it| it.0))
        .chain([0, last])
    {
        session.seek(tick).unwrap();
        assert_eq!(hash(&mut session), hashes[tick as usize], "at {tick}");
    }
    assert_eq!(session.log(), log);
    assert_ne!(hashes[0], hashes[last as usize]);
    hashes
}

fn forest(engine: EngineKind) -> Session {
    let builder = on_cpu(&Model::builtin("forest-fire").unwrap()).size([70, 40]);
    let rain = Action::new("rain").at(30).event(Event::set("growth", 0.1));
    let sim = builder.engine(engine).tuning(false).build().unwrap();
    Session::builder(sim)
        .timeline(Timeline::new().action(rain))
        .start()
        .unwrap()
}

fn spark() -> Event {
    Edit::disc([20, 20], 3).set("ground", "fire").into()
}

#[test]
fn a_stochastic_run_is_replayed_on_every_engine() {
    let decisions = [(0, spark()), (45, spark()), (45, Event::set("growth", 0.3))];
    let all = Vec::from_iter(
        engines()
            .into_iter()
            .map(|it| check_seeks(forest(it), 80, &decisions)),
    );
    assert!(all.iter().all(|it| *it == all[0]));
}

#[test]
fn floats_timed_worlds_and_agents_are_replayed() {
    for engine in engines().into_iter().skip(1) {
        let builder = Simulation::builder(&Model::builtin("gray-scott").unwrap()).size([48, 40]);
        let sim = builder.engine(engine).tuning(false).build().unwrap();
        check_seeks(Session::builder(sim).start().unwrap(), 70, &[]);
    }
    let fire = Simulation::builder(&Model::builtin("timed-fire").unwrap()).size([60, 40]);
    let session = Session::builder(fire.build().unwrap()).tick_length(Duration::from_secs(20));
    let decisions = [
        (9, Event::set("wind", -0.5)),
        (14, Edit::cell([50, 5]).set("ground", "fire").into()),
    ];
    check_seeks(session.start().unwrap(), 40, &decisions);
    check_seeks(
        Scenario::builtin("fire-crisis").unwrap().start().unwrap(),
        30,
        &[],
    );
}

#[test]
fn a_decision_in_the_past_starts_another_future() {
    let [mut session, mut plain, mut early] = [(); 3].map(|()| forest(EngineKind::Cpu));
    session
        .seek(40)
        .and(session.decide(spark()))
        .and(session.seek(60))
        .unwrap();
    let first = hash(&mut session);

    let mut branch = session.branch(40).unwrap();
    branch.seek(60).and(plain.seek(60)).unwrap();
    assert_eq!(
        (hash(&mut branch), hash(&mut session)),
        (hash(&mut plain), first)
    );

    session.rewind(50).unwrap();
    assert!(session.decide(Event::set("absent", 1)).is_err());
    assert_eq!(session.recorded(), 0..=60);
    session.decide(spark()).unwrap();
    assert_eq!((session.recorded(), session.log().len()), (0..=10, 1));
    early
        .seek(10)
        .and(early.decide(spark()))
        .and(early.seek(60))
        .and(session.seek(60))
        .unwrap();
    assert_eq!(hash(&mut session), hash(&mut early));
    assert_ne!(hash(&mut session), first);
}

#[test]
fn time_pauses_runs_at_a_speed_and_skips_to_the_next_event() {
    let (mut session, second) = (forest(EngineKind::Cpu), Duration::from_secs(1));
    let ticks = [0.0, 2.5, -1.0].map(|speed| {
        session.set_speed(speed);
        session.play(second).and(session.play(second)).unwrap();
        session.now()
    });
    assert_eq!(ticks, [0, 5, 3]);
    assert_eq!(
        (session.fast_forward(100).unwrap(), session.now()),
        (true, 30)
    );
    assert_eq!(
        (session.fast_forward(100).unwrap(), session.now()),
        (false, 130)
    );
}

#[test]
fn a_recording_keeps_to_its_budget() {
    let life = on_cpu(&Model::builtin("life").unwrap()).size([256, 256]);
    let mut session = Session::builder(life.build().unwrap())
        .memory_budget(30_000)
        .start()
        .unwrap();
    for _ in 0..40 {
        session.advance(200).unwrap();
        assert!((1..=30_000).contains(&session.recording_bytes()));
    }
    let mut plain = life.build().unwrap();
    session.seek(777).and(plain.step(777)).unwrap();
    assert_eq!(hash(&mut session), plain.state_hash().unwrap());

    let mut forward = Session::builder(plain).memory_budget(0).start().unwrap();
    assert_has(&message(forward.seek(5)), "not recorded");
}
