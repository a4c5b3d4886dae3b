//! The container image: its layout, and its files at work as its user.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::hosting::VERSION;
use crate::release::built;
use crate::repo::Repo;
use crate::support::mock::{Mock, answer};
use crate::support::server::{Process, free_port, http, wait_for};
use crate::support::{Run, Sandbox, items, repository, tool};

struct Image {
    folder: Sandbox,
    config: Value,
}

impl Image {
    fn unpack(archive: &Path, architecture: &str) -> Self {
        let folder = Sandbox::default();
        let run = |name, words: &str| {
            Run::of(folder.command(tool(name)).args(words.split(' '))).succeeds()
        };
        std::os::unix::fs::symlink(archive, folder.path("image.tar")).unwrap();
        let from = format!("--override-arch {architecture} oci-archive:image.tar");
        run("skopeo", &format!("--insecure-policy copy {from} oci:layout:one"));
        run("umoci", "unpack --rootless --image layout:one bundle");
        let mut config = run("skopeo", "inspect --config oci:layout:one").json();
        assert_eq!(config["architecture"], architecture);
        Self { config: config["config"].take(), folder }
    }

    /// Starts a program as a container would, with a read-only root and `work` as its folder.
    fn command(&self, work: &Sandbox, program: &str) -> Command {
        let (user, group) = self.config["User"].as_str().unwrap().split_once(':').unwrap();
        let folder = self.config["WorkingDir"].as_str().unwrap();
        let mut command = Command::new(tool("bwrap"));
        command.env_clear();
        for variable in items(&self.config["Env"]) {
            command.envs(variable.as_str().unwrap().split_once('='));
        }
        command.args(["--unshare-user", "--die-with-parent", "--uid", user, "--gid", group]);
        command.arg("--ro-bind").arg(self.folder.path("bundle/rootfs")).arg("/");
        command.arg("--bind").arg(work.path("")).args([folder, "--chdir", folder]);
        command.args(["--dev", "/dev", "--ro-bind", "/proc", "/proc", program]);
        command
    }

    fn entrypoint(&self, work: &Sandbox) -> Command {
        self.command(work, self.config["Entrypoint"][0].as_str().unwrap())
    }

    fn shell(&self, work: &Sandbox, script: &str) -> Run {
        Run::of(self.command(work, "sh").args(["-ec", script]))
    }
}

#[test]
fn the_image_serves_ci_and_the_live_view() {
    let image = Image::unpack(&built().join("slocc-image.tar"), "amd64");
    assert_eq!(image.config["Labels"]["org.opencontainers.image.version"], VERSION);
    is_complete(&image);
    reviews_a_checkout_of_another_user(&image);
    clones_over_https(&image);

    let project = Sandbox::with_spec(fs::read(repository("examples/chat-api.slo.yaml")).unwrap());
    Run::of(image.entrypoint(&project).arg("build")).succeeds();
    assert!(project.read("generated/rules/chat-api.yaml").contains("SLOBudgetBurn"));

    let store = Mock::start(|_| answer("503 Service Unavailable", ""));
    let address = format!("127.0.0.1:{}", free_port());
    let mut serve = image.entrypoint(&project);
    serve.args(["serve", "--prometheus", &store.url, "--listen", &address]);
    let mut server = Process::start(&mut serve, File::create(project.path("log")).unwrap());
    let health = wait_for("slocc serve to start", || {
        assert!(server.0.try_wait().unwrap().is_none(), "{}", project.read("log"));
        http().get(format!("http://{address}/-/healthy")).call().ok()
    });
    assert_eq!(health.status(), 200);
}

fn is_complete(image: &Image) {
    // In the test's namespace the user owns every file, so what others may do is checked here.
    for entry in walkdir::WalkDir::new(image.folder.path("bundle/rootfs/usr")) {
        let entry = entry.unwrap();
        let mode = fs::symlink_metadata(entry.path()).unwrap().permissions().mode();
        assert_eq!(mode & 0o6004, 0o4, "{}", entry.path().display());
    }
    let script = r#"
        for package in $(ls /var/lib/dpkg/status.d) slocc; do test -s /usr/share/doc/$package/copyright; done
        bash -c 'id | grep -v root | tail -n 1'
        ssh-keygen -q -t ed25519 -N '' -f key"#;
    image.shell(&Sandbox::default(), script).succeeds().says("uid=65532(slocc)");
}

fn reviews_a_checkout_of_another_user(image: &Image) {
    let project = Repo::new();
    project.edit("99.9%", "99.5%");
    let validate = "GIT_TEST_ASSUME_DIFFERENT_OWNER=1 slocc validate --base main";
    image.shell(&project, validate).exits(1).says("needs a minor bump, to 1.1.0");
    image.shell(&project, &format!("GIT_CONFIG_NOSYSTEM=1 {validate}")).says("dubious ownership");
}

fn clones_over_https(image: &Image) {
    const SERVER: &str = "import http.server as web, ssl, sys
server = web.HTTPServer(('127.0.0.1', int(sys.argv[1])), web.SimpleHTTPRequestHandler)
tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain('cert.pem', 'key.pem')
server.socket = tls.wrap_socket(server.socket, server_side=True)
server.serve_forever()";
    let (origin, port) = (Repo::new(), free_port());
    origin.git("update-server-info");
    let certify = "req -x509 -newkey ed25519 -nodes -keyout key.pem -out cert.pem -subj /CN=test \
                   -addext subjectAltName=IP:127.0.0.1";
    Run::of(origin.command(tool("openssl")).args(certify.split(' '))).succeeds();
    let mut server = origin.command("python3");
    server.args(["-c", SERVER, &port.to_string()]);
    let _server = Process::start(&mut server, File::create(origin.path("log")).unwrap());
    wait_for("the git server to start", || std::net::TcpStream::connect(("127.0.0.1", port)).ok());

    let clone = format!("git clone https://127.0.0.1:{port}/.git copy");
    image.shell(&origin, &clone).exits(128).says("CAfile: /etc/ssl/certs/ca-certificates.crt");
    image.shell(&origin, &format!("GIT_SSL_CAINFO=/work/cert.pem {clone}")).succeeds();
    assert_eq!(origin.read("copy/api.slo.yaml"), origin.read("api.slo.yaml"));
    let authorities = image.folder.read("bundle/rootfs/etc/ssl/certs/ca-certificates.crt");
    assert!(authorities.matches("\n-----BEGIN CERTIFICATE-----\n").count() > 100);
}

/// `release/image` in a folder that has the start of a program for each architecture.
fn builder(folder: &Sandbox, words: &str) -> Command {
    for (name, machine) in [("x86", 62), ("arm", 183)] {
        folder.write(name, [b"\x7fELF".as_slice(), &[0; 14], &[machine, 0]].concat());
    }
    let mut command = folder.command(repository("release/image"));
    command.args(words.split(' ')).env("SLOCC_DEBIAN_SNAPSHOT", "").env("no_proxy", "127.0.0.1");
    command
}

#[test]
fn the_image_has_both_architectures_and_always_the_same_bytes() {
    let folder = Sandbox::default();
    // One package stands for all, since each is unpacked in the same way.
    folder.write("lock", pins(|row| row.contains(" base-files ")));
    let build = |words: &str, zone: &str| {
        let mut command = builder(&folder, words);
        command.envs([("SLOCC_IMAGE_LOCK", "lock"), ("SOURCE_DATE_EPOCH", "86400"), ("TZ", zone)]);
        Run::of(command.env("SLOCC_COMMIT", "abc123")).succeeds();
    };
    build("one.tar amd64=x86 arm64=arm", "UTC");
    build("two.tar arm64=arm amd64=x86", "JST-9");
    assert!(fs::read(folder.path("one.tar")).unwrap() == fs::read(folder.path("two.tar")).unwrap());

    let image = Image::unpack(&folder.path("one.tar"), "arm64");
    let label = |name: &str| &image.config["Labels"][format!("org.opencontainers.image.{name}")];
    assert_eq!([label("created"), label("revision")], ["1970-01-02T00:00:00Z", "abc123"]);
    let program = fs::read(image.folder.path("bundle/rootfs/usr/local/bin/slocc")).unwrap();
    assert_eq!(program, fs::read(folder.path("arm")).unwrap());
    assert!(image.folder.read("bundle/rootfs/var/lib/dpkg/status.d/base-files").contains("arm64"));

    Run::of(&mut builder(&folder, "x.tar amd64=arm"))
        .exits(1)
        .says("not a Linux program for amd64");
    Run::of(&mut builder(&folder, "x.tar riscv=arm")).exits(1).says("OUT.tar amd64=PATH");
}

fn pins(is_kept: impl Fn(&str) -> bool) -> String {
    let lock = std::env::var_os("SLOCC_IMAGE_LOCK").map(Into::into);
    let lock = fs::read_to_string(lock.unwrap_or(repository("release/image.lock"))).unwrap();
    lock.split_inclusive('\n').filter(|row| is_kept(row)).collect()
}

#[test]
fn a_dropped_package_comes_from_the_snapshot_and_a_changed_one_is_refused() {
    let folder = Sandbox::default();
    let sum = base16ct::lower::encode_string(&<sha2::Sha256 as sha2::Digest>::digest("package"));
    folder.write("lock", format!("amd64 git 1 debian/git.deb {sum} 5a1\n"));
    let server = crate::hosting::Site::start();
    let download = || {
        let mut command = builder(&folder, "--download amd64");
        command
            .envs([("SLOCC_DEBIAN_MIRROR", &server.url), ("SLOCC_DEBIAN_SNAPSHOT", &server.url)]);
        Run::of(command.envs([("SLOCC_IMAGE_LOCK", "lock"), ("XDG_CACHE_HOME", "cache")]))
    };
    download().exits(1).says("cannot download git 1").says("release/image --refresh");
    server.folder.write("file/5a1", "changed");
    download().exits(1).says("does not have the checksum");
    server.folder.write("file/5a1", "package");
    download().succeeds();
    assert_eq!(Vec::from_iter(folder.files("cache").into_values()), ["package"]);
}
