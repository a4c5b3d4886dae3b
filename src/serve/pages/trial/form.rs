//! Reads the form of a trial into typed settings.

use serde_json::{Value, json};

use crate::diagnostic::Problem;
use crate::model::Slo;
use crate::project::amend::Setting;
use crate::serve::query::Query;
use crate::serve::trouble::Trouble;

const TARGETS: [&str; 6] = ["95%", "99%", "99.5%", "99.9%", "99.95%", "99.99%"];
const WINDOWS: [&str; 7] =
    ["7d", "28d", "30d", "90d", "calendar week", "calendar month", "calendar quarter"];

pub struct Field {
    today: Setting,
    /// As the visitor wrote it.
    text: String,
    tried: Result<Setting, Problem>,
}

pub struct Form(Vec<Field>);

impl Form {
    pub const PARAMETERS: [&str; 3] = ["target", "threshold", "window"];

    pub fn read(query: &Query, slo: &Slo) -> Self {
        let field = |today: Setting| match query.get(today.key()) {
            Some(text) => Field { today, text: text.into(), tried: today.parse(text) },
            None => Field { today, text: today.to_string(), tried: Ok(today) },
        };
        Self(Setting::all_of(slo).into_iter().map(field).collect())
    }

    /// What differs from today. `None` if a field cannot be read.
    pub fn changed(&self) -> Option<Vec<Setting>> {
        let changed = self.0.iter().filter(|field| field.tried != Ok(field.today));
        changed.map(|field| field.tried.clone().ok()).collect()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.iter().any(|field| field.today.key() == key)
    }

    pub fn fields(&self, slo: &Slo) -> Value {
        let buckets = slo.preset.iter().flat_map(|applied| applied.preset().buckets.all());
        let buckets = Vec::from_iter(buckets.map(|it| Setting::Threshold(*it).to_string()));
        let field = |field: &Field| {
            json!({
                "name": field.today.key(),
                "value": field.text,
                "today": field.today.to_string(),
                "is_changed": field.tried != Ok(field.today),
                "problem": field.tried.clone().err().map(Trouble::from),
                "choices": match field.today {
                    Setting::Target(_) => json!(TARGETS),
                    Setting::Threshold(_) => json!(buckets),
                    Setting::Window(_) => json!(WINDOWS),
                },
            })
        };
        self.0.iter().map(field).collect()
    }
}
