//! The History tab: what one group did in the range, and the diagnostic panels for that time.

use std::time::Instant;

use rayon::prelude::*;
use serde_json::{Value, json};

use super::slo::Subject;
use super::{Content, Visit, range};
use crate::history::course::panels::{self, Filled, Times};
use crate::history::course::{Course, Marks, Question};
use crate::history::replay::Firing;
use crate::history::{Matrix, Period, gap, seconds};
use crate::host::prometheus::Client;
use crate::html::Plot;
use crate::model::{Labels, Severity};
use crate::serve::trouble::Trouble;
use crate::units::Duration;
use crate::units::display::{count, figure, or_none, roughly, share};
use crate::yaml::keyword::Keyword;

/// The panels read raw metrics at each refresh, so for a longer range they wait to be asked for.
const LONGEST_UNASKED: Duration = Duration::days(2);
/// No query of a panel starts after this time, and none runs for longer.
const PATIENCE: Duration = Duration::seconds(4);
const PATIENCE_IF_ASKED: Duration = Duration::seconds(20);
const MOST_ALERTS_LISTED: usize = 8;
/// What a link to an alert shows before and after it, at least.
const MARGIN: Duration = Duration::minutes(30);

pub fn content(visit: &Visit, subject: &Subject<'_>) -> Result<Content, Trouble> {
    let Subject { service, slo, period, .. } = *subject;
    // In a store, an empty label is no label.
    let mut group = subject.group.clone();
    group.retain(|_, value| !value.is_empty());
    let (client, context) = (visit.client()?, service.context(slo));
    let split_by = &visit.app.options.split_by;
    let question =
        context.as_ref().map(|context| Question { context, split_by, group: &group, period });

    let running = question.map_or(Ok(Matrix::new()), |question| client.releases(question))?;
    let marks = Marks::new(slo, period, &running);
    let mut values = json!({"gap": gap(slo).map(|it| it.replacen("needs ", "needs: ", 1)), "noun": slo.sli.noun(), "reasons": marks.reasons(), "releases": marks.releases});
    if let Some(question) = question
        && let (Some(rates), combined) = client.rates_of_group(question, visit.now)?
    {
        let course = Course::new(question, &rates);
        let live = |plot: Plot| marks.put_on(plot).live();
        values["course"] = json!({
            "figures": figures(&course, subject),
            "combined": combined,
            "budget": live(budget_plot(visit, subject, &course)),
            "time_line": live(course.alerts_plot()),
            "traffic": course.traffic_plots().map(live),
            "tiers": Value::from_iter(course.tier_plots().into_iter().map(live)),
            "alerts": Value::from_iter(course.alerts.iter().rev().take(MOST_ALERTS_LISTED).map(|it| alert(visit, it, period))),
            "alert_count": course.alerts.len(),
        });
    }
    values["diagnostics"] = diagnostics(visit, &client, subject, &group, &marks);
    Ok(Content::Html(visit.fill("incident.html", values)))
}

/// While the budget burns fast, the line ends below the figure in the frame, and says why.
fn budget_plot(visit: &Visit, subject: &Subject<'_>, course: &Course<'_>) -> Plot {
    let recorded = subject.glance.as_ref().and_then(|glance| glance.budget_remaining);
    match [recorded, course.left_at_end()].map(|left| left.map(share)) {
        [Some(recorded), Some(left)] if subject.period.to == visit.now && recorded != left => {
            let note = format!(
                "Ends at {left}. The figure above is the ruler's, which is renewed less often."
            );
            course.budget_plot().note(&note)
        }
        _ => course.budget_plot(),
    }
}

fn figures(course: &Course<'_>, Subject { slo, period, .. }: &Subject<'_>) -> Value {
    let (counts, (part, spent)) = (course.counts(), course.spent());
    let alerts = |severity: Severity| {
        let held = || course.alerts.iter().filter(|alert| alert.severity == severity);
        let time = held().fold(Duration::ZERO, |sum, alert| sum + alert.period.length());
        let is_on = slo.alerts.burn(severity).is_some();
        json!({
            // Without data, no alert is not the same as none being due.
            "count": or_none(counts.filter(|_| is_on).map(|_| held().count().to_string())),
            "time": (time > Duration::ZERO).then(|| roughly(time)),
            "is_on": is_on,
        })
    };
    json!({
        "events": or_none(counts.map(|it| count(it.events))),
        "bad": or_none(counts.map(|it| count(it.bad))),
        "bad_share": counts.and_then(|it| it.error_ratio()).map(|it| figure(it * 100.0)),
        "coverage": share(course.coverage()),
        "spent": or_none(spent.map(share)),
        "spent_since": (part != *period).then_some(part.from),
        "pages": alerts(Severity::Page),
        "tickets": alerts(Severity::Ticket),
    })
}

fn alert(visit: &Visit, alert: &Firing, shown: Period) -> Value {
    let Period { from, to } = alert.period;
    let margin = seconds(MARGIN).max((to - from) / 4);
    let around = visit.query.without(&range::PARAMETERS).with("from", from - margin);
    json!({
        "severity": alert.severity.word(),
        "from": from,
        "began_earlier": from <= shown.from,
        "length": roughly(alert.period.length()),
        "is_ongoing": alert.is_ongoing,
        "peak": format!("{:.1}× over {}", alert.peak_burn_rate, alert.tier.long),
        "link": visit.link(&around.with("to", to + margin)),
    })
}

/// A panel that fails says so, and the others are shown.
fn diagnostics(
    visit: &Visit,
    client: &Client,
    subject: &Subject<'_>,
    group: &Labels,
    marks: &Marks,
) -> Value {
    let times = Times::of(subject.period);
    let panels =
        panels::filled((subject.service, subject.slo), group, &visit.app.options.split_by, times);
    let is_asked = visit.query.get("panels").is_some();
    if subject.period.length() > LONGEST_UNASKED && !is_asked {
        return json!({"count": panels.len(), "link": visit.link(&visit.query.with("panels", "all"))});
    }
    let (start, patience) = (Instant::now(), if is_asked { PATIENCE_IF_ASKED } else { PATIENCE });
    let ask = |query| match start.elapsed().as_secs() < patience.as_secs() {
        true => client.panel(&query, times, patience).map_err(|failure| failure.message),
        false => Err(format!("the panels before it took over {patience}; pick a shorter range")),
    };
    let live = |(index, panel): (usize, &Filled)| {
        let plot = match panel.queries().map(ask).collect::<Result<Vec<_>, _>>() {
            Ok(answers) => panel.plot(&answers, times),
            Err(reason) => panel.blank(times).failed(&reason),
        };
        marks.put_on(plot).id(&format!("panel-{}", index + 1)).live()
    };
    let plots: Vec<_> = panels.par_iter().enumerate().map(live).collect();
    json!({"count": plots.len(), "plots": plots})
}
