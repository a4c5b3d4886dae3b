//! Lists the routes. All are for reading, so all are GET.

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::response::Redirect;
use axum::routing::get;

use super::{App, api, assets, guard, metrics, pages};

pub(super) fn all(app: &Arc<App>) -> Router {
    let prefix = &app.options.prefix;
    let routes = [
        ("/", get(pages::list::show)),
        ("/slos/{service}/{slo}", get(pages::slo::show)),
        ("/slos/{service}/{slo}/{tab}", get(pages::slo::show)),
        ("/reports", get(pages::report::index)),
        ("/reports/{period}", get(pages::report::show)),
        ("/static/{stamp}/{name}", get(assets::file)),
        ("/api/v1/slos", get(api::slos)),
        ("/api/v1/gate", get(api::gate)),
        ("/-/healthy", get("slocc is healthy.\n")),
        ("/-/ready", get(metrics::ready)),
        ("/metrics", get(metrics::all)),
    ];
    let mut router = Router::new();
    for (path, handler) in routes {
        router = router.route(&format!("{prefix}{path}"), handler);
    }
    if !prefix.is_empty() {
        let home = get(Redirect::temporary(&format!("{prefix}/")));
        router = router.route("/", home.clone()).route(prefix, home);
    }
    let guard = from_fn_with_state(app.clone(), guard::check);
    router.fallback(pages::not_found).layer(guard).with_state(app.clone())
}
