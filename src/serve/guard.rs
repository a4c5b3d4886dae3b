//! What holds for every request: its `Host` is checked, and its answer tells the browser to trust
//! nothing but this server's own files.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use http::uri::Authority;
use http::{HeaderName, HeaderValue, StatusCode, header};

use super::{App, Options};

/// plotly.js tries a `data:` image when it loads. Such an image runs nothing and reaches no host.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

const HEADERS: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

const LONGEST_URL: usize = 8192;

/// Another site can point a name of its own at 127.0.0.1 and so read these pages in its visitors'
/// browsers. It cannot do that with `localhost` or an address.
fn is_allowed(options: &Options, host: Option<&HeaderValue>) -> bool {
    if !options.listen.ip().is_loopback() && options.allowed_hosts.is_empty() {
        return true;
    }
    let Some(authority) = host.and_then(|it| Authority::try_from(it.as_bytes()).ok()) else {
        return false;
    };
    let name = authority.host().trim_end_matches('.').to_ascii_lowercase();
    let is_own = |address: IpAddr| address.is_loopback() || !options.listen.ip().is_loopback();
    name == "localhost"
        || name.trim_matches(['[', ']']).parse().is_ok_and(is_own)
        || options.allowed_hosts.contains(&name)
}

pub(super) async fn check(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let mut response = if !is_allowed(&app.options, request.headers().get(header::HOST)) {
        let text = "slocc does not answer to this host name. Add it with `--allow-host NAME`.\n";
        (StatusCode::FORBIDDEN, text).into_response()
    } else if request.uri().path_and_query().is_some_and(|it| it.as_str().len() > LONGEST_URL) {
        (StatusCode::URI_TOO_LONG, format!("A URL may have {LONGEST_URL} bytes.\n")).into_response()
    } else {
        next.run(request).await
    };
    for (name, value) in HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    app.answered.count(response.status());
    response
}
