//! What is known about each server's metrics. The facts are data, in `presets/`.

mod file;
mod spelling;

use std::sync::{Arc, OnceLock};

pub use file::{read, schema};

use crate::common::diagnostic::{At, Problem, Report, Source, nearest, one_of, quoted};
use crate::common::promql::{Expr, Matcher};
use crate::common::units::Decimal;
use crate::spec::{Buckets, Sli, input};

crate::common::diagnostic::codes::codes! {
    UNKNOWN_PRESET "unknown-preset" "The SLO would read a metric that the server does not export, and never have data."
r#"A `preset` names a server, an SLI or a version that does not exist. Some servers cannot tell some things: TGI has no time to first token.

```yaml
sli:
  preset: {name: tgi/ttft, threshold: 500ms}
```

Run `slocc presets` for the list. To keep an objective that nothing measures yet, declare it as a gap:

```yaml
sli:
  unmeasured: {needs: A time-to-first-token histogram at the proxy.}
```
"#;
}

macro_rules! built_in {
    ($($name:literal),+) => {
        [$(($name, include_str!(concat!("../../../presets/", $name, ".yaml")))),+]
    };
}

/// In the order in which a scrape is tried: llm-d also exports the gateway extension's names, and
/// any server may export the general ones.
const BUILT_IN: [(&str, &str); 12] = built_in![
    "vllm",
    "sglang",
    "triton",
    "tgi",
    "llm-d",
    "inference-gateway",
    "otel-genai",
    "flexinfer",
    "istio",
    "ingress-nginx",
    "grpc",
    "otel-http"
];

/// The SLI names that mean the same on every server, and what each needs.
const USUAL_SLIS: [(&str, &str); 8] = [
    ("success", "A counter of requests by outcome"),
    ("latency", "A histogram of request durations"),
    ("ttft", "A histogram of the time to the first token"),
    ("itl", "A histogram of the time between tokens"),
    ("tpot", "A histogram of the time per output token"),
    ("queue", "A histogram of the time spent queueing"),
    ("activation", "A histogram of cold start durations"),
    ("swap", "A histogram of model swap durations"),
];

#[derive(Debug)]
pub struct Server {
    pub name: At<String>,
    pub title: String,
    pub description: Option<String>,
    /// How its metrics' names start. Each later one is another spelling of the first.
    pub prefixes: Vec<String>,
    /// Whether a metric may be missing until its first event.
    pub is_lazy: bool,
    /// What a starting spec groups by.
    pub by: Vec<String>,
    pub presets: Vec<Preset>,
    /// Why there is no SLI of that name.
    pub lacks: Vec<(String, String)>,
    /// Failed requests per second.
    pub errors: Option<Expr>,
    /// In triage order.
    pub panels: Vec<TriagePanel>,
}

/// One version of one SLI.
#[derive(Debug)]
pub struct Preset {
    pub name: String,
    pub version: u32,
    pub description: String,
    /// What this version corrects.
    pub correction: Option<String>,
    /// As written, with every spelling, for an SLO's overrides to be laid over.
    pub written: input::Sli,
    /// Without overrides.
    pub sli: Sli,
    pub scope: Vec<Matcher>,
    /// Labels that the server's other metrics have and the main metric does not.
    pub metric_lacks: Vec<String>,
    /// Labels that the main metric has and an `also_bad` counter does not.
    pub also_bad_lacks: Vec<String>,
    pub blind_spots: Vec<String>,
    pub starter: Option<StarterSlo>,
}

/// How a starting spec uses a preset.
#[derive(Debug)]
pub struct StarterSlo {
    pub name: String,
    pub target: Decimal,
    pub only_if_scraped: bool,
}

#[derive(Debug)]
pub struct TriagePanel {
    pub title: String,
    pub description: Option<String>,
    pub unit: Option<String>,
    /// Each legend and its query.
    pub lines: Vec<(String, Expr)>,
}

/// The preset that an SLO's SLI came from. It is no part of a fingerprint.
#[derive(Clone, Debug)]
pub struct Applied {
    pub server: Arc<Server>,
    index: usize,
    /// The matchers that it added to the SLO's scope.
    pub scope: Vec<Matcher>,
}

impl Applied {
    pub fn preset(&self) -> &Preset {
        &self.server.presets[self.index]
    }

    pub fn name(&self) -> String {
        self.server.name_of(self.preset())
    }
}

impl Preset {
    /// The server's default ones. There are none unless it is a classic histogram.
    pub fn buckets(&self) -> Buckets {
        let written = self.written.latency.get().and_then(|latency| latency.buckets.get());
        match (&self.sli, written) {
            (Sli::Latency(latency), Some(written)) => Buckets::written(written, latency.unit),
            _ => Buckets::default(),
        }
    }
}

impl Server {
    pub const ERRORS_PANEL: &str = "Errors against late successes";

    /// In triage order.
    pub fn panel_titles(&self) -> impl Iterator<Item = &str> {
        let own = self.panels.iter().map(|panel| panel.title.as_str());
        self.errors.iter().map(|_| Self::ERRORS_PANEL).chain(own)
    }

    /// As a spec writes it.
    pub fn name_of(&self, preset: &Preset) -> String {
        match preset.version {
            1 => format!("{}/{}", *self.name, preset.name),
            version => format!("{}/{}@{version}", *self.name, preset.name),
        }
    }

    /// The newest version of each SLI.
    pub fn current(&self) -> impl Iterator<Item = &Preset> {
        self.presets.iter().filter(|preset| self.newer_than(preset).is_none())
    }

    pub fn newer_than(&self, old: &Preset) -> Option<&Preset> {
        let is_newer = |preset: &&Preset| preset.name == old.name && preset.version > old.version;
        self.presets.iter().filter(is_newer).max_by_key(|preset| preset.version)
    }

    fn missing(&self, sli: &str) -> Problem {
        let names: Vec<String> = self.current().map(|preset| self.name_of(preset)).collect();
        let choices = one_of(names.iter().map(String::as_str));
        let why = self.lacks.iter().find(|(name, _)| name == sli).map(|(_, why)| why.as_str());
        let needs = USUAL_SLIS.iter().find(|(name, _)| *name == sli).map(|(_, needs)| *needs);
        if why.is_none() && needs.is_none() {
            let help = nearest(sli, self.current().map(|preset| preset.name.as_str())).map_or_else(
                || format!("use {choices}"),
                |name| format!("did you mean `{}/{name}`?", *self.name),
            );
            return Problem::new(format!("{} has no preset {}", self.title, quoted(sli)), help);
        }
        Problem::new(
            format!(
                "there is no `{}/{sli}`: {}",
                *self.name,
                why.map_or_else(
                    || format!("{} exports no such metric", self.title),
                    |why| why.trim_end_matches('.').to_owned()
                )
            ),
            format!(
                "keep the objective as a gap with `unmeasured: {{needs: {}}}`, or use {choices}",
                needs.unwrap_or("A metric for it")
            ),
        )
    }
}

/// The built-in servers and a team's own. The team's wins, so that a server that is built in
/// later changes nobody's SLOs.
#[derive(Default)]
pub struct Catalog {
    pub own: Vec<Arc<Server>>,
}

/// Each file is read when it is first needed.
fn built_in(index: usize) -> &'static Arc<Server> {
    static SERVERS: [OnceLock<Arc<Server>>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
    SERVERS[index].get_or_init(|| {
        let (name, text) = BUILT_IN[index];
        let mut report = Report::new(Source::new(format!("presets/{name}.yaml"), text));
        match read(&mut report).pop() {
            Some(server) => Arc::new(server),
            None => unreachable!("presets/{name}.yaml is tested"),
        }
    })
}

impl Catalog {
    fn own(&self, name: &str) -> Option<&Arc<Server>> {
        self.own.iter().find(|server| *server.name == name)
    }

    pub fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        let visible = (0..BUILT_IN.len()).filter(|index| self.own(BUILT_IN[*index].0).is_none());
        let visible: Vec<&Arc<Server>> = visible.map(built_in).collect();
        self.own.iter().chain(visible)
    }

    pub fn server(&self, name: &str) -> Result<&Arc<Server>, Problem> {
        let position = || BUILT_IN.iter().position(|(known, _)| *known == name);
        self.own(name).or_else(|| position().map(built_in)).ok_or_else(|| {
            let names = || self.servers().map(|server| server.name.as_str());
            let help = match nearest(name, names()) {
                Some(name) => format!("did you mean `{name}`?"),
                None => format!(
                    "use {}, or list your own preset file under `presets` in slocc.yaml",
                    one_of(names())
                ),
            };
            Problem::new(format!("there are no presets for {}", quoted(name)), help)
        })
    }

    /// Finds `server/sli` or `server/sli@version`. The first form is version 1 for good.
    pub fn find(&self, name: &str) -> Result<Applied, Problem> {
        let Some((server, sli)) = name.split_once('/') else {
            let server = self.server(name)?;
            let names: Vec<String> = server.current().map(|sli| server.name_of(sli)).collect();
            return Err(Problem::new(
                format!("`{name}` is a server, not one of its SLIs"),
                format!("use {}", one_of(names.iter().map(String::as_str))),
            ));
        };
        let server = self.server(server)?;
        let (sli, version) = sli.split_once('@').unwrap_or((sli, "1"));
        let is_wanted =
            |preset: &Preset| preset.name == sli && preset.version.to_string() == version;
        if let Some(index) = server.presets.iter().position(is_wanted) {
            return Ok(Applied { server: server.clone(), index, scope: Vec::new() });
        }
        Err(match server.current().find(|preset| preset.name == sli) {
            Some(newest) => Problem::new(
                format!("`{}/{sli}` has no version {}", *server.name, quoted(version)),
                format!("the newest that this slocc knows is `@{}`", newest.version),
            ),
            None => server.missing(sli),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn built_in_files_have_no_findings() {
        for (name, text) in BUILT_IN {
            let mut report = Report::new(Source::new(name, text));
            let servers = read(&mut report);
            let found: Vec<_> = report.finish().into_iter().map(|found| found.message).collect();
            assert!(found.is_empty(), "{name}: {found:?}");
            assert_eq!(*servers[0].name, name);
        }
    }
}
