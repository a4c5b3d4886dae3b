//! Writes a service's SLO document. This file supplies escaped facts, and templates/document.md
//! lays them out.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment};
use serde_json::{Value, json};

use super::header::Header;
use super::prose;
use crate::model::budget::{Counts, STEP, Tier};
use crate::model::preset::Server;
use crate::model::{BurnAlert, Latency, Measure, Panel, Score, Severity, Slo, Spec, names};
use crate::rules::{INVALID_AFTER, Service, ServiceRules, SloContext};
use crate::target::SLOW_INTERVAL;
use crate::units::display::share;
use crate::units::markdown::{code, link, text};
use crate::units::{Decimal, Duration, Seconds, percent, rounded, to_f64};
use crate::yaml::keyword::Keyword;

static TEMPLATES: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let syntax = SyntaxConfig::builder().trim_blocks(true).keep_trailing_newline(true).build();
    environment.set_syntax(syntax.expect("the delimiters are the default ones"));
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment
        .add_template("document", include_str!("../../templates/document.md"))
        .expect("the template is tested");
    environment
});

pub fn render(rules: &ServiceRules<'_>, header: &Header) -> String {
    fill(rules, Some(header))
}

/// What the document says of one SLO and of its whole service, without the title and the score.
pub fn of_one(service: Service<'_>, slo: &Slo) -> String {
    let spec = Spec { slos: vec![slo.clone()], score: None, ..service.spec.clone() };
    fill(&ServiceRules::new(Service { spec: &spec, ..service }), None)
}

fn fill(rules: &ServiceRules<'_>, header: Option<&Header>) -> String {
    let spec = rules.service.spec;
    let intervals = || rules.measured().map(|context| context.intervals());
    let facts = json!({
        "header": header.map(Header::to_string),
        "service": text(&spec.service),
        "version": spec.version.to_string(),
        "environment": spec.environment.as_deref().map(text),
        "fingerprint": rules.service.fingerprint,
        "owner": text(&spec.owner),
        "description": spec.description.as_deref().map(text),
        "boundary": spec.boundary.as_deref().map(text),
        "limitations": spec.limitations.iter().map(|limitation| text(limitation)).collect::<Value>(),
        "panels": panel_titles(&spec.diagnostics),
        "triage": triage(&spec.slos),
        "slos": rules.by_slo().map(|(it, measured)| slo(it, measured.map(|rules| &**rules))).collect::<Value>(),
        "has_latency": spec.slos.iter().any(|slo| slo.sli.latency().is_some()),
        "is_inference": spec.slos.iter().any(is_inference),
        "slow_interval": intervals().map(|it| it.slow).max().unwrap_or(SLOW_INTERVAL).to_string(),
        "fast_interval": intervals().map(|it| it.fast).max().filter(|it| *it > STEP).map(|it| it.to_string()),
        "score": spec.score.as_ref().map(score),
    });
    TEMPLATES
        .get_template("document")
        .and_then(|template| template.render(Serde(&facts)))
        .expect("the template is tested")
}

/// Whether it reads a model server's preset, or times tokens.
fn is_inference(slo: &Slo) -> bool {
    let times_tokens = |latency: &Latency| {
        let mut names = latency.counters.names.iter().chain(&latency.field);
        let words = ["_ttft_", "_tpot_", "_itl_", "first_token", "output_token", "inter_token"];
        names.any(|name| {
            words.iter().any(|word| format!("_{name}_").replace(':', "_").contains(word))
        })
    };
    slo.preset.as_ref().is_some_and(|it| it.server.is_inference)
        || slo.sli.latency().is_some_and(times_tokens)
}

/// Each member of a composite, with what it spends of the budget if all just meet their targets.
fn members(slo: &Slo) -> Value {
    let Some(composite) = slo.sli.composite() else { return Value::Null };
    let members =
        Vec::from_iter(composite.members.iter().filter_map(|it| Some((it, it.target()?))));
    let on_target =
        members.iter().map(|(_, (_, slo))| Counts { events: 1.0, bad: to_f64(slo.allowed()) });
    let on_target = Vec::from_iter(on_target);
    let spent = slo.burn_rate(composite.combine(&on_target)).unwrap_or_default();
    let rows =
        members.iter().zip(composite.parts(&on_target)).map(|((member, (spec, own)), part)| {
            json!({
                "name": text(&member.to_string()),
                "owner": text(&spec.owner),
                "target": percent(*own.target),
                "weight": member.weight.to_string(),
                "spent": share(part * spent),
            })
        });
    json!({"method": composite.method.word(), "rows": rows.collect::<Value>(), "series": code(names::MEMBER_SPENT)})
}

fn panel_titles(panels: &[Panel]) -> Value {
    panels.iter().map(|panel| text(&panel.title)).collect()
}

/// The panels of each server that a preset reads.
fn triage(slos: &[Slo]) -> Value {
    let servers = slos.iter().filter_map(|slo| Some(&slo.preset.as_ref()?.server));
    let servers: BTreeMap<&str, _> = servers.map(|server| (server.name.as_str(), server)).collect();
    let row = |server: &&Arc<Server>| json!({"title": text(&server.title), "panels": server.panel_titles().map(text).collect::<Value>()});
    servers.values().map(row).collect()
}

fn slo(slo: &Slo, context: Option<&SloContext<'_>>) -> Value {
    let policy = slo.budget.policy.iter().map(|step| json!({"when": step.below().map_or(format!("any, {}", step.trigger), |_| step.trigger.to_string()), "action": text(&step.action), "block": step.block}));
    json!({
        "name": text(&slo.name),
        "description": slo.description.as_deref().map(text),
        "class": slo.class.as_deref().map(text),
        "kind": slo.sli.kind(),
        "target": percent(*slo.target),
        "window": slo.window.to_string(),
        "objective": prose::objective(slo),
        "gap": prose::gap(slo, text),
        "population": prose::population(slo),
        "good_event": prose::good_event(slo),
        "exclusions": slo.exclusions.iter().map(|it| prose::exclusion(it, slo)).collect::<Value>(),
        "budget": prose::budget(slo),
        "members": members(slo),
        "policy": policy.collect::<Value>(),
        "min_coverage": percent(slo.budget.min_coverage),
        "sla": slo.sla.as_ref().map(|sla| json!({
            "target": percent(*sla.target),
            "credits": sla.credits.iter().map(|tier| format!("{} below {}", percent(tier.credit), percent(tier.below))).collect::<Value>(),
        })),
        "alert": code(&slo.alerts.name),
        "tiers": slo.alerts.active_tiers().filter_map(|(active, alert)| Some(tier(context?, active, alert))).collect::<Value>(),
        "capped": slo.alerts.active_tiers().any(|(tier, _)| tier.threshold(slo.allowed()) != tier.burn_rate),
        "pages": slo.alerts.burn(Severity::Page).is_some(),
        "absent": slo.alerts.absent.as_ref().map(|absent| json!({"name": code(&absent.name), "after": (absent.pending + context.map_or(Duration::ZERO, SloContext::query_delay)).to_string()})),
        "invalid": slo.sli.ratio().map(|_| json!({"name": code(names::INVALID_RATIO_ALERT), "after": INVALID_AFTER.to_string()})),
        "runbook": slo.runbook.as_deref().map(link),
        "limitations": prose::limitations(slo),
        "panels": panel_titles(&slo.diagnostics),
        "preset": slo.preset.as_ref().map(|applied| code(applied.name())),
    })
}

fn tier(context: &SloContext<'_>, tier: &Tier, alert: &BurnAlert) -> Value {
    let slo = context.slo;
    let (allowed, threshold) = (slo.allowed(), tier.threshold(slo.allowed()));
    let floors = [(alert.min_bad_events, "bad"), (alert.min_events, "in all")]
        .into_iter()
        .filter(|(floor, _)| *floor > 0);
    // A slice is judged only when it has ended.
    let lag = |it: &SloContext<'_>| it.lag() + it.slo.sli.slice().unwrap_or(Duration::ZERO);
    let lag = context.leaves().iter().map(lag).max().unwrap_or_default();
    let wait = tier.pending + alert.pending;
    let wait = if wait == Duration::ZERO { String::new() } else { format!(", for {wait}") };
    json!({
        "severity": tier.severity.word(),
        "windows": format!("{} and {}{wait}", tier.long, tier.short),
        "burn_rate": if threshold == tier.burn_rate { threshold.to_string() } else { format!("{threshold} (capped from {})", tier.burn_rate) },
        "error_ratio": percent(rounded(threshold * allowed, 4)),
        "spent": percent(rounded(threshold * slo.window.share(tier.long), 3)),
        "floor": floors.map(|(floor, what)| format!("{floor} {what}")).collect::<Value>(),
        "detection": (tier.detection_time(allowed) + alert.pending + lag).to_string(),
        "reset": (tier.reset_time(allowed) + lag).to_string(),
    })
}

fn score(score: &Score) -> Value {
    let number = |number: Decimal| number.normalize().to_string();
    let terms = score.terms.iter().map(|(measure, term)| {
        let bound = |value| if *measure == Measure::Latency { Seconds(value).to_string() } else { number(value) };
        json!({"measure": measure.word(), "weight": number(term.weight), "best": bound(term.best), "worst": bound(term.worst)})
    });
    let limits = [
        score
            .rollback
            .budget_used
            .map(|share| format!("it uses more than {} of the budget", percent(share))),
        score
            .rollback
            .tail_amplification
            .map(|limit| format!("p99 is more than {limit} times p50")),
    ];
    json!({
        "pass": score.pass.map(number),
        "terms": terms.collect::<Value>(),
        "cost": score.cost.as_ref().map(|cost| json!({
            "currency": text(&cost.currency),
            "prices": cost.prices.iter().map(|(resource, price)| format!("{} {price}", code(resource.word()))).collect::<Value>(),
            "share": (cost.share_ratio != Decimal::ONE).then(|| percent(cost.share_ratio)),
            "cap": cost.cap.map(number),
        })),
        "budgets": score.budgets.iter().map(|(supply, most)| format!("{} {most}", code(supply.word()))).collect::<Value>(),
        "rollback": limits.into_iter().flatten().collect::<Value>(),
    })
}
