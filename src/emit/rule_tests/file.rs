//! Defines a promtool test file and writes its YAML. The tests are a quarter of what a build
//! writes and have one fixed shape, so they are written directly, several times faster than by serde.

use std::fmt::Write;

use crate::emit::yaml::push_line;

const USUAL_TEST_BYTES: usize = 4 << 10;

pub struct TestFile<'a> {
    pub rule_file: String,
    /// The rule groups, in the order in which promtool must evaluate them.
    pub groups: Vec<&'a str>,
    pub tests: Vec<Test>,
}

pub struct Test {
    pub name: String,
    pub inputs: Vec<Series>,
    pub checks: Vec<Check>,
}

pub struct Series {
    pub selector: String,
    /// In promtool's notation, one for each minute.
    pub values: String,
}

pub struct Check {
    pub query: String,
    pub minute: u64,
    pub expected: Vec<Sample>,
}

pub struct Sample {
    pub labels: String,
    pub value: f64,
}

impl TestFile<'_> {
    pub fn push_yaml(&self, out: &mut String) {
        out.reserve(self.tests.len() * USUAL_TEST_BYTES);
        push_pair(out, "rule_files:\n  - ", &self.rule_file);
        out.push_str("evaluation_interval: 1m\n");
        push_list(out, "group_eval_order:", &self.groups, |out, name| push_pair(out, "  - ", name));
        push_list(out, "tests:", &self.tests, push_test);
    }
}

fn push_test(out: &mut String, test: &Test) {
    push_pair(out, "  - name: ", &test.name);
    out.push_str("    interval: 1m\n");
    push_list(out, "    input_series:", &test.inputs, |out, series| {
        push_pair(out, "      - series: ", &series.selector);
        push_pair(out, "        values: ", &series.values);
    });
    push_list(out, "    promql_expr_test:", &test.checks, push_check);
}

fn push_check(out: &mut String, check: &Check) {
    push_pair(out, "      - expr: ", &check.query);
    // Writing to a `String` cannot fail.
    let _ = writeln!(out, "        eval_time: {}m", check.minute);
    push_list(out, "        exp_samples:", &check.expected, |out, sample| {
        push_pair(out, "          - labels: ", &sample.labels);
        let _ = writeln!(out, "            value: {:?}", sample.value);
    });
}

fn push_pair(out: &mut String, key: &str, value: &str) {
    out.push_str(key);
    push_line(out, value);
}

fn push_list<T>(out: &mut String, key: &str, items: &[T], push_item: impl Fn(&mut String, &T)) {
    out.extend([key, if items.is_empty() { " []\n" } else { "\n" }]);
    items.iter().for_each(|item| push_item(out, item));
}
