//! Implements `slocc schema`, and holds the one table of the JSON Schemas that slocc publishes.

use clap::builder::PossibleValue;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde::Serialize;
use serde_json::{Map, Value};

use super::project::findings::WithFindings;
use super::terminal::print;
use super::{Outcome, Status};
use crate::requests::{compare, report};

use crate::{audit, capacity, history, project, spec};

/// Print the JSON Schema of a file format, for editors
#[derive(clap::Args)]
pub struct Args {
    /// The kind of file, or a command's result
    #[arg(value_enum, default_value = "spec")]
    kind: Kind,
}

pub fn run(args: Args) -> Outcome {
    print(&identified(args.kind.name, &(args.kind.schema)()))?;
    Ok(Status::Fine)
}

/// What `slocc schema` prints by default.
pub fn of_spec() -> String {
    identified("spec", &spec::input::spec_schema())
}

/// Adds the `$id`. It is a name and not an address, since the schemas are hosted nowhere.
fn identified(kind: &str, schema: &str) -> String {
    let mut schema: Map<String, Value> = serde_json::from_str(schema).expect("a schema is JSON");
    schema.shift_insert(0, "$id".into(), format!("urn:slocc:schema:{kind}").into());
    format!("{:#}\n", Value::Object(schema))
}

/// What `--format json` may print. Only the table below implements it, so every result has a
/// published schema. A bound on `JsonSchema` alone would also admit `serde_json::Value`.
pub trait JsonResult: Serialize {}

#[derive(Clone)]
struct Kind {
    name: &'static str,
    about: &'static str,
    schema: fn() -> String,
}

macro_rules! kinds {
    (
        files { $($file:literal, $about:literal => $schema:expr;)+ }
        results { $($command:literal => $result:ty;)+ }
    ) => {
        const KINDS: &[Kind] = &[
            $(Kind { name: $file, about: $about, schema: $schema },)+
            $(Kind { name: concat!($command, "-result"), about: "What --format json prints", schema: output_schema::<$result> },)+
        ];
        $(impl JsonResult for $result {})+
    };
}

kinds! {
    files {
        "spec", "*.slo.yaml" => spec::input::spec_schema;
        "base", "A file that specs extend" => spec::input::base_schema;
        "settings", "slocc.yaml" => project::input::schema;
        "presets", "A team's own presets" => spec::preset::schema;
        "sli-report", "SLIReport.json" => report::sli_schema;
        "score-report", "ScoreReport.json" => report::score_schema;
        "slo-report", "SLOReport.json" => report::slo_schema;
        "plan", "Plan.yaml" => capacity::json_schema;
        "audit-manifest", "An audit bundle's manifest.json" => output_schema::<audit::Manifest>;
    }
    results {
        "init" => super::init::InitResult;
        "validate" => WithFindings<super::validate::ValidateResult>;
        "build" => WithFindings<super::build::BuildResult>;
        "fingerprint" => super::fingerprint::FingerprintResult;
        "diff" => super::diff::DiffResult;
        "bump" => super::bump::BumpResult;
        "explain" => super::explain::ExplainResult;
        "presets" => super::presets::PresetsResult;
        "import" => super::import::ImportResult;
        "export" => super::export::ExportResult;
        "status" => history::status::StatusResult;
        "backtest" => history::backtest::BacktestResult;
        "backfill" => super::backfill::BackfillResult;
        "simulate" => history::simulate::SimulateResult;
        "report" => report::Report;
        "compare" => compare::Comparison;
        "plan" => capacity::Plan;
        "audit" => super::audit::AuditResult;
        "audit-verify" => audit::Verification;
    }
}

impl clap::ValueEnum for Kind {
    fn value_variants<'a>() -> &'a [Self] {
        KINDS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).help(self.about))
    }
}

/// The schema of `T` as slocc writes it, so a key that is always there is required even if nullable.
fn output_schema<T: JsonSchema>() -> String {
    let unwrap_lines = |schema: &mut schemars::Schema| {
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    };
    let settings = SchemaSettings::draft07().for_serialize();
    let generator = settings.with_transform(RecursiveTransform(unwrap_lines)).into_generator();
    format!("{:#}\n", generator.into_root_schema_for::<T>().as_value())
}
