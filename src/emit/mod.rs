//! The generated files, as values. The same spec gives the same bytes.

mod dashboard;
pub mod dashboard_files;
mod document;
pub mod header;
mod inhibition;
mod kubernetes;
pub mod limits;
pub mod markdown;
pub mod prose;
mod queries;
pub mod rule_file;
mod rule_tests;
pub mod starter;
pub mod yaml;

use std::path::PathBuf;

use header::Header;

use crate::rules::Service;
use crate::yaml::keyword::{Keyword, keywords};

keywords! {
    pub enum Output {
        Rules = "rules",
        Dashboards = "dashboards",
        Queries = "queries",
        Docs = "docs",
        Tests = "tests",
        Alertmanager = "alertmanager",
    }
}

impl Output {
    pub fn folder(self) -> &'static str {
        self.word()
    }
}

pub struct File {
    /// Inside the output folder.
    pub path: PathBuf,
    pub text: String,
}

/// A file's extension and text.
type Part = (&'static str, String);

/// The files of one kind for one service. `origin` is how their headers name the spec.
pub fn files(output: Output, service: Service<'_>, origin: &str) -> Vec<File> {
    let header = Header::new(service, origin);
    let parts = match output {
        Output::Rules => vec![("yaml", rule_file::render(service, &header))],
        Output::Dashboards => dashboard_files::render(service, &header),
        Output::Queries => vec![("yaml", queries::render(service, &header))],
        Output::Docs => vec![("md", document::render(service, &header))],
        Output::Tests => tests(service, &header),
        Output::Alertmanager => vec![("yaml", inhibition::render(service, &header))],
    };
    let file = |(extension, text): Part| File {
        path: [output.folder(), &format!("{}.{extension}", *service.spec.service)].iter().collect(),
        text,
    };
    parts.into_iter().map(file).collect()
}

/// A copy of the rules is not named `.yaml`, so that `tests/*.yaml` is only tests.
fn tests(service: Service<'_>, header: &Header) -> Vec<Part> {
    let mut parts = vec![("yaml", rule_tests::render(service, header))];
    if !service.capabilities().is_tested_in_place {
        parts.push(("rules", rule_file::render_for_tests(service, header)));
    }
    parts
}
