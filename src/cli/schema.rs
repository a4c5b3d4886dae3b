use super::terminal::print;
use super::{Outcome, Status};
use crate::requests::report;
use crate::spec::input;
use crate::yaml::record::json_schema_of;

/// Print the JSON Schema of a file format, for editors
#[derive(clap::Args)]
pub struct Args {
    /// The kind of file
    #[arg(value_enum, default_value = "spec")]
    kind: FileKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileKind {
    /// *.slo.yaml
    Spec,
    /// slocc.yaml
    Settings,
    /// A team's own presets
    Presets,
    /// SLIReport.json
    SliReport,
    /// ScoreReport.json
    ScoreReport,
    /// SLOReport.json
    SloReport,
    /// Plan.yaml
    Plan,
}

pub fn run(args: Args) -> Outcome {
    print(&match args.kind {
        FileKind::Spec => json_schema_of::<input::Spec>(),
        FileKind::Settings => crate::project::input::schema(),
        FileKind::Presets => crate::spec::preset::schema(),
        FileKind::SliReport => report::sli_schema(),
        FileKind::ScoreReport => report::score_schema(),
        FileKind::SloReport => report::slo_schema(),
        FileKind::Plan => crate::capacity::json_schema(),
    })?;
    Ok(Status::Fine)
}
