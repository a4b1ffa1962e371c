//! The oil spill and the fires that come with the library.

use cellmill::scenario::{Firefighter, Scenario, Session, Status};

use crate::support::{assert_has, measures};

/// A strait of 25 m cells, with the oil's way running from x = 8 to the beach at x = 40.
fn strait(plan: &str) -> Session {
    let source = format!(
        r#"model = "oil-spill"
        size = "44x24"
        tick = "15s"
        params = {{ leak = 0, wind_from = 270, wind = 10 }}
        agent = [
            {{ name = "A", kind = "boat", at = [30, 2], barrier = 250 }},
            {{ name = "B", kind = "boat", at = [30, 21], barrier = 250 }},
            {{ name = "C", kind = "boat", at = [20, 12], skims = 50, tank = 999 }},
        ]
        [[action]]
        name = "spill"
        spill = {{ at = [14, 12], litres = 20011, radius = 2 }}
        {plan}"#
    );
    let scenario = Scenario::from_source(&source).unwrap();
    let ground = cellmill::Grid::from_fn([44, 24], |[x, _, _]| u8::from(x >= 40));
    let sim = scenario
        .builder()
        .start("ground", ground)
        .threads(1)
        .build()
        .unwrap();
    scenario.session(sim).unwrap().start().unwrap()
}

fn barrier(at: &str, more: &str) -> String {
    format!(
        "[[action]]\nname = 'lay'\nat = '{at}'\n\
         order = {{ to = ['A', 'B'], do = 'lay', path = [[30, 12]], angle = 180, curvature = 90, {more} }}\n"
    )
}

#[test]
fn the_oils_budget_closes_at_every_tick() {
    let skim = "[[action]]\nname = 'skim'\norder = { to = 'C', do = 'skim' }";
    let mut session = strait(&(barrier("0s", "length = 200, kind = 'sorbent'") + skim));
    let mut parts = [0.0; 5];
    for tick in 0..300 {
        session.seek(tick).unwrap();
        parts = measures(
            session.simulation_mut(),
            ["afloat", "ashore", "absorbed", "recovered", "gone"],
        );
        assert_eq!(parts.iter().sum::<f64>(), 20_011.0, "at {tick}: {parts:?}");
    }
    assert!(parts.iter().all(|&it| it > 0.0), "{parts:?}");
    assert_eq!(parts[3], 999.0);
}

#[test]
fn a_barrier_in_time_keeps_more_oil_off_the_beach_than_a_late_one() {
    let [early, late, none] = [
        barrier("1min", "length = 500"),
        barrier("20min", "length = 500"),
        String::new(),
    ]
    .map(|plan| {
        let mut session = strait(&plan);
        session.seek(300).unwrap();
        measures(session.simulation_mut(), ["beached"])[0]
    });
    assert!(2.0 * early < late && late < none, "{early}, {late}, {none}");
}

#[test]
fn a_barrier_waits_for_its_preconditions() {
    let calm = "[[action]]\nname = 'calm'\nat = 50\nset = { wind = 5 }";
    let mut session = strait(&(barrier("0s", "length = 300, max_wind = 8") + calm));
    let laid = [50, 80].map(|tick| {
        session.seek(tick).unwrap();
        let cells = session.simulation_mut().read::<u8>("barrier").unwrap();
        cells.values().iter().filter(|&&it| it > 0).count()
    });
    assert!(laid[0] == 0 && (11..=16).contains(&laid[1]), "{laid:?}");
    assert!(
        session
            .log()
            .iter()
            .any(|it| it.text == "waits for the wind to drop")
    );

    let mut session = strait(&barrier("0s", "length = 900"));
    session.seek(30).unwrap();
    let Status::Failed(why) = &session.progress()[1].status else {
        panic!("it was laid")
    };
    assert_has(why, "250 m of barrier, and needs 450 m");
}

#[test]
fn the_bay_goes_as_planned() {
    let scenario = Scenario::builtin("oil-spill").unwrap();
    let mut session = scenario.start().unwrap();
    session.seek(scenario.end(&session)).unwrap();
    assert!(
        session
            .progress()
            .iter()
            .all(|it| it.status == Status::Done)
    );
    let [beached, recovered] = measures(session.simulation_mut(), ["beached", "recovered"]);
    assert!(
        beached > 0.0 && recovered > 10.0 * beached,
        "{beached}, {recovered}"
    );
}

fn fire(name: &str, tick: Option<u64>) -> (Session, [f64; 3]) {
    let scenario = Scenario::builtin(name).unwrap();
    let mut session = scenario.start().unwrap();
    session
        .seek(tick.unwrap_or(scenario.end(&session)))
        .unwrap();
    let figures = measures(session.simulation_mut(), ["burnt_down", "on_fire", "alive"]);
    (session, figures)
}

#[test]
fn an_unattended_fire_takes_all_and_an_attended_one_nothing() {
    assert_eq!(fire("fire-unattended", None).1, [625.0, 0.0, 0.0]);
    assert_eq!(fire("fire-contained", Some(0)).1, [0.0, 9.0, 5.0]);
    assert_eq!(fire("fire-contained", Some(8)).1, [0.0, 0.0, 5.0]);
}

#[test]
fn of_two_fires_the_well_attended_one_goes_out() {
    let (mut session, [_, on_fire, _]) = fire("fire-crisis", None);
    let corner = session
        .simulation_mut()
        .read_region::<u8>("state", [0, 0], [11, 11])
        .unwrap();
    assert!(corner.values().iter().all(|&it| it == 0) && on_fire > 50.0);
    assert!(
        session
            .log()
            .iter()
            .any(|it| it.text.starts_with("is hurt"))
    );
}

#[test]
fn a_firefighter_amid_the_flames_falls() {
    let source = "model = 'fire-crisis'\nparams.blaze = 9\nagent = [{ name = 'Rash', kind = 'firefighter', at = [12, 12], strength = 0 }]";
    let mut session = Scenario::from_source(source).unwrap().start().unwrap();
    session.seek(9).unwrap();
    assert!(!session.agent::<Firefighter>("Rash").unwrap().is_alive());
    assert_eq!(measures(session.simulation_mut(), ["alive"]), [0.0]);
}
