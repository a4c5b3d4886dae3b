//! Finds what the ruler would refuse: a query that it cannot run, or output past one of its limits.

use rayon::prelude::*;

use super::kubernetes::APPLIED_BYTES;
use super::rule_file::packing;
use crate::diagnostic::codes::codes;
use crate::diagnostic::{Diagnostic, Level, Place, Span};
use crate::emit::{dashboard_files, rule_file};
use crate::promql::{Dialect, Expr, Lookback};
use crate::rules::{Service, ServiceRules, SloRules};
use crate::target::{Deployment, QueryLimits};

codes! {
    UNSUPPORTED_BY_TARGET "unsupported-by-target"
    "The ruler would refuse the whole rule file, and none of the service's alerts would load."
    "A query uses something that the deployment target lacks: MetricsQL anywhere but on VictoriaMetrics, \
or Prometheus's native histograms there.

```yaml
total: {metricsql: 'sum(rate(requests_total[{{window}}])) default 0'}
```

Build that with `--target victoriametrics` or `--target vmrule`, or write the query in PromQL. On \
VictoriaMetrics, measure latency from a classic histogram, or with `histogram_share` in a `ratio` SLI.";

    TARGET_LIMIT "target-limit"
    "With its default limits the server would refuse some of the output, and those SLOs would go unwatched."
    "The output passes a default limit of the deployment target: Mimir's 70 rule groups for a tenant, \
VictoriaMetrics's 16 KiB for a query or 30,000 steps for a subquery, or the 256 KiB that `kubectl apply` \
takes in one object. The message names the limit and the server's option that raises it. Once Mimir's \
are raised, say so in `slocc.yaml`:

```yaml
deploy: {rules_per_group: 50, groups_per_tenant: 200}
```";
}

/// What the deployment target has against these services.
pub fn findings(services: &[Service<'_>]) -> Vec<Diagnostic> {
    if !services.iter().any(|service| service.ruler.deployment.is_checked) {
        return Vec::new();
    }
    // The rules are dropped again, since a whole project's would take too much memory.
    let check = |service: &Service<'_>| {
        let rules = ServiceRules::new(*service);
        let groups =
            if service.capabilities().limits_groups { packing::groups(&rules).len() } else { 0 };
        (of_service(&rules), groups)
    };
    let (found, groups): (Vec<Vec<Diagnostic>>, Vec<usize>) =
        services.par_iter().map(check).unzip();
    found
        .into_iter()
        .flatten()
        .chain(too_many_groups(&services[0].ruler.deployment, groups.iter().sum()))
        .collect()
}

fn place(service: Service<'_>, span: Span) -> Place {
    service.spec.texts.place(span)
}

fn past_limit(message: String, help: &str) -> Diagnostic {
    Diagnostic { level: Level::Warning, ..Diagnostic::error(&TARGET_LIMIT, message, help) }
}

fn of_service(rules: &ServiceRules<'_>) -> Vec<Diagnostic> {
    let (service, deployment) = (rules.service, &rules.service.ruler.deployment);
    let mut found = Vec::from_iter(rules.measured().flat_map(of_slo));
    if !service.capabilities().runs_metricsql {
        found.extend(metricsql(service));
    }
    let mut check_size = |what: String, bytes: usize| {
        if bytes > APPLIED_BYTES {
            let message = format!("{what} is {} KiB, too much for `kubectl apply`", bytes >> 10);
            let help = "split the service, or apply it with `--server-side`, which takes 512 KiB of rules or 1 MiB of dashboard";
            found.push(past_limit(message, help).at(place(service, service.spec.service.span)));
        }
    };
    if let Some(kind) = deployment.capabilities().rule_object {
        for group in rules.groups() {
            let bytes = rule_file::object_bytes(service, group);
            check_size(format!("the {} of `{}`", kind.name, group.name), bytes);
        }
    }
    if deployment.dashboards.format.is_object() {
        check_size("this service's dashboard".into(), dashboard_files::embedded_bytes(rules));
    }
    found
}

fn metricsql(service: Service<'_>) -> Vec<Diagnostic> {
    let slos = &service.spec.slos;
    let panels = slos.iter().flat_map(|slo| &slo.diagnostics).chain(&service.spec.diagnostics);
    let queries = slos.iter().flat_map(|slo| slo.queries());
    let mut spans: Vec<Span> = queries
        .chain(panels.flat_map(|panel| &panel.queries))
        .filter(|query| query.needs_metricsql())
        .map(|query| query.span)
        .collect();
    // An inherited scope is one query, however many SLOs have it.
    spans.sort();
    spans.dedup();
    let error = Diagnostic::error(
        &UNSUPPORTED_BY_TARGET,
        "this query is MetricsQL, which only VictoriaMetrics runs",
        "use `--target victoriametrics` or `--target vmrule`, or write it in PromQL",
    );
    spans.into_iter().map(|span| error.clone().at(place(service, span))).collect()
}

fn of_slo(rules: &SloRules<'_>) -> Vec<Diagnostic> {
    let can = rules.service.capabilities();
    if can.reads_native_histograms && can.query_limits.is_none() {
        return Vec::new();
    }
    let exprs = Vec::from_iter(rules.rules().map(|rule| &rule.expr));
    let any = |test: &dyn Fn(&Expr) -> bool| exprs.iter().any(|expr| expr.any(&test));
    let mut found = Vec::new();
    if !can.reads_native_histograms
        && any(&|expr| matches!(expr, Expr::Call("histogram_count" | "histogram_sum", _)))
    {
        found.push(Diagnostic::error(
            &UNSUPPORTED_BY_TARGET,
            "VictoriaMetrics cannot query a native histogram",
            "use a classic histogram, or `histogram_share` in a `ratio` SLI",
        ));
    }
    if let Some(QueryLimits { subquery_steps: most, .. }) = can.query_limits
        && any(&|expr| subquery_steps(expr) > most)
    {
        found.push(past_limit(
            format!("this SLO's window takes more than {most} steps of a subquery"),
            "keep the window to 104 days, or raise `-search.maxPointsSubqueryPerTimeseries` (`-search.maxPointsPerTimeseries` on releases without it)",
        ));
    }
    let longest = exprs.iter().map(|expr| expr.pretty(Dialect::Prometheus).len()).max();
    if let Some(QueryLimits { bytes: most, .. }) = can.query_limits
        && let Some(bytes) = longest.filter(|bytes| *bytes > most)
    {
        found.push(past_limit(
            format!("one of this SLO's queries is {bytes} bytes, and VictoriaMetrics takes {most}"),
            "raise `-search.maxQueryLen`, or use fewer matchers and exclusions",
        ));
    }
    let at = place(rules.service, rules.slo.name.span);
    found.into_iter().map(|finding| finding.at(at.clone())).collect()
}

fn subquery_steps(expr: &Expr) -> u64 {
    match expr {
        Expr::Subquery {
            range: Lookback::Fixed(range), step: Some(Lookback::Fixed(step)), ..
        } => range.as_millis() / step.as_millis(),
        _ => 0,
    }
}

fn too_many_groups(deployment: &Deployment, groups: usize) -> Option<Diagnostic> {
    let limit = deployment.groups_per_tenant?;
    (groups > limit).then(|| {
        past_limit(
            format!("these specs make {groups} rule groups, and Mimir takes {limit} from a tenant"),
            "raise `ruler_max_rule_groups_per_tenant` and set `deploy.groups_per_tenant` in slocc.yaml, or spread the services over tenants",
        )
    })
}
