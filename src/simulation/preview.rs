//! Says how a model would be run, without running it.

use std::sync::Arc;

use super::EngineKind::{self, Cpu, Events, Gpu};
use crate::Model;
use crate::devs::Time;
use crate::import::cdpp::sync::{self, in_doubles, recognize};
use crate::plan::Plan;
use crate::program::{Inst, Program};

/// No engine fuses more generations than this.
const DEEPEST: u32 = 16;

const TIMED: &str = "in simulated time, for each cell that sees a change";

impl Model {
    /// The engines that can run this model from its own start, besides the reference.
    pub fn engines(&self) -> &'static [EngineKind] {
        self.preview().0
    }

    /// How [those engines](Self::engines) would store and step it at its own size, in words. For a
    /// CD++ model, they also say why.
    pub fn describe_plan(&self) -> String {
        self.preview().1
    }

    /// The operations of one cell in one generation as the rule is written, with each turn of a
    /// reduction counted. The reference's time is in proportion; other engines share much of it.
    #[doc(hidden)]
    pub fn operations(&self) -> u64 {
        let mut operations = 0;
        for code in self.program().passes().map(|pass| &pass.code) {
            let mut turns = vec![1];
            for inst in &code.insts {
                let now = turns[turns.len() - 1];
                operations += now;
                match *inst {
                    Inst::Loop { shape } => turns.push(now * code.shapes[shape].len() as u64),
                    Inst::Fold { .. } => _ = turns.pop(),
                    _ => {}
                }
            }
        }
        operations
    }

    fn preview(&self) -> (&'static [EngineKind], String) {
        let Some(facade) = self.cdpp() else {
            return match self.is_timed() {
                true => (&[Events], TIMED.into()),
                false => {
                    let engines: &[_] = match self.boundary() {
                        boundary if boundary.is_endless() => &[Events],
                        boundary if boundary.seams().is_some() => &[Cpu, Events],
                        _ => &[Gpu, Cpu, Events],
                    };
                    (engines, describe(self.program()))
                }
            };
        };
        let period = match recognize(&facade.system) {
            Ok(synchrony) => Time::from_nanos(synchrony.period),
            Err(why) => return (&[Events], format!("not synchronous: {why}\n{TIMED}")),
        };
        let (engines, how): (&[_], _) = match sync::preview(facade) {
            Ok((program, proved)) => (
                &[Gpu, Cpu, Events],
                format!("{proved}\n{}", describe(&program)),
            ),
            Err(why) => (&[Cpu, Events], in_doubles(Some(&why))),
        };
        (
            engines,
            format!("synchronous, with a generation every {period}\n{how}"),
        )
    }
}

fn describe(program: &Arc<Program>) -> String {
    let plan = Plan::new(program.clone(), program.domain);
    match plan.depth(DEEPEST) {
        1 => plan.describe(1),
        depth => format!(
            "{}, or up to {depth} generations a kernel",
            plan.describe(1)
        ),
    }
}
