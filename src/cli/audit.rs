//! Implements `slocc audit`, which signs a bundle of specs and reports, and `slocc audit verify`.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Serialize;

use super::project::{Checked, SpecArgs};
use super::target::TargetArgs;
use super::terminal::{self, counted, print, print_json};
use super::{Format, Outcome, Status};
use crate::audit::{self, MANIFEST, Manifest, SIGNATURE, Signers};
use crate::diagnostic::{Diagnostic, codes};
use crate::emit::{self, Output};
use crate::host::Failure;
use crate::host::bundle::{self, Evidence};
use crate::host::files::read_source;
use crate::host::origin::{Origins, resolved};
use crate::units::time::format_instant;
use crate::yaml::keyword::Keyword;

/// Bundle specs, locks, outputs and reports with their hashes, and sign them with an SSH key
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    specs: SpecArgs,
    /// The private SSH key to sign with, or a public one whose private half is in ssh-agent
    #[arg(long, value_name = "FILE", required = true)]
    key: Option<PathBuf>,
    /// A report, a plan or a folder of them to include; may be repeated
    #[arg(long, alias = "report", value_name = "PATH")]
    reports: Vec<PathBuf>,
    /// The folder that `slocc build` wrote, which must be up to date if it exists [default: as in slocc.yaml, or generated]
    #[arg(long, value_name = "DIR")]
    generated: Option<PathBuf>,
    /// The bundle to write: an archive (.tar.gz, .tgz or .tar), or else a folder
    #[arg(long, short, value_name = "PATH", default_value = "audit.tar.gz")]
    out: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(clap::Subcommand)]
enum Command {
    Verify(VerifyArgs),
}

/// Check a bundle's signature, and name every file that was changed, added or removed
#[derive(clap::Args)]
struct VerifyArgs {
    /// The archive or folder
    #[arg(default_value = "audit.tar.gz")]
    bundle: PathBuf,
    /// Whom to trust: a public SSH key or an allowed signers file, from outside the bundle
    #[arg(long, alias = "allowed-signers", value_name = "FILE")]
    signer: PathBuf,
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// The bundle that was signed and written.
#[derive(Serialize, JsonSchema)]
pub struct AuditResult {
    /// The path of the bundle, as the only item.
    written: Vec<String>,
    /// The key that signed it, as `ssh-keygen -l` prints it.
    key_fingerprint: String,
    /// The manifest that was signed.
    manifest: Manifest,
}

pub fn run(args: Args) -> Outcome {
    if let Some(Command::Verify(args)) = args.command {
        return verify(&args);
    }
    let project = args.specs.load_for(&args.target, &Default::default())?;
    let Evidence { services, mut files, findings, .. } = gather(&args, &project)?;
    terminal::show(&findings);
    if Status::of(&findings) != Status::Fine {
        return Ok(Status::Findings);
    }

    let created = Timestamp::now().as_second();
    let manifest = Manifest::new(format_instant(created), services, &files);
    let reports = files.keys().filter(|name| name.starts_with("reports/")).count();
    let signed = manifest.to_bytes();
    let (signature, key) = bundle::sign(&args.key.unwrap_or_default(), &signed)?;
    files.extend([(MANIFEST.into(), signed), (SIGNATURE.into(), signature.into())]);
    bundle::write(&args.out, &files, created.unsigned_abs())?;

    let out = args.out.display().to_string();
    match args.format {
        Format::Json => {
            print_json(&AuditResult { written: vec![out], key_fingerprint: key, manifest })?;
        }
        Format::Text => print(&format!(
            "Wrote {out}: {} of {}, with {}, signed by {key}.\n",
            counted(manifest.files.len(), "file"),
            counted(manifest.services.len(), "service"),
            if reports == 0 { "no `--reports`".into() } else { counted(reports, "report") },
        ))?,
    }
    Ok(Status::Fine)
}

fn gather(args: &Args, project: &Checked) -> Result<Evidence, Failure> {
    let mut evidence = Evidence::default();
    evidence.add_specs(&project.specs)?;
    if let Some(named) = args.generated.as_ref().filter(|folder| !folder.is_dir()) {
        return Err(crate::host::unreadable(named, "it is not a folder"));
    }
    let generated = args.generated.clone().unwrap_or_else(|| project.settings.out());
    let origins = Origins::new(&generated);
    for loaded in &project.specs {
        let (service, origin) = (project.service(loaded), origins.name(&loaded.path));
        evidence.add_outputs(&generated, emit::files(Output::ALL, service, &origin))?;
    }
    evidence.add_outputs(&generated, emit::shared_files(Output::ALL, &project.settings.ruler))?;
    if let Some(settings) = &project.settings.source {
        evidence.copy(settings.name.as_ref(), "slocc.yaml".into())?;
    }
    for path in &args.reports {
        evidence.add_reports(path, &args.out)?;
    }
    Ok(evidence)
}

fn verify(args: &VerifyArgs) -> Outcome {
    let bundle = args.bundle.display().to_string();
    if resolved(&args.signer).starts_with(resolved(&args.bundle)) {
        let message = format!("{} is inside the bundle", args.signer.display());
        let help =
            "whoever changed the bundle could have put it there: get the key from the signer";
        return Err(Diagnostic::error(&audit::SSH_KEY, message, help).into());
    }
    let signers = Signers::parse(&*read_source(&args.signer)?, &TimeZone::system())?;
    let verification = audit::verify(&bundle::read(&args.bundle)?, &signers, Timestamp::now())
        .map_err(|problem| {
            let message = format!("cannot verify {bundle}: {problem}");
            Diagnostic::error(&codes::UNREADABLE, message, "upgrade slocc")
        })?;
    match args.format {
        Format::Json => print_json(&verification)?,
        Format::Text => print(&verification.text(&bundle))?,
    }
    Ok(Status::of_gate(verification.passed))
}
