//! Turns a service into its generated files. They are returned as values, and the same spec always
//! gives the same bytes.

mod dashboard;
pub mod dashboard_files;
pub mod document;
pub mod header;
mod inhibition;
mod kubernetes;
pub mod limits;
pub mod prose;
mod queries;
pub mod rule_file;
mod rule_tests;
pub mod starter;
pub mod yaml;

use std::path::PathBuf;

use header::{Header, SHARED_NAME};
use rayon::prelude::*;

use crate::rules::{Service, ServiceRules};
use crate::target::RulerSettings;
use crate::yaml::keyword::{Keyword, keywords};

keywords! {
    pub enum Output {
        Rules = "rules",
        Dashboards = "dashboards",
        Queries = "queries",
        Docs = "docs",
        Tests = "tests",
        Alertmanager = "alertmanager",
        Overview = "overview",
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

/// What follows the service's name in a file's name, and the file's text.
type Part = (String, String);

/// One service's files, in the order of `outputs`. `origin` is how their headers name the spec.
pub fn files(outputs: &[Output], service: Service<'_>, origin: &str) -> Vec<File> {
    let (header, rules) = (Header::new(service, origin), ServiceRules::new(service));
    let render = |output: &Output| match output {
        Output::Rules | Output::Overview => Vec::new(),
        Output::Dashboards => dashboard_files::render(&rules, &header),
        Output::Queries => vec![(".yaml".into(), queries::render(&rules, &header))],
        Output::Docs => vec![(".md".into(), document::render(&rules, &header))],
        Output::Tests => tests(&rules, &header),
        Output::Alertmanager => vec![(".yaml".into(), inhibition::render(&rules, &header))],
    };
    let mut parts: Vec<Vec<Part>> = outputs.par_iter().map(render).collect();
    // The rule file comes last, because it frees each SLO's rules as it writes them.
    if let Some(index) = outputs.iter().position(|output| *output == Output::Rules) {
        parts[index].push((".yaml".into(), rule_file::render(rules, &header)));
    }
    let file = |output: &Output, (ending, text): Part| File {
        path: [output.folder(), &format!("{}{ending}", *service.spec.service)].iter().collect(),
        text,
    };
    let files = outputs.iter().zip(parts);
    files
        .flat_map(|(output, parts)| parts.into_iter().map(move |part| file(output, part)))
        .collect()
}

/// The files that belong to no one service. They depend on the settings alone.
pub fn shared_files(outputs: &[Output], ruler: &RulerSettings) -> Vec<File> {
    let file = |(ending, text): Part| File {
        path: [Output::Overview.folder(), &format!("{SHARED_NAME}{ending}")].iter().collect(),
        text,
    };
    let parts =
        outputs.contains(&Output::Overview).then(|| dashboard_files::render_overview(ruler));
    parts.into_iter().flatten().map(file).collect()
}

/// A copy of the rules is not named `.yaml`, so that `tests/*.yaml` is only tests.
fn tests(rules: &ServiceRules<'_>, header: &Header) -> Vec<Part> {
    let mut parts = vec![(".yaml".into(), rule_tests::render(rules, header))];
    if !rules.service.capabilities().is_tested_in_place {
        parts.push((".rules".into(), rule_file::render_for_tests(rules, header)));
    }
    parts
}
