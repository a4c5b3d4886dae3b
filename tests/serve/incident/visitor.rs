//! Opens the History tab, and reads its figures and plots.

use serde_json::Value;

use crate::browser::Browser;
use crate::site::Site;
use crate::traffic::Traffic;

pub struct Visitor<'a> {
    pub browser: &'a Browser,
    pub site: &'a Site,
    pub traffic: &'a Traffic,
}

impl Visitor<'_> {
    /// The range is in minutes ago.
    pub fn open(&self, slo: &str, group: &str, [from, to]: [i64; 2]) -> &Self {
        let group = String::from_iter(form_urlencoded::byte_serialize(group.as_bytes()));
        let [from, to] = [from, to].map(|ago| self.traffic.time(ago));
        self.browser
            .open(&self.site.url(&format!("/slos/api/{slo}?group={group}&from={from}&to={to}")));
        self.wait()
    }

    pub fn wait(&self) -> &Self {
        self.browser.wait_until("document.querySelector('#content > *') && !document.querySelector('.canvas:not([data-drawn])')");
        self
    }

    /// Events, bad events, budget spent, pages and tickets.
    pub fn figures(&self) -> Vec<String> {
        self.browser.texts(".in-range dt + dd")
    }

    /// What the server gave a plot.
    pub fn given(&self, id: &str) -> Value {
        self.browser
            .run(&format!("return JSON.parse(document.getElementById('{id}').dataset.plot)"))
    }

    /// What plotly.js has drawn for a plot's first line, so many minutes ago.
    #[track_caller]
    pub fn drawn(&self, id: &str, ago: i64) -> Option<f64> {
        let point = self.browser.run(&format!(
            "const line = document.querySelector('#{id} .canvas').data.find(it => it.line?.dash === 'solid');
            const index = line.x.indexOf({}); return [index, line.y[index]]",
            self.traffic.time(ago)
        ));
        assert_ne!(point[0], -1, "{id} has no point then");
        point[1].as_f64()
    }

    /// Its start and end in minutes ago, and its reason.
    pub fn span(&self, span: &Value) -> (i64, i64, String) {
        let ago = |time: &Value| (self.traffic.now - time.as_f64().unwrap() as i64) / 60;
        (ago(&span[0]), ago(&span[1]), span[3].as_str().unwrap().to_owned())
    }
}
