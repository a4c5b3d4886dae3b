//! Scrapes, other tools' files, logs, sweeps and bundles.

use super::*;
use crate::support::spec;

/// Runs slocc beside a spec, with `content` in the file `data`.
fn with_data(content: impl AsRef<[u8]>, arguments: &str) -> Run {
    let sli = "sli: {latency: {histogram: x_seconds, threshold: 1s, field: ttft}}";
    let sandbox =
        Sandbox::with_spec(spec(&format!("slos: [{{name: a, target: 90%, by: model, {sli}}}]")));
    sandbox.write("data", content);
    sandbox.slocc(&arguments.split(' ').collect::<Vec<_>>())
}

const REPORT: &str = "report --requests data";

#[test]
fn scrapes() {
    let [lines] = figures("A scrape");
    let samples = "x_seconds_bucket{model=\"m\",le=\"1\"} 1\nx_seconds_count{model=\"m\"} 1\n";
    ends_at(lines, &format!("more than {lines} lines"), |count| {
        with_data(samples.to_owned() + &"\n".repeat(count - 2), "validate --metrics data")
    });
}

#[test]
fn imports() {
    let [slos, bytes, keys] = figures("An import");
    let import = |top: String, slos: String| {
        with_data(
            format!("version: prometheus/v1\nservice: a\n{top}\nslos: [{slos}]"),
            "import data",
        )
    };
    let slo = "{name: s#, objective: 99, sli: {raw: {error_ratio_query: 'avg_over_time(x[{{.window}}])'}}}";
    refused(import(String::new(), "1,".repeat(slos + 1)), &format!("more than {slos} SLOs"));
    let shared = format!("labels: {{a: {}}}", "a".repeat(1 << 20));
    refused(import(shared, list(bytes >> 20, slo, ", ")), &format!("{} MiB", bytes >> 20));
    ends_at(keys, &format!("more than {keys} keys"), |count| {
        import(list(count - 3, "key#: 1", "\n"), list(1, slo, ""))
    });
}

#[test]
fn request_logs() {
    let [row, columns, label] = figures("A request log");
    let endless = format!("ttft,model,note\n0.1,m,{}\n", "a".repeat(row + (1 << 20)));
    refused(with_data(endless, REPORT), &format!("longer than {} MiB", row >> 20));
    ends_at(columns, &format!("more than {columns} columns"), |count| {
        let (names, cells) = (list(count - 2, "c#", ","), list(count - 2, "1", ","));
        with_data(format!("ttft,model,{names}\n0.1,m,{cells}\n"), REPORT)
    });
    ends_at(label, &format!("over {} KiB", label >> 10), |count| {
        with_data(format!("ttft,model\n0.1,{}\n", "a".repeat(count)), REPORT)
    });
}

#[test]
fn reports() {
    let [groups, slices, bytes] = figures("A report");
    let log = |count, row| format!("ttft,model,id\n{}\n", list(count, row, "\n"));
    ends_at(groups, &format!("more than {groups} groups"), |count| {
        with_data(log(count, "0.1,m#,1"), REPORT)
    });
    ends_at(slices, &format!("more than {slices} slices"), |count| {
        with_data(log(count, "0.1,m,i#"), &format!("{REPORT} --by id"))
    });
    let sandbox = Sandbox::default();
    hollow(&sandbox, "a.json", bytes + 1);
    refused(sandbox.slocc(&["compare", "a.json", "a.json"]), &format!("over {} MiB", bytes >> 20));
}

/// A debug build takes minutes to read as far as the limit on size, so benches/limits tries that.
#[test]
fn benchmark_results() {
    let [_, requests] = figures("A benchmark result");
    let result = format!(r#"{{"duration": 1, "completed": 1, "num_prompts": {}}}"#, requests + 1);
    refused(with_data(result, REPORT), &format!("claims {} requests", requests + 1));
}

#[test]
fn sweeps() {
    let [rows] = figures("A sweep");
    let table = format!("rate,ttft_p90_ms\n{}", "1,100\n".repeat(rows + 1));
    refused(with_data(table, "plan --sweep data --demand 1"), &format!("more than {rows} rows"));
}

#[test]
fn bundles() {
    let [bytes, files] = figures("An audit bundle");
    let message = format!("at most {} GiB in {files} files", bytes >> 30);
    let header = |size: usize| {
        let mut header = tar::Header::new_ustar();
        header.set_path("a").unwrap();
        header.set_size(size as u64);
        header.set_cksum();
        header.as_bytes().to_vec()
    };
    // The manifest and its signature come on top.
    for archive in [header(2 * bytes), header(0).repeat(files + 3)] {
        let sandbox = Sandbox::default();
        sandbox.write("a.tar", archive);
        sandbox.write("key.pub", include_str!("../audit/v1.pub"));
        refused(sandbox.slocc(&["audit", "verify", "a.tar", "--signer", "key.pub"]), &message);
    }
}
