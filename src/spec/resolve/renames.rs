//! Resolves `renamed_from`. An earlier name may belong to only one SLO or service, or its recorded
//! events would count twice.

use std::collections::HashMap;

use super::items;
use crate::diagnostic::{At, Report, Span, codes};
use crate::model::Slo;
use crate::spec::input::values::Name;
use crate::yaml::decode::OneOrMany;
use crate::yaml::record::Field;

/// Every window query lists them all.
const MAX_EARLIER_NAMES: usize = 10;

pub fn earlier_names(field: &Field<OneOrMany<Name>>, report: &mut Report) -> Vec<At<String>> {
    if let Some(extra) = items(field).get(MAX_EARLIER_NAMES) {
        let message = format!("there are more than {MAX_EARLIER_NAMES} earlier names");
        report.error(&codes::LIMIT, extra.span, message, "remove those that have left the window");
    }
    let mut names = Vec::from_iter(items(field).iter().map(|it| At::new(it.0.clone(), it.span)));
    names.sort_by(|a, b| a.value.cmp(&b.value));
    names.dedup();
    names
}

pub fn check_slos(slos: &[Slo], report: &mut Report) {
    if slos.iter().all(|slo| slo.renamed_from.is_empty()) {
        return;
    }
    let mut taken: HashMap<&str, Span> =
        slos.iter().map(|slo| (slo.name.as_str(), slo.name.span)).collect();
    for name in slos.iter().flat_map(|slo| &slo.renamed_from) {
        if let Some(other) = taken.insert(name, name.span) {
            let message = format!("the name `{}` is still in use", name.value);
            let help =
                "remove it here, or drop the SLO that has it; two SLOs cannot share a history";
            report.error(&codes::DUPLICATE_SLO, name.span, message, help);
            report.related(other, "used here");
        }
    }
}
