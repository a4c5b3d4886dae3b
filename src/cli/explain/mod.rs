//! Implements `slocc explain`, which describes the code of an error or a warning.

mod registry;

use schemars::JsonSchema;
use serde::Serialize;

use super::terminal::{print, print_json};
use super::{Format, Outcome, Status};
use crate::diagnostic::{Code, nearest, quoted};

/// Explain an error or a warning, or list all codes
#[derive(clap::Args)]
pub struct Args {
    /// The code in a diagnostic's brackets, such as `bump-needed`
    code: Option<String>,
    /// Print the page of every code, as Markdown
    #[arg(long, conflicts_with = "code")]
    all: bool,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The explanations of errors and warnings.
#[derive(Serialize, JsonSchema)]
pub struct ExplainResult {
    /// The code that was asked for, or else all codes in alphabetical order.
    codes: Vec<Explanation>,
}

/// The explanation of one code.
#[derive(Serialize, JsonSchema)]
struct Explanation {
    /// The code, such as `bump-needed`.
    code: &'static str,
    /// What would go wrong if the finding were ignored.
    why: &'static str,
    /// What causes the finding and how to correct it, in Markdown.
    page: &'static str,
}

pub fn run(args: Args) -> Outcome {
    let mut chosen = registry::all();
    if let Some(typed) = &args.code {
        // People paste `error[unknown-key]:` whole.
        let name = typed.split(['[', ']']).nth(1).unwrap_or(typed);
        let plain = |name: &str| name.trim().to_lowercase().replace('_', "-");
        let help = match nearest(name, chosen.iter().map(|code| code.name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "`slocc explain` lists all codes".into(),
        };
        chosen.retain(|code| plain(code.name) == plain(name));
        if chosen.is_empty() {
            let message = format!("there is no code {}", quoted(typed));
            return Err(super::usage(message, help).into());
        }
    }
    match (args.format, &chosen[..]) {
        (Format::Json, _) => {
            let entry = |code: &&Code| Explanation {
                code: code.name,
                why: code.harm,
                page: code.page.trim(),
            };
            print_json(&ExplainResult { codes: chosen.iter().map(entry).collect() })?;
        }
        (Format::Text, [only]) => print(&only.markdown())?,
        (Format::Text, _) if args.all => print(&registry::manual())?,
        (Format::Text, _) => {
            let width = chosen.iter().map(|code| code.name.len()).max().unwrap_or(0);
            let line = |code: &&Code| format!("{:width$}  {}\n", code.name, code.harm);
            print(&chosen.iter().map(line).collect::<String>())?;
        }
    }
    Ok(Status::Fine)
}
