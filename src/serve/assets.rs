//! Serves the styles and scripts, which are compiled in.

use std::sync::LazyLock;

use axum::extract::Path;
use axum::response::{IntoResponse, Response};
use http::{StatusCode, header};

use crate::units::sha256_hex;

macro_rules! own {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("../../templates/serve/static/", $name)))),*]
    };
}

const OWN: &[(&str, &[u8])] = own![
    "base.css",
    "causes.css",
    "copy.js",
    "icon.svg",
    "list.css",
    "page.js",
    "plots-figure.js",
    "plots-pointer.js",
    "plots-ticks.js",
    "plots.css",
    "plots.js",
    "promise.css",
    "report.css",
    "slo.css",
    "times.js",
    "trial.css",
];

/// See build.rs.
const PLOTLY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.js.gz"));

/// Part of each file's URL, so that a browser may keep the files for ever.
pub static STAMP: LazyLock<String> = LazyLock::new(|| {
    let all = OWN.iter().map(|(_, bytes)| *bytes).chain([PLOTLY]);
    sha256_hex(&Vec::from_iter(all).concat())[..12].into()
});

pub async fn file(Path((_stamp, name)): Path<(String, String)>) -> Response {
    let kind = match name.rsplit_once('.') {
        Some((_, "css")) => "text/css; charset=utf-8",
        Some((_, "svg")) => "image/svg+xml",
        _ => "text/javascript; charset=utf-8",
    };
    let headers =
        [(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=31536000, immutable")];
    match OWN.iter().find(|(own, _)| *own == name) {
        Some((_, bytes)) => (headers, *bytes).into_response(),
        None if name == "plotly.js" => {
            (headers, [(header::CONTENT_ENCODING, "gzip")], PLOTLY).into_response()
        }
        None => StatusCode::NOT_FOUND.into_response(),
    }
}
