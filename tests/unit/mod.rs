//! Tests of the budget arithmetic, the version gate and amending that call the library's private functions.
//! They take milliseconds, so they can try every boundary.

mod amend;
mod budget;
mod changes;
mod gate;

use crate::diagnostic::{Report, Source};
use crate::model::Spec;

/// The service `api` at this version, with these lines after its required keys.
fn spec(version: &str, rest: &str) -> Spec {
    let text = format!("apiVersion: slocc/v1\nservice: api\nversion: {version}\nowner: a\n{rest}");
    let mut report = Report::new(Source::new("api.slo.yaml", text));
    let spec = crate::spec::read(&mut report).specs.pop();
    spec.unwrap_or_else(|| panic!("{rest}: {:?}", report.finish()[0].message))
}
