//! Fills the templates of `templates/serve`, which escape all that they are given.

use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use super::assets;
use crate::units::time::format_instant;

macro_rules! templates {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_str!(concat!("../../templates/serve/", $name)))),*]
    };
}

const TEMPLATES: &[(&str, &str)] = templates![
    "causes.html",
    "causes_members.html",
    "causes_parts.html",
    "causes_written.html",
    "frame.html",
    "incident.html",
    "list.html",
    "parts.html",
    "plain.html",
    "plot.html",
    "promise.html",
    "report.html",
    "report_filters.html",
    "report_index.html",
    "report_sections.html",
    "slo.html",
    "trial.html",
];

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::Html);
    environment.add_filter("rfc3339", format_instant);
    environment.add_global("stamp", assets::STAMP.as_str());
    environment.add_global("version", env!("CARGO_PKG_VERSION"));
    for (name, text) in TEMPLATES {
        environment.add_template(name, text).expect("the templates are tested");
    }
    environment
});

pub fn render(template: &str, values: impl Serialize) -> String {
    let page = ENVIRONMENT.get_template(template).and_then(|page| page.render(Serde(&values)));
    page.expect("the templates are tested")
}
