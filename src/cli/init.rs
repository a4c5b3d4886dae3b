use std::path::{Path, PathBuf};

use super::terminal::print;
use super::{Outcome, Status};
use crate::emit::starter;
use crate::host::files::create_new;
use crate::host::origin::resolved;
use crate::spec::input::values;

/// Write a starting spec, never over an existing file
#[derive(clap::Args)]
pub struct Args {
    /// The service's name [default: the folder's name]
    #[arg(value_parser = values::name)]
    service: Option<String>,
    /// The team that answers for the SLOs
    #[arg(long, default_value = "my-team", value_parser = values::prose)]
    owner: String,
    /// The folder to write SERVICE.slo.yaml into
    #[arg(long, short, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args) -> Outcome {
    let folder = args.out.unwrap_or_default();
    let service = args.service.unwrap_or_else(|| name_from(&folder));
    let path = folder.join(format!("{service}.slo.yaml"));
    create_new(&path, starter::render(&service, &args.owner).as_bytes())?;
    print(&format!("Wrote {}. Put your metrics in it, then run `slocc build`.\n", path.display()))?;
    Ok(Status::Fine)
}

fn name_from(folder: &Path) -> String {
    let folder = resolved(&Path::new(".").join(folder));
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let words: Vec<&str> =
        name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    values::name(&words.join("-")).unwrap_or_else(|_| "my-service".into())
}
