//! "Promise": an SLO's document, its versions, and whether the running rules are this version's.
//! The first two come from files, so they are there while the store is not.

use serde_json::{Value, json};

use super::slo::Subject;
use super::{Content, Visit, range};
use crate::emit::document;
use crate::history::Period;
use crate::history::deployments::{self, Deployment};
use crate::host::lock;
use crate::html::from_markdown;
use crate::model::Version;
use crate::serve::trouble::Trouble;
use crate::units::Duration;
use crate::version::CanonicalSpec;
use crate::version::changes::{self, Change};
use crate::version::lock::Lock;

/// The document does not wait longer than this for an answer of the store.
const PATIENCE: Duration = Duration::seconds(2);
/// Of one version, so many of the latest stretches are shown.
const MOST_STRETCHES: usize = 3;

pub fn content(visit: &Visit, subject: &Subject<'_>) -> Result<Content, Trouble> {
    let (service, board) = (subject.service, visit.app.board.reading());
    let is_current = board.trouble.is_none()
        && board.value.as_ref().is_some_and(|(_, time)| !visit.app.is_stale(*time));
    let deployments = is_current.then(|| deployments(visit, subject).ok()).flatten();
    let glance = subject.glance.as_ref();
    let deployed = glance.iter().flat_map(|it| &it.deployed).map(|(version, fingerprint)| {
        let is_same = fingerprint == service.fingerprint;
        json!({"version": version, "fingerprint": fingerprint, "is_same": is_same})
    });
    let (lock, fault) = match lock::read(subject.loaded(&visit.specs)) {
        Ok(lock) => (lock, None),
        Err(failure) => (None, Some(json!({"message": failure.message, "help": failure.help}))),
    };
    let seen = deployments.as_deref().unwrap_or_default();
    let values = json!({
        "document": from_markdown(&document::of_one(service, subject.slo)),
        "spec_version": service.spec.version.to_string(),
        "fingerprint": service.fingerprint,
        "is_measured": subject.slo.sli.is_measured(),
        "is_current": is_current,
        // What the store last said may no longer hold.
        "drift": glance.and_then(|it| it.drift).filter(|_| is_current),
        "deployed": Vec::from_iter(deployed),
        "versions": versions(subject, lock.as_ref(), seen, visit.now),
        "has_lock": lock.is_some(),
        "lock_fault": fault,
        "looked_back": deployments.is_some().then(|| range::LONGEST.to_string()),
    });
    Ok(Content::Html(visit.fill("promise.html", values)))
}

fn deployments(visit: &Visit, subject: &Subject<'_>) -> Result<Vec<Deployment>, Trouble> {
    let Some(context) = subject.service.context(subject.slo) else { return Ok(Vec::new()) };
    let (query, hours) =
        (deployments::query(&context), deployments::hours(visit.now, range::LONGEST));
    let client = visit.client()?.waiting_at_most(PATIENCE);
    Ok(deployments::found_in(&client.query_range(
        query,
        hours.from,
        hours.to,
        deployments::STEP,
    )?))
}

/// The served spec, the lock's versions, and any other that the store has seen. The newest is first.
fn versions(subject: &Subject<'_>, lock: Option<&Lock>, seen: &[Deployment], now: i64) -> Value {
    let spec = subject.service.spec;
    let served = (spec.version.to_string(), subject.service.fingerprint.to_owned());
    let mut all = Vec::new();
    if lock.is_none_or(|lock| (lock.version, &lock.fingerprint) != (*spec.version, &served.1)) {
        let since = lock.map(|lock| changes::between(&lock.canonical, &CanonicalSpec::of(spec)));
        all.push((served.clone(), since.iter().flatten().map(Change::line).collect(), false));
    }
    for release in lock.iter().flat_map(|lock| lock.history.iter().rev()) {
        let identity = (release.version.clone(), release.fingerprint.clone());
        all.push((identity, release.changes.clone(), true));
    }
    for Deployment { version, fingerprint, .. } in seen {
        let identity = (version.clone(), fingerprint.clone());
        if all.iter().all(|(known, ..)| *known != identity) {
            all.push((identity, Vec::new(), false));
        }
    }
    all.sort_by_key(|((version, _), ..)| std::cmp::Reverse(Version::parse(version).ok()));

    let describe = |(identity, changes, is_locked): ((String, String), Vec<String>, bool)| {
        let own =
            seen.iter().filter(|it| (&it.version, &it.fingerprint) == (&identity.0, &identity.1));
        let is_deployed = subject.glance.iter().any(|it| it.deployed.contains(&identity));
        let stretches = own.take(MOST_STRETCHES).map(|it| {
            let Period { from, to } = it.period;
            json!({"from": from, "to": (to <= now || !is_deployed).then_some(to.min(now))})
        });
        let changes = changes.iter().map(|line| line.split_once(": ").unwrap_or(("", line)));
        json!({
            "version": identity.0,
            "fingerprint": identity.1,
            "is_served": identity == served,
            "is_locked": is_locked,
            "changes": Vec::from_iter(changes),
            "stretches": Vec::from_iter(stretches),
        })
    };
    all.into_iter().map(describe).collect()
}
