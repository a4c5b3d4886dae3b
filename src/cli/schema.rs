use super::terminal::print;
use super::{Outcome, Status};
use crate::measure::requests::report;
use crate::spec::input;
use crate::syntax::record::json_schema_of;

/// Print the JSON Schema of a file format, for editors
#[derive(clap::Args)]
pub struct Args {
    /// The format
    #[arg(value_enum, default_value = "spec")]
    format: FileFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum FileFormat {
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
    print(&match args.format {
        FileFormat::Spec => json_schema_of::<input::Spec>(),
        FileFormat::Settings => crate::settings::schema(),
        FileFormat::Presets => crate::spec::preset::schema(),
        FileFormat::SliReport => report::sli_schema(),
        FileFormat::ScoreReport => report::score_schema(),
        FileFormat::SloReport => report::slo_schema(),
        FileFormat::Plan => crate::measure::plan::json_schema(),
    })?;
    Ok(Status::Fine)
}
