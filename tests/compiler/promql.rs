//! promtool is the judge of what is valid PromQL, and of whether our printing kept the meaning.

use serde_json::json;

use crate::support::{Engine, RuleTest, Sandbox, spec};

fn with_panel(query: &str) -> String {
    spec(&format!(
        "diagnostics: [{{title: t, query: {}}}]\nslos: [{{name: a, target: 99%, sli: {{unmeasured: {{needs: x}}}}}}]",
        json!(query)
    ))
}

fn assert_same_verdict(queries: impl IntoIterator<Item = String>) {
    let mut disagreements = Vec::new();
    for query in queries {
        let sandbox = Sandbox::with_spec(with_panel(&query));
        sandbox.write(
            "rules.yaml",
            json!({"groups": [{"name": "g", "rules": [{"record": "r", "expr": query}]}]})
                .to_string(),
        );
        let is_valid = Engine::BOTH
            .iter()
            .all(|engine| engine.promtool(&sandbox, &["check", "rules", "rules.yaml"]).code == 0);
        let run = sandbox.slocc(&["validate"]);
        if run.code != i32::from(!is_valid) || run.stderr.contains("panicked") {
            disagreements.push(format!("{query} is valid: {is_valid}\n{}", run.stderr));
        }
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn regexes_are_judged_as_prometheus_judges_them() {
    let patterns = r"[\w-.]+ a** a*? a+?? /api/{id} a{2,3} a{,3} a{3,2} a{1001} (a{100}){100} [[] [a&&b] [a--b] []a] [^]a] [a-] [z-a] [[:alpha:]] [[:word]] [[:nope:]]
        \Qa.b\E \d\S\pL \p{Greek} \p{Letter} \< \_ \e \1 \0 \x41 \x{1F600} \u0041 (?i)a (?x)a (?P<n>a) (?<n>a) (?=a) (?:a|) (a a) *a a|* \b\A\z \Z 5.. é";
    assert_same_verdict(patterns.split_whitespace().map(|pattern| format!("x{{a=~`{pattern}`}}")));
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn queries_are_judged_as_prometheus_judges_them() {
    let queries = r#"
        x{a='it\'s'} + y{b=`\d`} # why
        x{a="\q"}
        x{a="1" or a="2"}
        {a!=""}
        {a=""}
        {__name__=~"x|y"}
        x{,}
        x{a="1",}
        rate(x[1e30])
        rate(x[1.5h])
        rate(x[300])
        rate(x[5m] offset -1h)
        rate(x[1m1h])
        rate(x[0s])
        rate(x)
        x @ 1e30
        x @ start() offset 5m
        x > 5m
        x > 1_000
        x > 0x1F * 1e-3 + Inf
        max_over_time(rate(x[5m])[1h:])
        SUM BY (a) (x) AND ON (a) y
        sum(x) without (a)
        limitk(1, x)
        histogram_avg(x)
        holt_winters(x[5m], 0.5, 0.5)
        x / on (a) group_left (b) y
        x and on (a) group_left y
        x + fill(0) y
        -x ^ 2
        vector(1 > 2)
        x +"#;
    assert_same_verdict(queries.trim().lines().map(|query| query.trim().to_owned()));
}

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn printing_keeps_the_meaning() {
    for query in [
        "x - (y - x) * 2 / (y / 2)",
        "x + -y ^ 2 + (-y) ^ 2 + 100",
        "x + -2 ^ 2 + (-2) ^ 2 * 3",
        "x ^ 2 ^ 3 + (x ^ 2) ^ 3",
        "(x > bool 1) + (y < 5 > bool 9)",
        "(x or y) unless (z and y)",
        "z and y or x unless z",
        "max_over_time((x + y)[3m:1m] offset 1m) % 4",
        "x * on () group_left () (y + 1)",
        r#"label_replace(x, "a", "$1\"\\", "b", "(.*)") + on () topk(1, y)"#,
    ] {
        let total = format!("sum({query}) + 0 * sum(rate(x[{{{{window}}}}]))");
        RuleTest::new(&spec(&format!(
            "slos: [{{name: a, target: 99%, sli: {{ratio: {{bad: {}, total: {}}}}}}}]",
            json!("sum(rate(x[{{window}}]))"),
            json!(total)
        )))
        .series("x", "2x10")
        .series("y", "3x10")
        .near(&format!("sum(slo:events:rate5m) - sum({query})"), 10, 0.0, 0.0)
        .passes();
    }
}

#[test]
fn oversized_queries_are_refused() {
    for query in [
        "(".repeat(30_000) + "x" + &")".repeat(30_000),
        "x+".repeat(30_000) + "x",
        "-".repeat(60_000) + "x",
        "x or ".repeat(10_000) + "x",
    ] {
        Sandbox::with_spec(with_panel(&query)).slocc(&["validate"]).exits(1).says("invalid-promql");
    }
}
