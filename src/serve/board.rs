//! Reads where every SLO stands, for the list and the API.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use axum::body::Bytes;

use super::App;
use super::feed::Reading;
use super::specs::Specs;
use super::trouble::Trouble;
use crate::history::fleet::Fleet;
use crate::history::status::{Alerts, Glance, Span, Standing, Status, StatusResult};
use crate::host::prometheus::{Client, FleetGaps, StatusReader};
use crate::host::{Failure, clock};
use crate::project::choice::{Chosen, every_slo};

pub struct Board {
    /// What the figures are of.
    pub specs: Arc<Specs>,
    /// The worst first.
    pub rows: Arc<[Glance]>,
    pub result: StatusResult,
    /// The whole of `result` as JSON, once it has been asked for.
    pub json: OnceLock<Result<Bytes, Trouble>>,
    /// How many searches for gaps had ended when it was read.
    pub gap_searches: u64,
}

fn span() -> Span {
    Span { now: clock::whole_minute(clock::now()), dated: None }
}

/// What `status` gives for `chosen`. With `rows`, each group's row in the list is added to them.
pub(super) fn status<'a>(
    app: &App,
    client: &Client,
    chosen: &Chosen<'a>,
    mut rows: Option<&mut Vec<Glance>>,
) -> Result<Status<'a>, Failure> {
    let (span, fleet) = (span(), Fleet::of(chosen.iter().map(|(service, _)| *service)));
    let gaps = app.gaps.value().map_or_else(FleetGaps::new, |gaps| (*gaps).clone());
    let mut reader = StatusReader::of_fleet(client, &app.options.split_by, &fleet, gaps);
    let mut groups = Vec::new();
    for (service, slo) in chosen {
        let context = service.context(slo);
        let standings = match &context {
            Some(context) => reader.standings(context, span, false)?,
            None => vec![Standing::blank(*service, slo, span)],
        };
        if let Some(rows) = &mut rows {
            let alerts = context.map(|context| reader.alerts(&context)).transpose()?;
            let alerts = alerts.unwrap_or_default();
            rows.extend(standings.iter().map(|group| Glance::of(group, &alerts)));
        }
        groups.extend(standings);
    }
    Ok(Status { span, groups })
}

impl Board {
    fn read(app: &App, client: &Client, specs: &Arc<Specs>) -> Result<Self, Failure> {
        let (mut rows, gap_searches) = (Vec::new(), gap_searches(app));

        let result =
            StatusResult::of(&status(app, client, &every_slo(&specs.project), Some(&mut rows))?);
        rows.sort_by(Glance::by_urgency);
        Ok(Self {
            specs: specs.clone(),
            rows: rows.into(),
            result,
            json: OnceLock::new(),
            gap_searches,
        })
    }
}

pub(super) fn gap_searches(app: &App) -> u64 {
    app.gaps.reading().attempts.iter().sum()
}

/// A row for each SLO, for when the store has never answered.
pub fn unknown_rows(specs: &Specs) -> Arc<[Glance]> {
    let unknown = |(service, slo)| {
        let blank = Glance::of(&Standing::blank(service, slo, span()), &Alerts::default());
        match blank.state {
            "unmeasured" => blank,
            _ => Glance {
                state: "unknown",
                headline: "unknown",
                compliance: blank.budget.clone(),
                notes: Vec::new(),
                ..blank
            },
        }
    };
    every_slo(&specs.project).into_iter().map(unknown).collect()
}

/// What reads much history rests for `refreshes` times `--refresh`, and takes at most a twentieth of
/// the store's time.
fn seldom<T>(app: &App, refreshes: u32, last: &Reading<T>) -> Duration {
    let refreshes = if last.trouble.is_some() { 1 } else { refreshes };
    (app.options.refresh * refreshes).max(last.took * 20)
}

pub(super) fn start(app: &Arc<App>) -> Result<(), Failure> {
    app.spawn(|app| {
        let is_outdated = |board: &Board| board.gap_searches != gap_searches(&app);
        let read = |client: &Client, specs: &Arc<Specs>| Board::read(&app, client, specs);
        app.board.keep_current(&app, |_| app.options.refresh, is_outdated, read);
    })?;
    app.spawn(|app| {
        let read = |client: &Client, specs: &Arc<Specs>| {
            client.trends(&specs.project.services(), &app.options.split_by, span().now)
        };
        app.trends.keep_current(&app, |last| seldom(&app, 4, last), |_| false, read);
    })?;
    app.spawn(|app| {
        let read =
            |client: &Client, specs: &Arc<Specs>| client.gaps(&specs.project.services(), span());
        app.gaps.keep_current(&app, |last| seldom(&app, 20, last), |_| false, read);
    })
}
