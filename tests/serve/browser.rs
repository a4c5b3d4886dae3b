//! Works a page in headless Chromium, through chromedriver's WebDriver interface.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

use base64::Engine;
use serde_json::{Value, json};

use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{CHROMIUM_FLAGS, Sandbox, tool};

/// WebDriver's codes for keys, to put in the text of [`Browser::keys`].
pub const TAB: &str = "\u{E004}";
pub const ENTER: &str = "\u{E007}";
pub const ESCAPE: &str = "\u{E00C}";
pub const ARROW_LEFT: &str = "\u{E012}";
pub const ARROW_UP: &str = "\u{E013}";
pub const ARROW_RIGHT: &str = "\u{E014}";
pub const ARROW_DOWN: &str = "\u{E015}";

pub const PHONE_WIDTH: u32 = 390;
const HEIGHT: u32 = 900;

pub struct Browser {
    session: String,
    _driver: Process,
    _folder: Sandbox,
}

impl Browser {
    /// A window 1280 pixels wide, in light colours and UTC.
    pub fn start() -> Self {
        let (folder, port) = (Sandbox::default(), free_port());
        let log = File::create(folder.path("driver.log")).unwrap();
        let mut flags = Vec::from(CHROMIUM_FLAGS.map(String::from));
        flags.push(format!("--user-data-dir={}", folder.path("chromium").display()));
        // Chromium does not start as root otherwise.
        if log.metadata().unwrap().uid() == 0 {
            flags.push("--no-sandbox".into());
        }
        let mut command = folder.command(tool("chromedriver"));
        let mut driver = Process::start(command.arg(format!("--port={port}")), log);
        let url = format!("http://127.0.0.1:{port}");
        wait_for("chromedriver to start", || {
            assert!(driver.0.try_wait().unwrap().is_none(), "{}", folder.read("driver.log"));
            http().get(format!("{url}/status")).call().ok()
        });
        let wanted = json!({"capabilities": {"alwaysMatch": {
            "goog:chromeOptions": {"binary": tool("chromium"), "args": flags},
            "goog:loggingPrefs": {"browser": "ALL"},
        }}});
        let created = post(&format!("{url}/session"), &wanted).unwrap();
        let session = format!("{url}/session/{}", created["sessionId"].as_str().unwrap());
        let browser = Self { session, _driver: driver, _folder: folder };
        browser.width(1280).color_scheme("light").time_zone("UTC");
        browser
    }

    /// Returns once the page has loaded. What its scripts fetch later needs [`Self::wait_until`].
    #[track_caller]
    pub fn open(&self, url: &str) -> &Self {
        self.send("url", json!({"url": url}));
        self.settled()
    }

    /// On a busy machine a page first says that the store is slow, and then loads itself again.
    #[track_caller]
    fn settled(&self) -> &Self {
        self.wait_until("!document.querySelector('#store.warning')");
        self
    }

    /// A refresh may replace the element between finding it and using it.
    #[track_caller]
    fn use_element(&self, css: &str, command: &str, body: Value) -> &Self {
        loop {
            match post(&format!("{}/element/{}/{command}", self.session, self.element(css)), &body)
            {
                Ok(_) => return self.settled(),
                Err(error) => assert!(error.contains("stale element"), "{command} {css}: {error}"),
            }
        }
    }

    pub fn url(&self) -> String {
        self.run("return location.href").as_str().unwrap().to_owned()
    }

    /// Runs the body of a function in the page, and gives what it returns. A promise is awaited.
    #[track_caller]
    pub fn run(&self, script: &str) -> Value {
        self.send("execute/sync", json!({"script": script, "args": []}))
    }

    /// Polls a JavaScript expression until it is truthy, and gives its value. One that throws is
    /// not true yet. The limit only ends a test that would otherwise hang.
    #[track_caller]
    pub fn wait_until(&self, expression: &str) -> Value {
        let script = json!({"script": format!("return ({expression}) || null"), "args": []});
        let deadline = Instant::now() + Duration::from_secs(120);
        loop {
            match post(&format!("{}/execute/sync", self.session), &script) {
                Ok(value) if !value.is_null() => return value,
                last if Instant::now() > deadline => {
                    let (errors, page) = (self.console_errors(), self.text("body"));
                    panic!("gave up waiting for {expression}: {last:?}\n{errors:?}\n{page}")
                }
                _ => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    }

    /// The text of each element that matches and is shown.
    #[track_caller]
    pub fn texts(&self, css: &str) -> Vec<String> {
        let script = format!(
            "return [...document.querySelectorAll({})].filter(it => it.checkVisibility())
                .map(it => (it.innerText ?? it.textContent).trim())",
            json!(css)
        );
        serde_json::from_value(self.run(&script)).unwrap()
    }

    /// The text of the first element that matches and is shown.
    #[track_caller]
    pub fn text(&self, css: &str) -> String {
        let Some(text) = self.texts(css).into_iter().next() else {
            panic!("no {css} is shown in:\n{}", self.run("return document.body.innerText"))
        };
        text
    }

    #[track_caller]
    pub fn click(&self, css: &str) -> &Self {
        self.use_element(css, "click", json!({}))
    }

    /// Replaces the content of a field by typing.
    #[track_caller]
    pub fn fill(&self, css: &str, text: &str) -> &Self {
        // Control-A, release, Backspace. WebDriver's own `clear` sends no input event.
        let text = format!("\u{E009}a\u{E000}\u{E003}{text}");
        self.use_element(css, "value", json!({"text": text}))
    }

    /// Presses each key in turn, wherever the focus is.
    #[track_caller]
    pub fn keys(&self, keys: &str) -> &Self {
        let press = |key: char| ["keyDown", "keyUp"].map(|it| json!({"type": it, "value": key}));
        self.act("key", keys.chars().flat_map(press).collect())
    }

    /// Drags the mouse across the middle of an element, between two shares of its width.
    #[track_caller]
    pub fn drag(&self, css: &str, from: f64, to: f64) -> &Self {
        let frame = self.run(&format!(
            "const it = document.querySelector({});
            it.scrollIntoView({{block: 'center', behavior: 'instant'}});
            return it.getBoundingClientRect().toJSON()",
            json!(css)
        ));
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| frame[key].as_f64().unwrap());
        let move_to = |share: f64| {
            let [x, y] = [x + share * width, y + height / 2.0].map(|it| it.round() as i64);
            json!({"type": "pointerMove", "x": x, "y": y})
        };
        let [down, up] = ["pointerDown", "pointerUp"].map(|it| json!({"type": it, "button": 0}));
        self.act("pointer", vec![move_to(from), down, move_to((from + to) / 2.0), move_to(to), up])
    }

    pub fn width(&self, width: u32) -> &Self {
        let screen =
            json!({"width": width, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", screen);
        self
    }

    /// `light` or `dark`.
    pub fn color_scheme(&self, scheme: &str) -> &Self {
        let features = json!([{"name": "prefers-color-scheme", "value": scheme}]);
        self.devtools("Emulation.setEmulatedMedia", json!({"features": features}));
        self
    }

    /// Such as `Asia/Tokyo`. Set it before the page is opened.
    pub fn time_zone(&self, zone: &str) -> &Self {
        self.devtools("Emulation.setTimezoneOverride", json!({"timezoneId": zone}));
        self
    }

    pub fn scrolls_sideways(&self) -> bool {
        self.run("const it = document.documentElement; return it.scrollWidth > it.clientWidth")
            == true
    }

    /// The exceptions, failed requests and breaches of the content security policy since the last call.
    pub fn console_errors(&self) -> Vec<String> {
        let log = self.send("se/log", json!({"type": "browser"}));
        let errors = log.as_array().unwrap().iter().filter(|entry| entry["level"] == "SEVERE");
        errors.map(|entry| entry["message"].as_str().unwrap().to_owned()).collect()
    }

    /// Writes a PNG of the whole page.
    pub fn screenshot(&self, path: impl AsRef<Path>) {
        let mut clip = self.devtools("Page.getLayoutMetrics", json!({}))["cssContentSize"].take();
        clip["scale"] = json!(1);
        let options = json!({"clip": clip, "captureBeyondViewport": true});
        let shot = self.devtools("Page.captureScreenshot", options);
        let png = base64::prelude::BASE64_STANDARD.decode(shot["data"].as_str().unwrap());
        std::fs::write(path, png.unwrap()).unwrap();
    }

    #[track_caller]
    fn element(&self, css: &str) -> String {
        let found = self.send("element", json!({"using": "css selector", "value": css}));
        found.as_object().unwrap().values().next().unwrap().as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn act(&self, device: &str, actions: Vec<Value>) -> &Self {
        let source = json!({"type": device, "id": device, "actions": actions});
        self.send("actions", json!({"actions": [source]}));
        self
    }

    #[track_caller]
    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.send("goog/cdp/execute", json!({"cmd": command, "params": parameters}))
    }

    #[track_caller]
    fn send(&self, command: &str, body: Value) -> Value {
        match post(&format!("{}/{command}", self.session), &body) {
            Ok(value) => value,
            Err(error) => panic!("{command} {body}: {error}"),
        }
    }
}

impl Drop for Browser {
    /// Chromium would outlive a driver that is only killed.
    fn drop(&mut self) {
        let _ = http().delete(&self.session).call();
    }
}

/// The `value` of the driver's answer, or its message if it failed.
fn post(url: &str, body: &Value) -> Result<Value, String> {
    let answer = http().post(url).content_type("application/json").send(body.to_string()).unwrap();
    let succeeded = answer.status().is_success();
    let reader = std::io::BufReader::new(answer.into_body().into_reader());
    let value = serde_json::from_reader::<_, Value>(reader).unwrap()["value"].take();
    if succeeded { Ok(value) } else { Err(value["message"].to_string()) }
}

#[test]
fn the_browser_reports_what_a_page_does() {
    let sandbox = Sandbox::default();
    let page = r#"<!doctype html><meta http-equiv="Content-Security-Policy" content="style-src 'none'">
        <input value="old" oninput="out.value = value"><output id="out"></output>
        <p style="color: red" onmousedown="this.from = event.offsetX"
           onmouseup="out.value = ((event.offsetX - this.from) / clientWidth).toFixed(1)">plot</p>
        <p hidden>hidden</p><a href="?next">next</a>"#;
    let page = format!("file://{}", sandbox.write("page.html", page).display());
    let browser = Browser::start();
    browser.width(PHONE_WIDTH).color_scheme("dark").time_zone("Asia/Tokyo").open(&page);
    let seen = "return [innerWidth, matchMedia('(prefers-color-scheme: dark)').matches, new Date(0).getHours()]";
    assert_eq!(browser.run(seen), json!([PHONE_WIDTH, true, 9]));
    assert!(browser.console_errors().concat().contains("Content Security Policy"));
    assert_eq!(browser.texts("p"), ["plot"]);
    assert_eq!(browser.fill("input", "ne").keys("w").text("output"), "new");
    assert_eq!(browser.drag("p", 0.2, 0.7).text("output"), "0.5");
    browser.screenshot(sandbox.path("page.png"));
    assert!(std::fs::read(sandbox.path("page.png")).unwrap().starts_with(b"\x89PNG"));
    browser.click("input").keys(TAB).keys(ENTER).wait_until("location.search");
    assert_eq!(browser.url(), format!("{page}?next"));
}
