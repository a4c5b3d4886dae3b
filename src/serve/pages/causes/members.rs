//! Shows each member's part of the budget that a composite spent.

use serde_json::{Value, json};

use super::{bar, figures, totals};
use crate::history::causes::Members;
use crate::history::{Period, seconds};
use crate::model::{Labels, Method};
use crate::rules::SloContext;
use crate::serve::pages::slo::{self, Subject};
use crate::serve::pages::{Visit, range};
use crate::serve::trouble::Trouble;
use crate::yaml::keyword::Keyword;

pub fn values(
    visit: &Visit,
    subject: &Subject<'_>,
    context: &SloContext<'_>,
) -> Result<Value, Trouble> {
    let shift = context.leaves().iter().map(SloContext::tile_shift).max().unwrap_or_default();
    let needed =
        Period { to: (subject.period.to + seconds(shift)).min(visit.now), ..subject.period };
    let groups = visit.client()?.member_rates(context, &visit.app.options.split_by, needed)?;
    // The rates are not split by a label that some member lacks.
    let rates = groups.get(&subject.group).or_else(|| groups.get(&Labels::new()));
    let members = Members::new(context, rates, subject.period).expect("it is a composite");
    let method = subject.slo.sli.composite().map(|composite| composite.method);

    let query = match visit.query.only(&range::PARAMETERS) {
        picked if picked.pairs().is_empty() => picked.with("range", subject.period.length()),
        picked => picked,
    };
    let query = query.with_group(&subject.group);
    let rows = members.parts.iter().map(|(member, counts, part)| {
        json!({
            "service": member.service,
            "name": member.name,
            "link": format!("{}/causes{query}", slo::path(&member.service, &member.name)),
            "weight": (method == Some(Method::Weighted)).then(|| member.weight.to_string()),
            "figures": counts.map(figures),
            "part": bar(*part),
        })
    });
    Ok(json!({
        "total": members.total.map(|counts| totals(subject, counts)),
        "method": method.map(Keyword::word),
        "rows": Vec::from_iter(rows),
    }))
}
