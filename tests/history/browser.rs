//! Looking at a page in headless Chromium.

use std::os::unix::fs::MetadataExt;

use serde_json::Value;

use crate::support::{CHROMIUM_FLAGS, Run, Sandbox, tool};

/// Runs in a frame's parent, so the page itself stays as it was written.
const PROBE: &str = r#"<!doctype html><iframe width="WIDTH" height="900" src="PAGE"></iframe><script>
onload = () => {
  const page = frames[0].document, all = selector => [...page.querySelectorAll(selector)];
  const outside = text => {
    const box = text.getBoundingClientRect(), frame = text.ownerSVGElement.getBoundingClientRect();
    return box.left < frame.left - 1 || box.right > frame.right + 1 || box.bottom > frame.bottom + 1;
  };
  document.body.textContent = "@@" + encodeURIComponent(JSON.stringify({
    text: page.body.innerText,
    plots: all("figcaption b").map(title => title.textContent),
    drawn_lines: all("path.line").filter(line => line.getBBox().width > 0).length,
    bars: all("rect").filter(bar => bar.getBBox().width > 0).length,
    clipped_labels: all("svg text").filter(outside).map(text => text.textContent),
    scrolls_sideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    outside_parts: all("script, link, img, iframe, object, [src], [href], [onerror]").length,
  })) + "@@";
};
</script>"#;

/// What the page shows in a window of this width. Fails if it is cut off or not self-contained.
#[track_caller]
pub fn look_at(sandbox: &Sandbox, page: &str, width: u32) -> Value {
    let probe = PROBE.replace("PAGE", page).replace("WIDTH", &width.to_string());
    let probe = sandbox.write("probe.html", probe);
    let mut chromium = sandbox.command(tool("chromium"));
    chromium.args(CHROMIUM_FLAGS).args(["--allow-file-access-from-files", "--dump-dom"]);
    // Chromium does not start as root otherwise.
    if probe.metadata().unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    chromium.arg(format!("--user-data-dir={}", sandbox.path("chromium").display()));
    let run = Run::of(chromium.arg(format!("file://{}", probe.display()))).succeeds();
    let encoded = run.stdout.split("@@").nth(1).unwrap_or_else(|| panic!("{run:?}"));
    let seen: Value =
        serde_json::from_slice(&Vec::from_iter(percent_encoding::percent_decode_str(encoded)))
            .unwrap();
    assert_eq!(seen["outside_parts"], 0);
    assert_eq!(seen["clipped_labels"], serde_json::json!([]));
    assert_eq!(seen["scrolls_sideways"], false);
    seen
}
