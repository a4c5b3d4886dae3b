//! The generated files, as values. The same spec gives the same bytes.

mod dashboard;
mod document;
pub mod header;
pub mod markdown;
pub mod prose;
mod queries;
mod rule_file;
mod rule_tests;
pub mod starter;
pub mod yaml;

use std::path::PathBuf;

use header::Header;

use crate::rules::Service;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Output {
    Rules,
    Dashboards,
    Queries,
    Docs,
    Tests,
}

impl Output {
    pub fn folder(self) -> &'static str {
        match self {
            Self::Rules => "rules",
            Self::Dashboards => "dashboards",
            Self::Queries => "queries",
            Self::Docs => "docs",
            Self::Tests => "tests",
        }
    }
}

pub struct File {
    /// Inside the output folder.
    pub path: PathBuf,
    pub text: String,
}

/// The files of one kind for one service. `origin` is how their headers name the spec.
pub fn files(output: Output, service: Service<'_>, origin: &str) -> Vec<File> {
    let header = Header::new(service, origin);
    let (extension, text) = match output {
        Output::Rules => ("yaml", rule_file::render(service, &header)),
        Output::Dashboards => ("json", dashboard::render(service, &header)),
        Output::Queries => ("yaml", queries::render(service, &header)),
        Output::Docs => ("md", document::render(service, &header)),
        Output::Tests => ("yaml", rule_tests::render(service, &header)),
    };
    vec![File {
        path: [output.folder(), &format!("{}.{extension}", *service.spec.service)].iter().collect(),
        text,
    }]
}
