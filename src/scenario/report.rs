//! What came of a session, for a person: the decisions, the plan beside the deeds, and the measures.

use std::io::Write;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use html_escape::encode_text;

use super::chart::{self, Plot};
use super::table::{Item, Table};
use super::{Progress, Session, Status};
use crate::formats::atomic::AtomicFile;
use crate::{Error, Result, View};

/// A larger grid takes too long to draw.
const MOST_CELLS: u64 = 1 << 28;

/// A picture is shrunk until it is no wider or taller than this.
const SIDE: usize = 640;

/// The measures, the agents' tracks and the pictures of a session, as it is played.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// use cellmill::scenario::{Report, Scenario};
///
/// let scenario = Scenario::builtin("oil-spill")?;
/// let (mut session, mut report) = (scenario.start()?, Report::new(scenario.title()));
/// while session.now() < scenario.end(&session) {
///     session.advance(10)?;
///     report.record(&mut session)?;
/// }
/// report.add_picture(&mut session)?;
/// report.save("bay.html", &session)?;
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    samples: Vec<Sample>,
    /// The tick and the markup of each.
    pictures: Vec<(u64, String)>,
}

#[derive(Clone, Debug)]
struct Sample {
    tick: u64,
    measures: Vec<f64>,
    positions: Vec<Vec<f64>>,
}

/// How an action went, in words.
fn outcome(action: &Progress, session: &Session) -> String {
    let late = action
        .start
        .map(|start| start.saturating_sub(action.planned_start));
    let over = action.end.zip(action.planned_end).zip(late);
    let over = over.map(|((end, planned), late)| end.saturating_sub(planned + late));
    let mut clauses = vec![match (&action.status, &action.awaits, &action.condition) {
        (Status::Done, ..) => "done".into(),
        (Status::Running, ..) => "still going".into(),
        (Status::Failed(why), ..) => format!("failed ({why})"),
        (Status::Missed, ..) => "missed".into(),
        (_, Some(other), _) => format!("not started: it waits for {other}"),
        (_, _, Some(condition)) => format!("not started: it waits until {condition}"),
        _ => "not started".into(),
    }];
    let late = late.filter(|&it| it > 0 && action.condition.is_none());
    clauses.extend(late.map(|it| format!("started {} late", session.clock(it))));
    clauses.extend(
        over.filter(|&it| it > 0)
            .map(|it| format!("took {} too long", session.clock(it))),
    );
    let broken = action.broken.iter();
    clauses.extend(broken.map(|(relation, other)| format!("did not keep \"{relation} {other}\"")));
    clauses.join("; ")
}

fn plan(session: &Session) -> Table {
    let span = |start: Option<u64>, end: Option<u64>| match (start, end) {
        (Some(start), Some(end)) if end > start => {
            format!("{} to {}", session.clock(start), session.clock(end))
        }
        (Some(start), Some(_)) => session.clock(start),
        (Some(start), None) => format!("from {}", session.clock(start)),
        (None, _) => String::new(),
    };
    let row = |action: Progress| {
        let planned = match &action.condition {
            Some(condition) => format!("when {condition}"),
            None => span(Some(action.planned_start), action.planned_end),
        };
        let indent = if action.whole.is_some() { "  " } else { "" };
        let (name, done) = (
            format!("{indent}{}", action.name),
            span(action.start, action.end),
        );
        [name, planned, done, outcome(&action, session)]
            .map(Item::from)
            .into()
    };
    Table::new(
        ["action", "planned", "done", "outcome"],
        session.progress().into_iter().map(row),
    )
}

fn log(session: &Session) -> Table {
    let entries = session
        .log()
        .iter()
        .take_while(|it| it.tick <= session.now());
    let rows = entries.map(|it| {
        let who = if it.name.is_empty() {
            "the player"
        } else {
            &it.name
        };
        vec![
            session.clock(it.tick).into(),
            who.into(),
            it.text.as_str().into(),
        ]
    });
    Table::new(["time", "who", "what"], rows)
}

fn agents(session: &Session) -> Table {
    let rows = session.agents().map(|(name, agent)| {
        let at = Vec::from_iter(agent.position().iter().map(|it| format!("{it:.0}")));
        let state = Vec::from_iter(
            agent
                .state()
                .iter()
                .map(|(key, value)| format!("{key} {value}")),
        );
        vec![
            name.into(),
            format!("({})", at.join(", ")).into(),
            state.join(", ").into(),
        ]
    });
    Table::new(["agent", "at", "state"], rows)
}

impl Report {
    /// A report with nothing in it yet.
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            samples: Vec::new(),
            pictures: Vec::new(),
        }
    }

    /// Takes the measures, and notes where the agents are. After a rewind, it forgets what came later.
    pub fn record(&mut self, session: &mut Session) -> Result<()> {
        let (tick, sim) = (session.now(), session.simulation_mut());
        let measures = sim
            .measures()
            .into_iter()
            .map(|it| Ok(sim.measure(&it.name)?.as_f64()));
        let measures = measures.collect::<Result<_>>()?;
        self.samples
            .truncate(self.samples.partition_point(|it| it.tick < tick));
        self.pictures.retain(|it| it.0 <= tick);
        self.samples.push(Sample {
            tick,
            measures,
            positions: session.agents().map(|it| it.1.position()).collect(),
        });
        Ok(())
    }

    /// Adds a picture of the present, with the tracks of the agents so far; unless the grid is vast.
    pub fn add_picture(&mut self, session: &mut Session) -> Result<()> {
        let sim = session.simulation_mut();
        let (grid, size) = (sim.region(), sim.size());
        if size.cells() > MOST_CELLS {
            return Ok(());
        }
        let is_flat = size.sides().len() == 2 && !sim.model().is_hexagonal();
        let shrink = size
            .sides()
            .iter()
            .fold(1, |most, side| side.div_ceil(SIDE).max(most));
        let view = View::default();
        let picture = sim.picture_with(if is_flat {
            view.shrink(shrink as u32)
        } else {
            view
        })?;
        let (width, height) = (picture.width(), picture.height());
        let mut svg = format!(
            "<svg viewBox=\"0 0 {width} {height}\"><image href=\"data:image/png;base64,{}\"/>",
            BASE64_STANDARD.encode(picture.to_png()?)
        );
        for agent in (0..session.agents().count()).filter(|_| is_flat) {
            let mut places =
                Vec::from_iter(self.samples.iter().filter_map(|it| it.positions.get(agent)));
            places.dedup();
            let point = |place: &Vec<f64>| {
                let axes = place.iter().zip(grid.origin());
                String::from_iter(axes.map(|(at, &first)| {
                    format!("{:.1} ", (at - first as f64 + 0.5) / shrink as f64)
                }))
            };
            svg += &format!(
                "<polyline points=\"{}\"/>",
                String::from_iter(places.into_iter().map(point))
            );
        }
        self.pictures.push((session.now(), svg + "</svg>"));
        Ok(())
    }

    fn measures(&self, session: &Session) -> Table {
        let measures = session.simulation().measures().into_iter();
        let rows = measures.zip(
            self.samples
                .last()
                .iter()
                .flat_map(|it| &it.measures)
                .copied()
                .collect::<Vec<_>>(),
        );
        let rows = rows.map(|(it, value)| vec![it.name.into(), Item::Number(value), it.doc.into()]);
        Table::new(["measure", "at the end", "meaning"], rows)
    }

    /// Its tables, for a terminal.
    pub fn text(&self, session: &Session) -> String {
        let tables = [
            log(session),
            plan(session),
            agents(session),
            self.measures(session),
        ];
        let tables = tables.iter().filter(|it| !it.rows.is_empty());
        Vec::from_iter(tables.map(Table::to_string)).join("\n")
    }

    fn plots(&self, session: &Session) -> String {
        let whole = session
            .tick_length()
            .map(|it| it.as_secs_f64() * session.now() as f64);
        let (unit, seconds) = match whole {
            None => ("generations", 1.0),
            Some(..600.0) => ("seconds", 1.0),
            Some(..36_000.0) => ("minutes", 60.0),
            Some(_) => ("hours", 3600.0),
        };
        let scale = session.tick_length().map_or(1.0, |it| it.as_secs_f64()) / seconds;
        let plots =
            session
                .simulation()
                .measures()
                .into_iter()
                .enumerate()
                .map(|(index, measure)| {
                    let point =
                        |it: &Sample| Some([it.tick as f64 * scale, *it.measures.get(index)?]);
                    Plot {
                        title: measure.name,
                        across: unit.into(),
                        points: self.samples.iter().filter_map(point).collect(),
                        ..Plot::default()
                    }
                });
        chart::svg(&Vec::from_iter(plots), 3)
    }

    fn html(&self, session: &Session) -> String {
        let (sim, now, progress) = (session.simulation(), session.now(), session.progress());
        let bar = |class: &str, start: u64, end: Option<u64>| {
            let [start, end] = [start, end.unwrap_or(start)]
                .map(|it| 100.0 * it.min(now) as f64 / now.max(1) as f64);
            format!(
                "<i class=\"{class}\" style=\"left:{start:.1}%;width:{:.1}%\"></i>",
                end - start
            )
        };
        let bars = |index: usize| {
            let action = &progress[index];
            let planned = action
                .condition
                .is_none()
                .then(|| bar("planned", action.planned_start, action.planned_end));
            let done = action
                .start
                .map(|start| bar("done", start, action.end.or(Some(now))));
            Some(format!(
                "<div class=\"bars\">{}</div>",
                String::from_iter(planned.into_iter().chain(done))
            ))
        };
        let figure = |(tick, svg): &(u64, String)| {
            format!(
                "<figure>{svg}<figcaption>{}</figcaption></figure>\n",
                session.clock(*tick)
            )
        };
        let section =
            |heading: &str, table: Table, last: &dyn Fn(usize) -> Option<String>| match table
                .rows
                .len()
            {
                0 => String::new(),
                _ => format!("<h2>{heading}</h2>\n{}", table.html(last)),
            };
        let (title, model) = (encode_text(&self.title), encode_text(sim.model().name()));
        [
            format!(
                "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<title>{title}</title>\n<style>\n{}</style>\n\
                 <h1>{title}</h1>\n<p>{model} on {} cells, seed {}, played to {}.</p>\n",
                include_str!("report.css"),
                sim.size(),
                sim.seed(),
                session.clock(now)
            ),
            format!("<div class=\"pictures\">\n{}</div>\n", String::from_iter(self.pictures.iter().map(figure))),
            section("Decisions, in order", log(session), &|_| None),
            section("Planned (gray) and done (blue)", plan(session), &bars),
            section("Agents", agents(session), &|_| None),
            section("Measures", self.measures(session), &|_| None),
            if sim.measures().is_empty() { String::new() } else { self.plots(session) },
        ]
        .concat()
    }

    /// Whether a name is that of a page, or else of a CSV file.
    fn is_page(path: &Path) -> Result<bool> {
        match path
            .extension()
            .unwrap_or_default()
            .to_ascii_lowercase()
            .to_str()
        {
            Some("html" | "htm") => Ok(true),
            Some("csv") => Ok(false),
            _ => Err(Error::file(
                path,
                "a report is an .html page, or its log alone a .csv file",
            )),
        }
    }

    /// Fails if [`Self::save`] would, for the name or the place. It writes nothing.
    pub fn check_path(path: impl AsRef<Path>) -> Result<()> {
        Self::is_page(path.as_ref())?;
        AtomicFile::check(path.as_ref())
    }

    /// Writes an `.html` page that needs no other file, or the session's log as `.csv`.
    pub fn save(&self, path: impl AsRef<Path>, session: &Session) -> Result<()> {
        let path = path.as_ref();
        if Self::is_page(path)? {
            return AtomicFile::holding(path, |file| {
                file.write_all(self.html(session).as_bytes())
            })?
            .commit();
        }
        let rows = session.log().iter().map(|it| {
            let seconds = session
                .tick_length()
                .map_or(f64::NAN, |tick| tick.as_secs_f64() * it.tick as f64);
            let texts = [it.origin.name(), &it.name, &it.text].map(Item::from);
            [Item::Whole(it.tick), Item::Number(seconds)]
                .into_iter()
                .chain(texts)
                .collect()
        });
        Table::new(["tick", "seconds", "origin", "name", "text"], rows).save_csv(path)
    }
}
