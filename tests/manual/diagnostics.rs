//! The examples of docs/diagnostics.md: a code's first block causes it, and any later one cures it.

use serde_json::json;

use crate::fragment::{Host, is_settings};
use crate::page::{Block, pages};
use crate::scene::{Scene, exits_as_told, steps};
use crate::servers::Servers;
use crate::{Outcome, assert_all};

/// The codes whose first block is already the cure.
const SHOW_THE_CURE: [&str; 7] = [
    "invalid-scrape",
    "invalid-sweep",
    "missing-runbook",
    "short-retention",
    "slow-scrape",
    "ssh-key",
    "target-limit",
];

/// The codes whose block no input can reproduce here, with the reason.
const NOT_REPRODUCED: [(&str, &str); 1] = [(
    "server-warning",
    "it quotes a server's words; tests/history checks that they are passed on",
)];

#[test]
#[cfg_attr(not(feature = "full-suite"), ignore)]
fn each_example_causes_its_code_and_each_cure_ends_it() {
    let servers = Servers::start();
    let page = pages().into_iter().find(|page| page.name() == "diagnostics").unwrap();
    let mut sections: Vec<&[Block]> = page.blocks.chunk_by(|a, b| a.heading == b.heading).collect();
    sections.retain(|blocks| NOT_REPRODUCED.iter().all(|(code, _)| blocks[0].heading != *code));
    assert_all(&sections, |blocks| follow(blocks, &servers));
}

fn follow(blocks: &[Block], servers: &Servers) -> Outcome {
    let code = blocks[0].heading.as_str();
    let scene = Scene::new(&format!("before_{code}"), servers)?;
    let mut host = Host::default();
    for (index, block) in blocks.iter().enumerate() {
        let is_cure = index > 0 || SHOW_THE_CURE.contains(&code);
        let printed = run(block, is_cure, &scene, &mut host).map_err(|text| block.blame(text))?;
        let is_reported = printed.contains(&format!("[{code}]"));
        let is_right =
            if is_cure { !is_reported && !printed.contains("error[") } else { is_reported };
        let duty = if is_cure { "cure" } else { "cause" };
        ensure!(is_right, "{}: this does not {duty} {code}:\n{printed}", block.place);
    }
    Ok(())
}

/// What the block's commands print, and then `after_CODE` of setup.bash or else `slocc validate`.
fn run(block: &Block, is_cure: bool, scene: &Scene, host: &mut Host) -> Outcome<String> {
    let text = block.text.as_str();
    scene.root.write("example", text);
    let after = || scene.call(&format!("after_{}", block.heading));
    let mut printed = String::new();
    let is_applied = match block.language.as_str() {
        language @ ("sh" | "console") => {
            let judge = |step: &_, run: &_| if is_cure { exits_as_told(step, run) } else { Ok(()) };
            printed = scene.run(&steps(language, text)?, judge)?;
            true
        }
        "promql" => {
            let panel = json!({"diagnostics": [{"title": "Example", "query": text}]});
            apply_yaml(&panel.to_string(), scene, host)
        }
        "yaml" => apply_yaml(text, scene, host),
        "diff" => apply_diff(text, scene),
        _ => false,
    };
    let run = after().or_else(|| is_applied.then(|| scene.bash("slocc validate")));
    let run =
        run.ok_or("no test knows this block; give setup.bash an `after_CODE` that reads it")?;
    ensure!(run.code == 0 || !is_cure, "exit code {}:\n{}", run.code, run.stdout);
    Ok(printed + &run.stdout)
}

fn apply_yaml(text: &str, scene: &Scene, host: &mut Host) -> bool {
    if let Some(spec) = host.with(text) {
        scene.write("api.slo.yaml", &spec);
    } else if serde_saphyr::from_str(text).is_ok_and(|yaml| is_settings(&yaml)) {
        scene.write("slocc.yaml", text);
    } else {
        return false;
    }
    true
}

/// Changes one line of the spec or else of its rules.
fn apply_diff(diff: &str, scene: &Scene) -> bool {
    let side = |sign| diff.lines().find_map(|line| line.strip_prefix(sign)).unwrap().trim();
    ["api/api.slo.yaml", "api/generated/rules/api.yaml"].iter().any(|file| {
        let text = scene.root.read(file);
        scene.root.write(file, text.replacen(side('-'), side('+'), 1));
        text.contains(side('-'))
    })
}
