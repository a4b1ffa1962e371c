//! `cellmill completions` and `cellmill man`: the options, for a shell and for `man`.

use std::io::{Write, stdout};

use clap::CommandFactory;
use clap_complete::Shell;
use clap_mangen::Man;

use crate::{Cli, Outcome};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(cellmill completions bash)")]
pub struct Completions {
    /// The shell that is to read it
    shell: Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cellmill man > cellmill.1\n  cellmill man run | man -l -")]
pub struct Page {
    /// The subcommand whose page it is [default: the command's own]
    subcommand: Option<String>,
}

pub fn completions(args: &Completions) -> Outcome {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "cellmill", &mut script);
    Ok(stdout().write_all(&script)?)
}

pub fn man(args: &Page) -> Outcome {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    let command = match &args.subcommand {
        Some(name) => root.find_subcommand(name).ok_or_else(|| {
            crate::usage(format!(
                "there is no subcommand `{name}`; `cellmill --help` lists them"
            ))
        })?,
        None => &root,
    };
    Ok(Man::new(command.clone()).render(&mut stdout())?)
}
