//! The alert for an SLO that is not being measured.

use super::alerts::Alert;
use super::timeslice::GROUP_MEMORY;
use super::{Rule, Subject, names};
use crate::common::promql::aggregate;
use crate::common::units::Duration;
use crate::spec::Severity;

const LONG_WAIT: Duration = Duration::minutes(10);

impl Subject<'_> {
    pub(super) fn absent_alert_waits_long(&self) -> bool {
        self.slo.alerts.absent.as_ref().is_some_and(|settings| settings.pending >= LONG_WAIT)
    }

    pub(super) fn absent_alert(&self) -> Option<Rule> {
        let settings = self.slo.alerts.absent.as_ref()?;
        let groups = |series| aggregate("group", &self.by, series);
        // Without the aggregation, `absent` would copy the scope's labels onto the alert.
        let mut missing = aggregate("group", &[""; 0], self.presence()).then("absent");
        if settings.per_group && !self.by.is_empty() {
            let known = groups(
                self.recorded(names::EVENTS_RATE)
                    .over("present_over_time", GROUP_MEMORY + settings.pending),
            );
            missing = missing.or(known.unless(self.presence()).on(&self.by));
        }
        if let Some(lacking) = self.lacking_bucket() {
            missing = missing.or(groups(lacking));
        }
        let expr = if self.slo.excluded_times().is_empty() {
            missing
        } else {
            self.masked(missing).above(0.0)
        };
        let (pending, routing) = (settings.pending, &settings.routing);
        Some(self.alert(Alert {
            name: &settings.name,
            severity: Severity::Ticket,
            expr,
            pending,
            routing,
            annotations: self.absent_annotations(),
        }))
    }
}
