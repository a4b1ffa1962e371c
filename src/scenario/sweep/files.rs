//! The results of a sweep as tables and a plot.

use std::io::Write;
use std::path::Path;

use super::{Estimate, Goal, Results};
use crate::formats::atomic::AtomicFile;
use crate::scenario::chart::{self, Plot};
use crate::scenario::table::{Item, Table, save_csv};
use crate::{Result, Value};

fn figures(estimate: &Estimate) -> [Item; 4] {
    let Estimate {
        mean,
        deviation,
        interval: [low, high],
        ..
    } = *estimate;
    [mean, deviation, low, high].map(Item::Number)
}

impl Results {
    /// The names of some columns, with those of the factors after the first.
    fn header<'a>(&self, first: &[&str], rest: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let factors = self.factors.iter().map(|it| it.0.clone());
        let mut header = Vec::from_iter(first.iter().map(|&it| it.into()).chain(factors));
        for name in rest {
            // A model may have a parameter or a measure of any of our names.
            let mut name = name.to_owned();
            while header.contains(&name) {
                name.push('_');
            }
            header.push(name);
        }
        header
    }

    /// An alternative's number, from 1, and its settings.
    fn label(&self, alternative: usize) -> Vec<Item> {
        let settings = self
            .settings(alternative)
            .into_iter()
            .map(|it| Item::of(&it.1));
        [Item::Whole(alternative as u64 + 1)]
            .into_iter()
            .chain(settings)
            .collect()
    }

    fn ranks(&self, measure: &str, goal: Goal) -> Result<Table> {
        let rows = (1..).zip(self.ranking(measure, goal)?).map(|(rank, it)| {
            let (
                Estimate {
                    mean,
                    interval: [low, high],
                    ..
                },
                behind,
            ) = (it.estimate, it.behind);
            let verdict = match behind.interval[0] > 0.0 {
                _ if rank == 1 => "best",
                true => "worse",
                false => "not told apart",
            };
            let figures = [mean, low, high, behind.mean].map(Item::Number);
            [
                &[Item::Whole(rank)],
                &self.label(it.alternative)[..],
                &figures,
                &[verdict.into()],
            ]
            .concat()
        });
        let header = self.header(
            &["rank", "alternative"],
            [measure, "low", "high", "behind", "verdict"],
        );
        Ok(Table::new(header, rows))
    }

    /// The first few of a [ranking](Self::ranking), in columns for a terminal.
    #[doc(hidden)]
    pub fn ranking_text(&self, measure: &str, goal: Goal, most: usize) -> Result<String> {
        let mut table = self.ranks(measure, goal)?;
        table.rows.truncate(most);
        Ok(table.to_string())
    }

    fn sensitivity(&self, first: usize) -> String {
        let varied =
            Vec::from_iter((0..self.factors.len()).filter(|&it| self.factors[it].1.len() > 1));
        let others = (0..self.measures.len()).filter(|&it| it != first);
        let plot = |(measure, factor): (usize, usize)| {
            let ((name, values), (estimates, share)) =
                (&self.factors[factor], self.effect(measure, factor));
            let number = |value: &Value| match Item::of(value) {
                Item::Number(number) => Some(number),
                _ => None,
            };
            let numbers: Option<Vec<_>> = values.iter().map(number).collect();
            let place = |index: usize| numbers.as_ref().map_or(index as f64, |it| it[index]);
            let mut order = Vec::from_iter(0..values.len());
            order.sort_by(|&a, &b| place(a).total_cmp(&place(b)));
            Plot {
                title: self.measures[measure].clone(),
                across: format!("{name} ({:.0} % of the variance)", 100.0 * share),
                points: order
                    .iter()
                    .map(|&it| [place(it), estimates[it].mean])
                    .collect(),
                bars: order.iter().map(|&it| estimates[it].interval).collect(),
                names: values
                    .iter()
                    .filter(|_| numbers.is_none())
                    .map(|it| Item::of(it).to_string())
                    .collect(),
            }
        };
        let pairs = [first]
            .into_iter()
            .chain(others)
            .flat_map(|it| varied.iter().map(move |&factor| (it, factor)));
        chart::svg(
            &Vec::from_iter(pairs.map(plot)),
            if varied.len() == 1 { 3 } else { varied.len() },
        )
    }

    /// Writes these files into a folder, each whole or not at all, and then removes any journal.
    ///
    /// | file | content |
    /// |---|---|
    /// | `runs.csv` | Every [row](Self::rows), with a column for each factor and each measure. |
    /// | `summary.csv` | An [estimate](Self::estimates) for each alternative and measure. |
    /// | `ranking.csv` | The [ranking](Self::ranking) by a measure, if one is given. |
    /// | `sensitivity.svg` | Each measure against each factor, if any is varied. |
    ///
    /// In these, alternatives are numbered from 1.
    pub fn save(&self, folder: impl AsRef<Path>, ranked: Option<(&str, Goal)>) -> Result<()> {
        let (folder, names) = (folder.as_ref(), self.measures.iter().map(String::as_str));
        let first = ranked.map_or(Ok(0), |it| self.measure(it.0))?;
        let step = if self.has_ticks { "tick" } else { "generation" };
        let rows = self.rows().iter().map(|row| {
            let values = row.values.iter().copied().map(Item::Number);
            let own = [row.seed, row.step]
                .map(Item::Whole)
                .into_iter()
                .chain(values);
            self.label(row.alternative).into_iter().chain(own).collect()
        });
        let header = self.header(
            &["alternative"],
            ["seed", step].into_iter().chain(names.clone()),
        );
        save_csv(&folder.join("runs.csv"), &header, rows)?;

        let estimates = names.clone().map(|name| Ok((name, self.estimates(name)?)));
        let estimates = estimates.collect::<Result<Vec<_>>>()?;
        let row = |alternative: usize, (name, all): &(&str, Vec<Estimate>)| {
            let own = [(*name).into(), Item::Whole(all[alternative].samples as u64)];
            [
                &self.label(alternative)[..],
                &own,
                &figures(&all[alternative]),
            ]
            .concat()
        };
        let rows =
            (0..self.alternatives()).flat_map(|at| estimates.iter().map(move |it| row(at, it)));
        let header = self.header(
            &["alternative"],
            ["measure", "runs", "mean", "deviation", "low", "high"],
        );
        save_csv(&folder.join("summary.csv"), &header, rows)?;

        if let Some((measure, goal)) = ranked {
            self.ranks(measure, goal)?
                .save_csv(&folder.join("ranking.csv"))?;
        }
        if self.alternatives() > 1 && !self.measures.is_empty() {
            let svg = self.sensitivity(first);
            AtomicFile::holding(&folder.join("sensitivity.svg"), |file| {
                file.write_all(svg.as_bytes())
            })?
            .commit()?;
        }
        // One that is left only spares the runs another time.
        self.journal
            .iter()
            .for_each(|path| _ = std::fs::remove_file(path));
        Ok(())
    }
}
