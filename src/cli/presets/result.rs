//! Defines the JSON result of `slocc presets`, and fills it from the catalog.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::model::preset::{Preset, Server};
use crate::promql::join_matchers;

/// The ready-made SLIs of known servers.
#[derive(Serialize, JsonSchema)]
pub struct PresetsResult {
    /// The servers that the argument names, or all servers without an argument.
    pub servers: Vec<ServerEntry>,
}

/// One kind of server.
#[derive(Serialize, JsonSchema)]
pub struct ServerEntry {
    /// The name with which its presets start, such as `vllm`.
    name: String,
    /// Its name for people.
    title: String,
    /// What the server is, or null if its preset file does not say.
    description: Option<String>,
    /// Every version of each of its presets, or only the preset that was asked for.
    presets: Vec<PresetEntry>,
    /// The SLIs that its metrics cannot measure.
    lacks: Vec<LackingSli>,
    /// The titles of the panels that it adds to a dashboard.
    panels: Vec<String>,
}

/// One version of one preset.
#[derive(Serialize, JsonSchema)]
struct PresetEntry {
    /// The name as a spec writes it, such as `vllm/ttft`. After version 1 it ends in `@` and the version.
    name: String,
    /// The preset's version, counted from 1.
    version: u32,
    /// What counts as a good event.
    description: String,
    /// What this version corrects in the one before, or null if it corrects nothing.
    correction: Option<String>,
    /// The `sli` that the preset stands for, in a spec's canonical form.
    sli: Value,
    /// The label matchers that it adds to the SLO's scope, or null if it adds none.
    scope: Option<String>,
    /// The server's default bucket boundaries, as thresholds such as `500ms`. It is empty unless the
    /// SLI reads a classic histogram.
    buckets: Vec<String>,
    /// The failures that the SLI cannot see.
    blind_spots: Vec<String>,
}

/// An SLI for which a server has no preset.
#[derive(Serialize, JsonSchema)]
struct LackingSli {
    /// The name that the preset would have.
    name: String,
    /// Why there is none.
    reason: String,
}

impl ServerEntry {
    pub fn of<'a>(server: &Server, presets: impl IntoIterator<Item = &'a Preset>) -> Self {
        let entry = |preset: &Preset| PresetEntry {
            name: server.name_of(preset),
            version: preset.version,
            description: preset.description.clone(),
            correction: preset.correction.clone(),
            sli: preset.sli.canonical(),
            scope: (!preset.scope.is_empty()).then(|| join_matchers(&preset.scope)),
            buckets: preset.buckets.all().iter().map(ToString::to_string).collect(),
            blind_spots: preset.blind_spots.clone(),
        };
        let lacking = |(sli, why): &(String, String)| LackingSli {
            name: format!("{}/{sli}", *server.name),
            reason: why.clone(),
        };
        Self {
            name: server.name.to_string(),
            title: server.title.clone(),
            description: server.description.clone(),
            presets: presets.into_iter().map(entry).collect(),
            lacks: server.lacks.iter().map(lacking).collect(),
            panels: server.panel_titles().map(String::from).collect(),
        }
    }
}
