//! Gives the binary what its source does not hold: the commit, and plotly.js.

#[path = "build/commit.rs"]
mod commit;

use std::error::Error;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::GzEncoder;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let commit = commit::find()?;
    let suffix = commit.as_ref().map(|commit| format!(" ({commit})")).unwrap_or_default();
    println!("cargo::rustc-env=BUILT_COMMIT={}", commit.unwrap_or_default());
    println!("cargo::rustc-env=BUILT_VERSION={}{suffix}", env!("CARGO_PKG_VERSION"));
    pack_plotly()
}

/// Takes it from its makers' crate, so that building needs neither Node nor the network.
fn pack_plotly() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);

    // The crate gives it only as the first of two script elements.
    let elements = plotly::Plot::offline_js_sources();
    let script = elements.split_once('>').and_then(|(_, rest)| rest.split_once("</script>"));
    let (script, _) = script.ok_or("the plotly crate has no script")?;
    let mut packed =
        GzEncoder::new(File::create(out.join("plotly.js.gz"))?, Compression::default());
    packed.write_all(script.as_bytes())?;
    packed.finish()?;
    Ok(())
}
