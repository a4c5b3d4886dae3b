//! A stand-in on loopback for the GitHub repository that has the release.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::release::built;
use crate::repo::Repo;
use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Run, Sandbox, tool};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const ARCHIVE: &str = "slocc-x86_64-unknown-linux-musl.tar.gz";

/// A web server for the files of a folder.
pub struct Site {
    pub url: String,
    pub folder: Sandbox,
    _server: Process,
}

impl Site {
    pub fn start() -> Self {
        let (folder, port) = (Sandbox::default(), free_port());
        let mut server = folder.command("python3");
        server.args(["-m", "http.server", "--bind", "127.0.0.1", &port.to_string()]);
        let _server = Process::start(&mut server, File::create(folder.path("log")).unwrap());
        let url = format!("http://127.0.0.1:{port}");
        wait_for("the web server to start", || http().get(&url).call().ok());
        Self { url, folder, _server }
    }
}

pub struct GitHub {
    /// The work tree, tagged as the release.
    pub source: Repo,
    pub site: Site,
}

impl GitHub {
    pub fn with_release() -> Self {
        let (source, site) = (crate::published(), Site::start());
        source.git(&format!("tag -m release v{VERSION}"));
        let tagged =
            site.folder.write(&format!("OWNER/slocc/archive/refs/tags/v{VERSION}.tar.gz"), "");
        let mut git = source.isolated("git");
        Run::of(git.args(["archive", "--prefix=slocc/", "-1", "HEAD", "-o"]).arg(tagged))
            .succeeds();
        fs::create_dir_all(site.folder.path(&asset(""))).unwrap();
        for file in fs::read_dir(built()).unwrap().flatten() {
            symlink(file.path(), site.folder.path(&asset(file.file_name().to_str().unwrap())))
                .unwrap();
        }
        Self { source, site }
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.site.folder.path(&asset(name))).unwrap();
    }

    pub fn replace(&self, name: &str, content: impl AsRef<[u8]>) {
        self.remove(name);
        self.site.folder.write(&asset(name), content);
    }

    /// Text of the manual, with this server in place of GitHub.
    pub fn localised(&self, text: &str) -> String {
        text.replace("https://github.com", &self.site.url)
    }

    /// A shell on a machine without Rust, whose `cargo` and `rustup` only say how they were called.
    pub fn shell(&self, folder: &Repo, home: &Sandbox, script: &str) -> Command {
        for name in ["cargo", "rustc", "rustup"] {
            executable(home, &format!("stubs/{name}"), &format!("echo \"called {name} $*\""));
        }
        let tools = tool("uvx");
        let first = [home.path(".local/bin"), home.path("stubs"), tools.parent().unwrap().into()];
        let rest = std::env::var_os("PATH").unwrap();
        let rest = std::env::split_paths(&rest).filter(|folder| !folder.join("slocc").exists());
        let mut bash = folder.isolated("bash");
        bash.args(["-eo", "pipefail", "-c", &self.localised(script)])
            .env("PATH", std::env::join_paths(first.into_iter().chain(rest)).unwrap())
            .env("no_proxy", "127.0.0.1")
            .env("GIT_CONFIG_COUNT", "1")
            .env("GIT_CONFIG_KEY_0", format!("url.{}.insteadOf", crate::url(&self.source)))
            .env("GIT_CONFIG_VALUE_0", format!("{}/OWNER/slocc", self.site.url));
        bash
    }
}

fn asset(name: &str) -> String {
    format!("OWNER/slocc/releases/download/v{VERSION}/{name}")
}

pub fn executable(folder: &Sandbox, name: &str, script: &str) {
    let path = folder.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}
