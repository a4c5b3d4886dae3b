//! Widens a query about one service's recorded series to all services. Those with the same windows
//! and tiers then have the same query, so a list of any length takes only a few.

use std::collections::BTreeSet;

use crate::model::{Labels, names};
use crate::promql::{Expr, LabelList, Matcher, Selector};
use crate::rules::Service;

/// A query repeats the names in each of its selectors, and VictoriaMetrics takes 16 KiB.
const MOST_BYTES: usize = 500;

pub struct Fleet {
    services: Matcher,
    /// The labels that tell whose a series is.
    identity: BTreeSet<String>,
}

impl Fleet {
    pub fn of<'a>(services: impl IntoIterator<Item = Service<'a>>) -> Self {
        let mut identity = BTreeSet::from([names::SERVICE, names::SLO].map(String::from));
        let mut all = BTreeSet::new();
        for service in services {
            let is_own = |name: &&String| !service.ruler.series_labels.contains_key(*name);
            identity.extend(service.spec.series_labels.keys().filter(is_own).cloned());
            all.extend(service.spec.names());
        }
        let services = match all.iter().map(|name| name.len() + 1).sum() {
            ..=MOST_BYTES => Matcher::one_of(names::SERVICE, all),
            _ => Matcher::present(names::SERVICE),
        };
        Self { services, identity }
    }

    /// Each series of the answer keeps the labels by which [`is_of`] finds its service. `None` if the
    /// query combines the series of several names, as a composite's does.
    pub fn widen(&self, query: &Expr) -> Option<Expr> {
        let owner = |selector: &Selector| {
            let matchers = selector.matchers.iter();
            Vec::from_iter(matchers.filter(|it| self.identity.contains(&it.label)).cloned())
        };
        let drops_identity = |expr: &Expr| match expr {
            Expr::Aggregate { grouping: LabelList::Except(labels), .. } => {
                labels.iter().any(|label| self.identity.contains(label))
            }
            Expr::Call("scalar" | "absent" | "absent_over_time", _) => !expr.selectors().is_empty(),
            _ => false,
        };
        let owners = BTreeSet::from_iter(query.selectors().into_iter().map(owner));
        if owners.len() > 1 || query.any(&drops_identity) {
            return None;
        }
        let keep_identity = |labels: &mut Vec<String>| {
            labels.retain(|label| !self.identity.contains(label));
            labels.extend(self.identity.iter().cloned());
        };
        let reads = |expr: &Expr| !expr.selectors().is_empty();
        let mut wide = query.clone();
        wide.rewrite(&mut |expr| match expr {
            Expr::Instant(selector, _) | Expr::Range(selector, ..) => {
                selector.matchers.retain(|it| !self.identity.contains(&it.label));
                selector.matchers.push(self.services.clone());
            }
            Expr::Aggregate { grouping: LabelList::Only(labels), .. } => keep_identity(labels),
            // A side that reads no series, such as a time mask, holds for every service.
            Expr::Binary(binary) if reads(&binary.left) && reads(&binary.right) => {
                if let Some(LabelList::Only(labels)) = &mut binary.matching {
                    keep_identity(labels);
                }
            }
            _ => {}
        });
        Some(wide)
    }
}

/// Whether a series with one of the service's names is its own, and not another environment's.
pub fn is_of(service: Service<'_>, series: &Labels) -> bool {
    let own = service.spec.series_labels.iter();
    own.filter(|(name, _)| !service.ruler.series_labels.contains_key(*name))
        .all(|(name, value)| series.get(name).map_or("", String::as_str) == value)
}
