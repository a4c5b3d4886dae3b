//! Where the outputs run: the engine, its limits, and the objects that wrap rules and dashboards.

mod intervals;
pub mod kubernetes;
mod settings;

pub use intervals::{CODES, Intervals, SLOW_INTERVAL};
pub use settings::DeploySetting;

use crate::model::Labels;
use crate::model::budget::USUAL_DELAY;
use crate::promql::Matcher;
use crate::units::Duration;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// A rule file for Prometheus 2.42 or 3
    #[default]
    Prometheus,
    /// PrometheusRule objects
    #[value(aliases = ["prometheus-rule", "prometheusrule"])]
    PrometheusOperator,
    /// A rule file for mimirtool, packed into few groups
    Mimir,
    /// A rule file for Thanos Ruler
    Thanos,
    /// PrometheusRule objects for a ThanosRuler
    ThanosOperator,
    /// A rule file for vmalert
    #[value(name = "victoriametrics", aliases = ["vmalert", "victoria-metrics"])]
    VictoriaMetrics,
    /// VMRule objects
    #[value(name = "vmrule", aliases = ["vm-rule", "victoriametrics-operator"])]
    VmRule,
}

impl Target {
    pub fn is_thanos(self) -> bool {
        matches!(self, Self::Thanos | Self::ThanosOperator)
    }

    pub fn is_victoria_metrics(self) -> bool {
        matches!(self, Self::VictoriaMetrics | Self::VmRule)
    }

    /// Whether a rule sees what the rule before it recorded in the same evaluation.
    pub fn chains_rules(self) -> bool {
        !self.is_thanos() && !self.is_victoria_metrics()
    }

    /// Whether `a or ignoring (label) b` keeps the label on the series of `b`. VictoriaMetrics gives
    /// their values to the series of `a` that they match, even to those that have no value.
    pub fn keeps_labels_through_or(self) -> bool {
        !self.is_victoria_metrics()
    }

    /// The Kubernetes object that holds the rules, if any.
    pub fn rule_object(self) -> Option<kubernetes::Kind> {
        match self {
            Self::PrometheusOperator | Self::ThanosOperator => Some(kubernetes::PROMETHEUS_RULE),
            Self::VmRule => Some(kubernetes::VM_RULE),
            Self::Prometheus | Self::Mimir | Self::Thanos | Self::VictoriaMetrics => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum DashboardFormat {
    /// The dashboard's JSON alone
    #[default]
    Json,
    /// The JSON, and a file that has Grafana load it from disk
    Provisioning,
    /// A ConfigMap for the Helm chart's sidecar
    #[value(name = "configmap", aliases = ["config-map", "sidecar"])]
    ConfigMap,
    /// A GrafanaDashboard object
    #[value(aliases = ["grafana-dashboard", "grafanadashboard"])]
    GrafanaOperator,
}

impl DashboardFormat {
    pub fn is_object(self) -> bool {
        matches!(self, Self::ConfigMap | Self::GrafanaOperator)
    }
}

/// What the rules must know about where they run. It is no part of a fingerprint.
#[derive(Clone, Debug, Default)]
pub struct RulerSettings {
    /// Put on every recorded series and alert, to tell environments apart in one store.
    pub series_labels: Labels,
    /// Added to every selector of raw metrics.
    pub selector: Vec<Matcher>,
    pub deployment: Deployment,
}

#[derive(Clone, Debug)]
pub struct Deployment {
    pub target: Target,
    /// False for commands that only measure, which the target's limits do not concern.
    pub is_checked: bool,
    /// The rules are the copy that promtool tests, which stores results at once on any target.
    pub is_under_promtool: bool,
    pub namespace: Option<String>,
    /// For every Kubernetes object.
    pub labels: Labels,
    /// Mimir's limits. `None` is no limit.
    pub rules_per_group: Option<usize>,
    pub groups_per_tenant: Option<usize>,
    /// What the rulers add to alerts to tell one cluster's from another's.
    pub external_labels: Vec<String>,
    pub intervals: intervals::Schedule,
    /// How long a raw sample may take to be stored.
    pub delay: Duration,
    pub dashboards: Dashboards,
}

#[derive(Clone, Debug, Default)]
pub struct Dashboards {
    pub format: DashboardFormat,
    pub folder: Option<String>,
    /// Where Grafana finds the JSON files.
    pub path: Option<String>,
    /// The labels by which the sidecar finds a ConfigMap, or the operator a Grafana.
    pub selector: Option<Labels>,
}

impl Default for Deployment {
    fn default() -> Self {
        Self {
            target: Target::default(),
            is_checked: false,
            is_under_promtool: false,
            namespace: None,
            labels: Labels::new(),
            rules_per_group: Some(20),
            groups_per_tenant: Some(70),
            external_labels: Vec::new(),
            intervals: intervals::Schedule::default(),
            delay: USUAL_DELAY,
            dashboards: Dashboards::default(),
        }
    }
}

impl Deployment {
    /// Whether promtool can test the deployed file itself, by the groups' usual names.
    pub fn is_tested_in_place(&self) -> bool {
        self.target == Target::Prometheus
    }

    /// The rule file that the generated tests load, from their own folder.
    pub fn tested_rules(&self, service: &str) -> String {
        if self.is_tested_in_place() {
            format!("../rules/{service}.yaml")
        } else {
            format!("{service}.rules")
        }
    }
}
