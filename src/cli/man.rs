//! Implements `slocc man`, which prints one man page for all commands.

use std::io;

use clap::{Command, CommandFactory};
use clap_mangen::Man;

use super::terminal::print;
use super::{Cli, Outcome, Status};

/// Print the man page
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args) -> Outcome {
    // The page gives the version without the commit, since nothing but `--version` may vary with it.
    let mut root = Cli::command().version(env!("CARGO_PKG_VERSION")).disable_help_subcommand(true);
    root.build();
    let man = Man::new(root.clone());
    // The generator leaves the empty date unquoted, which moves the version into its place.
    let mut page = format!(".TH SLOCC 1 \"\" \"slocc {}\"\n", env!("CARGO_PKG_VERSION"));
    page += &roff(|out| {
        man.render_name_section(out)?;
        man.render_synopsis_section(out)?;
        man.render_options_section(out)
    });
    page += &roff(|out| man.render_extra_section(out)).replace(".SH EXTRA", ".SH \"EXIT STATUS\"");
    page += ".SH COMMANDS\n";
    page.extend(root.get_subcommands().map(subsections));
    print(&page)?;
    Ok(Status::Fine)
}

/// The generator writes a page for each command. Its sections become paragraphs of one subsection.
fn subsections(command: &Command) -> String {
    let man = Man::new(command.clone());
    let sections = roff(|out| {
        man.render_description_section(out)?;
        man.render_synopsis_section(out)?;
        man.render_options_section(out)
    });
    let demoted = sections.lines().map(|line| match line.strip_prefix(".SH ") {
        Some("DESCRIPTION") => format!(".SS \"{}\"\n", command.get_bin_name().unwrap_or_default()),
        Some("SYNOPSIS") => ".PP\n".into(),
        Some("OPTIONS") => String::new(),
        Some(heading) => format!(".PP\n.I {heading}\n"),
        None => format!("{line}\n"),
    });
    demoted.chain(command.get_subcommands().map(subsections)).collect()
}

fn roff(render: impl Fn(&mut Vec<u8>) -> io::Result<()>) -> String {
    let mut bytes = Vec::new();
    // Writing to a `Vec` cannot fail.
    let _ = render(&mut bytes);
    String::from_utf8_lossy(&bytes).into()
}
