//! Declares the codes of the findings about specs and files, each with its explanation. A released
//! code keeps its name.

#[derive(Debug, PartialEq, Eq)]
pub struct Code {
    pub name: &'static str,
    /// What would go wrong in production, in one sentence.
    pub harm: &'static str,
    /// Markdown for `slocc explain` and the docs: what is found, an example and the fix.
    pub page: &'static str,
}

/// Declares a static [`Code`] for each `CONSTANT "name" "harm" "page";`, and `CODES`, which lists them.
macro_rules! codes {
    ($($constant:ident $name:literal $harm:literal $page:literal;)*) => {
        $(pub static $constant: $crate::diagnostic::Code =
            $crate::diagnostic::Code { name: $name, harm: $harm, page: $page };)*
        pub static CODES: &[&$crate::diagnostic::Code] = &[$(&$constant),*];
    };
}
pub(crate) use codes;

codes! {
    UNREADABLE "unreadable" "What cannot be read cannot be checked, so any result would be incomplete."
"A file, a folder or the git repository could not be read. The message gives the system's reason.

```sh
slocc validate missing.slo.yaml
```

Check the path and its permissions. Paths in slocc.yaml are relative to that file. The exit code is 2.";
    UNWRITABLE "unwritable" "The files on disk would not match the spec."
"A file could not be written. slocc prepares every file before it replaces any, so a full disk or a read-only folder leaves the old ones in place.

```sh
slocc build --out /read-only/generated
```

Check the permissions and the free space. `build` also writes each lock beside its spec; where specs are mounted read-only, commit the locks first.";
    USAGE "usage" "The command cannot tell what is being asked of it."
"The arguments contradict each other, or do not say enough.

```sh
slocc fingerprint two-services/ --canonical
```

The help line names the flag to add or remove, and `slocc COMMAND --help` lists them all.";
    NO_SPEC "no-spec" "A check that finds nothing to check would pass for ever."
"A folder has no `*.slo.yaml` or `*.slo.yml` file, a file holds no spec, or no spec defines the service that was asked for. Hidden folders and `node_modules` are not searched.

```sh
slocc validate docs/
```

Name the spec's file, which may then have any name, or write one with `slocc init`.";
    FOREIGN_FILE "foreign-file" "Writing there would destroy a file that this spec did not produce."
"A file that slocc did not write is where one of its own should go. slocc knows its files by the header in their first lines, so this is also seen when that header was removed.

```sh
echo 'groups: []' > generated/rules/api.yaml && slocc build
```

Move the file away, or choose another `--out`.";
    ENCODING "encoding" "A guessed character could change a matcher, which would then select nothing."
"The file is neither UTF-8 nor UTF-16. Usually it was saved as Windows-1252 with a character such as this `µ`, or it is not text at all.

```yaml
threshold: 500µs
```

Save it as UTF-8. A byte order mark and Windows line ends are fine.";
    YAML_SYNTAX "yaml-syntax" "The rest of the file cannot be read."
"The file is not valid YAML. The usual causes are tabs, uneven indentation, merge-conflict markers, and a value that holds `: ` or starts with `{`, `[`, `*`, `&`, `!`, `%` or `@`.

```yaml
slos:
  - name: success
    description: Note: this needs quotes
```

Put the value in single quotes, which leave PromQL's double quotes alone.";
    LIMIT "limit" "Input of this size would exhaust the compiler or the server."
r#"Input is past a stated limit, such as the size of a file, the depth of YAML, or the number of exclusions in an SLO. The message gives the limit.

```yaml
exclusions:
  - {match: route="/a", reason: Internal.}
  - {match: route="/b", reason: Internal.}
  # and hundreds more
```

Split the file, or say the same in less: one `route=~"/a|/b"` does for many exclusions."#;
    UNKNOWN_KEY "unknown-key" "A key that is ignored leaves its default in force without anyone noticing."
r#"A key is misspelt, or is indented so that it belongs to the wrong mapping.

```yaml
slos:
  - name: success
    target: 99%
    windw: 28d
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Use the key that is suggested. Keys that start with `x-` are ignored, and can hold anchors or other tools' notes."#;
    DUPLICATE_KEY "duplicate-key" "A reviewer would read one value while the rules used the other."
r#"One mapping has a key twice. Often the `- ` that starts the next list item is missing.

```yaml
slos:
  - name: success
    target: 99%
    target: 99.9%
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Remove one of the two, or start the new item with `- `."#;
    MISSING_KEY "missing-key" "There is no safe default for it."
r#"A key that has no default is not given.

```yaml
slos:
  - name: success
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Add it; here, `target: 99%`. `slocc schema` describes every key."#;
    CONFLICTING_KEYS "conflicting-keys" "One of them would have to be ignored."
r#"Two keys are given of which only one can apply.

```yaml
slos:
  - name: success
    target: 99%
    sli: {events: {metric: requests_total, good: code="200", bad: code="500"}}
```

Keep one. With `good`, everything else is bad; with `bad`, everything else is good."#;
    INVALID_VALUE "invalid-value" "A guess at what was meant could give wrong numbers."
r#"A value has the wrong form or is out of range. The help line says what is accepted.

```yaml
slos:
  - name: success
    target: 99%
    window: 1M
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Write the value in a way that has one meaning; here, `30d`."#;
    INVALID_TARGET "invalid-target" "Every budget and alert threshold is derived from the target."
r#"A target is not strictly between 0% and 100%, or is ambiguous. `99.5%`, `99.5` and `0.995` are one value, but a bare `1` may be 1% or 100%.

```yaml
slos:
  - name: success
    target: 100%
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Write it with a percent sign, and leave some budget: at 100% one failure breaks the SLO and no burn rate exists."#;
    INVALID_PROMQL "invalid-promql" "Prometheus would refuse the whole rule file, or the rule would never return data."
r#"A matcher, a selector or a query is not valid PromQL, or is of the wrong type for its place.

```yaml
slos:
  - name: success
    target: 99%
    sli: {events: {metric: requests_total, good: status=ok}}
```

Here the value needs quotes: `status="ok"`. Regexes are RE2, and match the whole value."#;
    MISSING_WINDOW "missing-window" "The query would cover the same time whatever period it is asked about."
"A hand-written query does not use `{{window}}`, through which slocc sets the period that it covers.

```yaml
slos:
  - name: success
    target: 99%
    sli:
      ratio:
        bad: sum(rate(errors_total[5m]))
        total: sum(rate(requests_total[{{window}}]))
```

Write `[{{window}}]` as the range.";
    UNUSED_SCOPE "unused-scope" "Events that the spec leaves out would be counted all the same."
r#"The SLO has a scope, a join or an exclusion by matcher that cannot be applied to its hand-written query.

```yaml
slos:
  - name: success
    target: 99%
    scope: env="prod"
    sli:
      ratio:
        bad: sum(rate(errors_total[{{window}}]))
        total: sum(rate(requests_total[{{window}}]))
```

Say where the scope goes, as in `errors_total{ {{scope}} }`. Write joins and exclusions into the query itself, and opt out of inherited ones with `inherit`."#;
    DROPPED_LABEL "dropped-label" "Groups would merge or go missing, and one failing group would hide among the others."
"A label that the SLO is grouped or joined by is lost in a query, or is missing from an `also_bad` counter.

```yaml
slos:
  - name: success
    target: 99%
    by: [model]
    sli:
      ratio:
        bad: sum(rate(errors_total[{{window}}]))
        total: sum by (model) (rate(requests_total[{{window}}]))
```

Keep the label in every aggregation, as in `sum by (model) (…)`, or remove it from `by`.";
    RESERVED_LABEL "reserved-label" "Overwriting it would merge different series and make the rule fail."
r#"A label or an annotation has a name that Prometheus or slocc sets, or one that the SLO is grouped by. All names that start with `slo_` or `__` are reserved.

```yaml
slos:
  - name: success
    target: 99%
    labels: {slo_name: other}
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Choose another name. To change an alert's `severity`, set it under `alerts.page.labels` or `alerts.ticket.labels`."#;
    DUPLICATE_SERVICE "duplicate-service" "One definition's files and series would overwrite the other's."
"Two specs define one service. Names that differ only in letter case count as one.

```sh
cp api.slo.yaml copy.slo.yaml && slocc validate
```

Rename one, or move its SLOs into the other. For staging and production, write one spec with `environments`, and choose one with `--env`.";
    DUPLICATE_SLO "duplicate-slo" "Both would record the same series, and each would corrupt the other's budget."
r#"A service has two SLOs of one name.

```yaml
slos:
  - name: success
    target: 99%
    sli: {events: {metric: requests_total, good: status="ok"}}
  - name: success
    target: 99%
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Rename one, or remove it."#;
    UNKNOWN_SLO "unknown-slo" "What was meant for that SLO would have no effect."
"A spec changes or drops an SLO that no base defines. Or `all_of` names an SLO that the service does not have, or one that does not judge single requests.

```yaml
slos:
  - name: success
    target: 99%
    sli: {all_of: [accepted, first-token]}
```

Check the name. In `all_of`, list `events`, `latency` or `quality` SLOs of the same spec.";
    NOT_A_BUCKET "not-a-bucket" "A classic histogram can only tell the share under one of its boundaries, so the SLO would have no data."
"The threshold is not one of the histogram's bucket boundaries.

```yaml
slos:
  - name: success
    target: 99%
    sli:
      latency: {histogram: request_seconds, threshold: 300ms, buckets: [0.1, 0.25, 0.5, 1]}
```

Use one of the nearest boundaries, or add that bucket to the histogram and to `buckets`.";
    DOUBLE_COUNT "double-count" "One failure would be counted twice."
r#"`also_bad` is for failures that never reach the SLI's metric. It names that metric, or two of its selectors overlap.

```yaml
slos:
  - name: success
    target: 99%
    sli:
      events:
        metric: requests_total
        good: status="ok"
        also_bad: ['requests_total{status="shed"}']
```

Describe the main metric's events with `good` or `bad` alone, and keep the wider of two selectors."#;
    BUDGET_MISMATCH "budget-mismatch" "People would plan with one budget while the alerts used another."
r#"`budget.allowed` is not 100% minus the target. The key only states the budget for readers; the target decides it.

```yaml
slos:
  - name: success
    target: 99%
    budget: {allowed: 0.5%}
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Correct whichever of the two is wrong, or remove `allowed`."#;
    WEIGHTS "weights" "The score would not lie between 0 and 1, so its pass mark would mean something else."
"The weights of the score's terms do not add up to 1.

```yaml
score:
  terms:
    accuracy: {weight: 0.5}
    consistency: {weight: 0.3}
```

Change them by the amount in the help line.";
    ALERT_NEVER_FIRES "alert-never-fires" "An outage would go unnoticed, though the spec seems to alert on it."
r#"An alert has settings but no tier of its severity, or a floor asks for more time slices than a tier's long window holds.

```yaml
slos:
  - name: up
    target: 99%
    alerts: {page: {min_bad_events: 20}}
    sli: {timeslice: {slice: 5m, good: 'min_over_time(up[{{window}}]) == 1'}}
```

An hour has twelve such slices. Lower the floor, or add the missing tier."#;
    TEMPLATE_AS_TEXT "template-as-text" "The notification will show the braces as they are written."
r#"An alert's label or annotation holds a Go template action that slocc does not pass on. It is escaped, since a faulty template would make Prometheus refuse the whole rule file.

```yaml
slos:
  - name: success
    target: 99%
    alerts: {annotations: {note: '{{ frobnicate }}'}}
    sli: {events: {metric: requests_total, good: status="ok"}}
```

Use one of the actions that the help line lists, such as `{{ $labels.model }}`."#;
}
