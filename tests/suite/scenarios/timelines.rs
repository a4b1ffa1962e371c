//! When the actions of a plan happen.

use cellmill::scenario::{Action, Event, Relation, Session, Status, Stream, Timeline};
use cellmill::{Edit, EngineKind};

use crate::support::{assert_has, message, start};

const CLOCK: &str = "grid 1
    param rate: int = 1
    field n: int
    field mark: int
    step { next n = n + rate }
    measure total = sum(n)
    measure marks = sum(mark)";

fn begin(timeline: Timeline) -> cellmill::Result<Session> {
    Session::builder(start(CLOCK, EngineKind::Cpu))
        .timeline(timeline)
        .start()
}

fn played(actions: impl IntoIterator<Item = Action>) -> Session {
    let mut session = begin(actions.into_iter().fold(Timeline::new(), Timeline::action)).unwrap();
    session.seek(100).unwrap();
    session
}

fn spans(session: &Session) -> Vec<[u64; 2]> {
    let progress = session.progress().into_iter();
    progress
        .map(|it| [it.start.unwrap(), it.end.unwrap()])
        .collect()
}

fn mark() -> Edit {
    Edit::cell([0]).add("mark", 1.0)
}

#[test]
fn each_of_allens_relations_holds() {
    type Definition = fn([u64; 2], [u64; 2]) -> bool;
    let basic: [(&str, &str, u32, Definition); 7] = [
        ("before", "after", 4, |a, b| a[1] < b[0]),
        ("meets", "met-by", 4, |a, b| a[1] == b[0]),
        ("overlaps", "overlapped-by", 4, |a, b| {
            a[0] < b[0] && b[0] < a[1] && a[1] < b[1]
        }),
        ("starts", "started-by", 4, |a, b| {
            a[0] == b[0] && a[1] < b[1]
        }),
        ("during", "contains", 4, |a, b| b[0] < a[0] && a[1] < b[1]),
        ("finishes", "finished-by", 4, |a, b| {
            b[0] < a[0] && a[1] == b[1]
        }),
        ("equals", "equals", 10, |a, b| a == b),
    ];
    for (name, inverse, length, holds) in basic {
        let (a, b) = (
            Action::new("a").duration(length),
            Action::new("b").duration(10),
        );
        let direct = played([
            a.clone().related(name.parse().unwrap(), "b"),
            b.clone().at(20),
        ]);
        let inverted = played([a.at(20), b.related(inverse.parse().unwrap(), "a")]);
        for times in [direct, inverted].iter().map(spans) {
            assert!(holds(times[0], times[1]), "{name}: {times:?}");
        }
    }
}

#[test]
fn a_contradiction_names_the_actions_of_its_cycle_and_no_other() {
    let after = |name, other| Action::new(name).related(Relation::After, other);
    let actions = [
        after("dig", "fill"),
        after("rest", "dig"),
        after("fill", "lay"),
        after("lay", "dig"),
    ];
    let text = message(begin(
        actions.into_iter().fold(Timeline::new(), Timeline::action),
    ));
    ["contradict", "`dig`", "`fill`", "`lay`"]
        .iter()
        .for_each(|it| assert_has(&text, it));
    assert!(!text.contains("rest"), "{text}");
}

#[test]
fn streams_have_their_own_time_and_merge_in_their_order() {
    let set = |name, at: u32, rate| Action::new(name).at(at).event(Event::set("rate", rate));
    let hours = Stream::new("hours")
        .origin(4)
        .unit(6)
        .action(set("second", 1, 2))
        .action(set("third", 1, 3));
    let timeline = Timeline::new()
        .stream(hours)
        .action(set("last", 11, 0))
        .action(set("first", 10, 9));
    let mut session = begin(timeline).unwrap();
    session.seek(30).unwrap();
    let log = Vec::from_iter(session.log().iter().map(|it| (it.tick, &it.name[..])));
    assert_eq!(
        log,
        [(10, "first"), (10, "second"), (10, "third"), (11, "last")]
    );
    assert_eq!(
        session.simulation_mut().measure("total").unwrap().as_i64(),
        Some(13)
    );
}

#[test]
fn a_lasting_action_changes_the_world_only_by_its_parts() {
    let drip = Action::new("drip").at(2).duration(6).every(2).event(mark());
    let last = Action::new("last")
        .related(Relation::After, "drip")
        .gap(3)
        .event(mark());
    let mut session = played([Action::new("whole").at(10).part(drip).part(last)]);
    assert_eq!(spans(&session), [[10, 21], [12, 18], [21, 21]]);
    let marks = [11, 12, 15, 20, 21].map(|tick| {
        session.seek(tick).unwrap();
        session.simulation_mut().measure("marks").unwrap().as_f64()
    });
    assert_eq!(marks, [0.0, 1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn a_condition_moves_what_follows_it_or_is_missed() {
    let when = |name, text: &str| Action::new(name).when(text.parse().unwrap());
    let session = played([
        when("alarm", "total >= 17 and marks == 0"),
        Action::new("reply")
            .related(Relation::After, "alarm")
            .gap(5),
        Action::new("shift").duration(30),
        when("flood", "total > 50").related(Relation::During, "shift"),
    ]);
    let progress = session.progress();
    assert_eq!(
        (
            progress[0].start,
            progress[1].start,
            progress[1].planned_start
        ),
        (Some(17), Some(22), 22)
    );
    assert_eq!(progress[3].status, Status::Missed);
    assert_has(
        &message(begin(Timeline::new().action(when("alarm", "totl > 1")))),
        "`total`",
    );
}
