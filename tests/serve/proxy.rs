//! The manual's nginx, and a proxy that passes the prefix on.

use std::fs::File;

use crate::browser::Browser;
use crate::site::Site;
use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Sandbox, manual_block, tool};
use crate::unattended::{api, store};

#[test]
fn the_site_works_behind_the_manuals_proxy_and_under_a_prefix() {
    let sandbox = Sandbox::with_spec(api("99%"));
    let store = store(&sandbox);
    let site = Site::start(&sandbox, &store.url, &[]);
    let address = format!("127.0.0.1:{}", free_port());
    let location = manual_block("docs/serve-deploy.md", "nginx")
        .replace("http://127.0.0.1:9099", &site.origin)
        .replace("/etc/nginx/slo.htpasswd", "users");
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"));
    sandbox.write("users", "ada:{PLAIN}secret\n");
    sandbox.write(
        "nginx.conf",
        format!(
            "daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; {} server {{ listen {address}; {location} }} }}",
            folders.concat()
        ),
    );
    let mut command = sandbox.command(tool("nginx"));
    command.arg("-p").arg(sandbox.path("")).args(["-c", "nginx.conf", "-e", "stderr"]);
    let _nginx = Process::start(&mut command, File::create(sandbox.path("nginx.log")).unwrap());
    let unknown = wait_for("nginx", || http().get(format!("http://{address}/slo/")).call().ok());
    assert_eq!(unknown.status(), 401);

    let prefixed = Site::launch(&sandbox, &store.url, &["--path-prefix", "tools/slo/"]);
    assert_eq!(prefixed.get("/tools/slo").1["location"], "/tools/slo/");
    assert_eq!(
        [prefixed.get("/tools/slo/api/v1/gate").0, prefixed.get("/api/v1/gate").0],
        [200, 404]
    );

    let browser = Browser::start();
    browser.open(&format!("http://ada:secret@{address}/slo/"));
    for home in [format!("http://{address}/slo/"), prefixed.url("/tools/slo/")] {
        browser
            .open(&home)
            .wait_until("document.querySelector('.slos .budget b').innerText == '80.0%'");
        browser.click(".slos .name a").click(".tabs a:last-child");
        assert_eq!(browser.url(), format!("{home}slos/api/up/promise"));
        assert_eq!(browser.text("#budget dd"), "80.0%");
        assert_eq!(browser.click(".brand").url(), home);
        assert_eq!(browser.console_errors(), [""; 0]);
    }
}
