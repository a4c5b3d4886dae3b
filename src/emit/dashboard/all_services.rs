//! Builds the one dashboard of all services: a table of every SLO, worst first. It learns which
//! SLOs exist from `slo:info`, so it stays the same when a service is added.

use super::combined::Combined;
use super::grafana::{DataLink, Panel, SortField, Transformation};
use super::grid::Grid;
use super::panel::{Chart, Query};
use super::{dashboard, in_percent, label_variable, replica_labels, selected};
use crate::emit::header::Header;
use crate::model::names;
use crate::promql::{Expr, LabelList, Matcher, Selector, aggregate};
use crate::target::RulerSettings;

const OWNER: &str = "owner";
const SLO: [&str; 2] = [names::SERVICE, names::SLO];
const BUDGET_LEFT: &str = "Budget left %";
const ABOUT: &str = "Every SLO whose rules are running, with the least budget first. An SLO with groups shows its worst group. An empty figure is no data, which is not health. A row links to its service's dashboard.";

pub fn render(ruler: &RulerSettings, uid: &str, header: &Header) -> String {
    let mut grid = Grid::default();
    grid.row("overview", "Overview");
    grid.add(24, 24, table(ruler));
    let owners = label_variable(recorded(ruler, names::INFO), OWNER);
    let title = ("All services' SLOs", ruler.series_labels.values().collect());
    dashboard(header, uid.into(), title, vec![owners], Vec::new(), grid)
}

fn recorded(ruler: &RulerSettings, name: &str) -> Selector {
    let labels = ruler.series_labels.iter().map(|(name, value)| Matcher::equal(name, value));
    Selector::of(name, labels.collect())
}

/// Compliance or the budget left, for each SLO.
fn share(ruler: &RulerSettings, name: &str) -> Expr {
    let (series, replicas) = (|name: &str| recorded(ruler, name).instant(), replica_labels(ruler));
    let combined = Combined { series: &series, by: &SLO, copies: &replicas };
    let where_info_has = |figures: Expr, label: &str| {
        let info = recorded(ruler, names::INFO).with(&[Matcher::present(label)]).instant();
        aggregate("min", &SLO, figures).and(info).on(&SLO)
    };
    // No query can tell a group's label from a cluster's, so here the clusters must be named.
    let external = ruler.deployment.external_labels.iter().map(String::as_str);
    let mut places = Vec::from_iter(replicas.iter().copied().chain(external).chain(["cluster"]));
    places.sort_unstable();
    places.dedup();
    let sum = |values: Expr| values.aggregated_without("sum", &places);
    let groups = sum(series(name) * combined.fullest()) / sum(combined.fullest());
    let slices = where_info_has(series(name).and(combined.fullest()), names::KIND);
    slices.or(where_info_has(groups, names::BY)).or(combined.share(name))
}

fn table(ruler: &RulerSettings) -> Panel {
    // While a new version is rolled out, an SLO has two of these.
    let info = recorded(ruler, names::INFO).with(&selected(&[OWNER])).instant();
    let info = aggregate("group", &[names::SERVICE, names::SLO, OWNER, names::DASHBOARD], info);
    let info = info.highest(LabelList::Only(SLO.map(String::from).into()));
    let highest = |name: &str| aggregate("max", &SLO, recorded(ruler, name).instant());
    let firing =
        recorded(ruler, "ALERTS").with(&[Matcher::equal("alertstate", "firing")]).instant();
    let firing =
        aggregate("count", &SLO, firing.aggregated_without("group", &replica_labels(ruler)));
    let columns = [
        (BUDGET_LEFT, in_percent(share(ruler, names::BUDGET_REMAINING))),
        ("Compliance %", in_percent(share(ruler, names::COMPLIANCE))),
        ("Target %", in_percent(highest(names::TARGET))),
        ("Coverage %", in_percent(highest(names::COVERAGE))),
        ("Alerts firing", firing.or(highest(names::TARGET) * 0.0)),
    ];
    let query = |(title, figures): (&str, Expr)| {
        let owned = (figures * info.clone()).on(&SLO).taking(&[OWNER, names::DASHBOARD]);
        Query::new(owned.then("sort"), title)
    };
    let headings = [(names::SERVICE, "Service"), (names::SLO, "SLO"), (OWNER, "Owner")];
    let mut table = Chart::new("All SLOs", ABOUT, "none", columns.map(query)).table(&headings);
    table.field_config.defaults.no_value = "No data";
    table.field_config.defaults.links = &[DataLink {
        title: "Open the service's dashboard",
        url: "/d/${__data.fields.slo_dashboard}?${datasource:queryparam}&${__url_time_range}",
    }];
    let sort = [SortField { field: BUDGET_LEFT, desc: false }];
    table.transformations.push(Transformation::SortBy { sort });
    Panel::Table(table)
}
