//! Implements `slocc completions`, which prints a completion script for a shell.

use clap::CommandFactory;

use super::terminal::print;
use super::{Cli, Outcome, Status};

/// Print a shell's completion script
#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub fn run(args: Args) -> Outcome {
    // The generator panics when its writer fails, so it gets one that cannot.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "slocc", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Fine)
}
