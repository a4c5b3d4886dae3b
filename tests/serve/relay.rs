//! Stands between slocc and a real store, notes what is asked, and fails when it is told to.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::mock::{Mock, Request, answer};
use crate::support::server::http;

#[derive(Clone, Copy)]
pub enum Mode {
    Up,
    /// With an error that repeats the request's credentials.
    Down,
    /// With sound data, and a warning that some is missing.
    Partial,
    Silent,
}

pub struct Relay {
    pub url: String,
    mock: Mock,
    mode: Arc<Mutex<Mode>>,
}

impl Relay {
    pub fn to(store: &str) -> Self {
        let (store, mode) = (store.to_owned(), Arc::new(Mutex::new(Mode::Up)));
        let current = mode.clone();
        let mock = Mock::start(move |request| {
            let forward = || {
                let sent = http().post(format!("{store}{}", request.path)).send_form(&request.form);
                std::io::read_to_string(sent.unwrap().into_body().into_reader()).unwrap()
            };
            let mode = *current.lock().unwrap();
            match mode {
                Mode::Up => answer("200 OK", &forward()),
                Mode::Down => answer("500 Broken", &format!("{:?}", request.headers)),
                Mode::Partial => {
                    let mut body: Value = serde_json::from_str(&forward()).unwrap();
                    body["warnings"] = json!(["store eu-1 is unavailable"]);
                    answer("200 OK", &body.to_string())
                }
                Mode::Silent => String::new(),
            }
        });
        Self { url: mock.url.clone(), mock, mode }
    }

    pub fn be(&self, mode: Mode) {
        *self.mode.lock().unwrap() = mode;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.mock.requests()
    }
}
