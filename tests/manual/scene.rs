//! The folder in which a page's commands run, and the running of them.

use std::path::Path;
use std::process::{Command, Stdio};

use regex::Regex;

use crate::Outcome;
use crate::servers::Servers;
use crate::support::{Engine, Run, Sandbox, repository};

/// The starts of the commands that this program leaves to others, or that no test can run.
const NOT_RUN: [(&str, &str); 10] = [
    ("cargo install ", "tests/install runs each as it is written"),
    ("slocc serve ", "it does not end; tests/serve runs it"),
    ("examples/demo", "the same"),
    ("curl --fail-with-body 'http://localhost:9099/", "it needs that server"),
    ("tests/run", "it is what runs this test"),
    ("benches/", "a benchmark takes minutes and needs an idle machine"),
    ("kubectl ", "it needs a cluster; tests/targets runs those that deploy"),
    ("KUBECTL_APPLYSET=true kubectl ", "the same"),
    ("mimirtool ", "it needs a Mimir"),
    ("prometheus ", "it would serve on every interface"),
];

pub struct Scene<'a> {
    /// Holds `api/`, where commands start, beside the reader's `home/` and whatever else they have.
    pub root: Sandbox,
    servers: &'a Servers,
}

/// A command of a block, and in a `console` block what it is shown to print.
pub struct Step {
    pub command: String,
    pub shown: Option<String>,
}

pub fn steps(language: &str, text: &str) -> Outcome<Vec<Step>> {
    let mut steps: Vec<Step> = Vec::new();
    for line in text.replace("\\\n", "").lines() {
        if language != "console" {
            let is_command = !line.is_empty() && !line.starts_with('#');
            steps.extend(is_command.then(|| Step { command: line.into(), shown: None }));
        } else if let Some(command) = line.strip_prefix("$ ") {
            steps.push(Step { command: command.into(), shown: Some(String::new()) });
        } else {
            let shown = steps.last_mut().and_then(|step| step.shown.as_mut());
            *shown.ok_or("output before the first `$ ` line")? += &format!("{line}\n");
        }
    }
    Ok(steps)
}

/// Whether `printed` is `shown`, in which `…` stands for part of a line or, alone, for any lines.
pub fn is_shown(shown: &str, printed: &str) -> bool {
    let pattern = shown.lines().map(|line| match line.trim() {
        "…" => "(?:.*\n)*".to_owned(),
        _ => regex::escape(line.trim_end()).replace('…', ".*") + " *\n",
    });
    let pattern = format!("^{}\\s*$", String::from_iter(pattern));
    Regex::new(&pattern).unwrap().is_match(&format!("{printed}\n"))
}

impl Step {
    /// 0, unless the command ends in `# exits with N`.
    pub fn exit_code(&self) -> i32 {
        self.command.rsplit_once("# exits with ").map_or(0, |(_, code)| code.parse().unwrap())
    }
}

impl<'a> Scene<'a> {
    /// Runs that function of setup.bash, or `with_spec` if there is none.
    pub fn new(function: &str, servers: &'a Servers) -> Outcome<Self> {
        let scene = Self { root: Sandbox::default(), servers };
        for folder in ["api", "home"] {
            std::fs::create_dir(scene.root.path(folder)).unwrap();
        }
        let run = scene.call(function).or_else(|| scene.call("with_spec")).unwrap();
        ensure!(run.code == 0, "`{function}` of setup.bash failed:\n{}", run.stdout);
        Ok(scene)
    }

    pub fn write(&self, name: &str, text: &str) {
        self.root.write(&format!("api/{name}"), text);
    }

    /// Runs a function of setup.bash, if it has one of that name.
    pub fn call(&self, function: &str) -> Option<Run> {
        let (setup, function) = ("tests/manual/setup.bash", function.replace('-', "_"));
        let text = std::fs::read_to_string(repository(setup)).unwrap();
        let exists = text.contains(&format!("\n{function}() "));
        exists.then(|| self.bash(&format!(". \"$REPOSITORY/{setup}\"\n{function}")))
    }

    /// Both streams are in the result's `stdout`, in the order in which a terminal shows them.
    pub fn bash(&self, script: &str) -> Run {
        let promtool = Engine::Prometheus2.program("promtool");
        let programs = [Path::new(env!("CARGO_BIN_EXE_slocc")), &promtool];
        let [slocc, promtool] = programs.map(|program| program.parent().unwrap().display());
        let tools = crate::support::tools_folder().join("bin");
        let path =
            format!("{slocc}:{promtool}:{}:{}", tools.display(), std::env::var("PATH").unwrap());
        let mut bash = Command::new("bash");
        bash.args(["-eo", "pipefail", "-c", &format!("exec 2>&1\n{script}")])
            .current_dir(self.root.path("api"))
            .stdin(Stdio::null())
            .env_clear()
            .envs([("PATH", path.as_str()), ("PROMETHEUS", &self.servers.prometheus.url)])
            .envs([("HOME", self.root.path("home")), ("ROOT", self.root.path(""))])
            .envs([("REPOSITORY", repository("")), ("EXAMPLE", self.root.path("example"))])
            .envs([("LC_ALL", "C.UTF-8"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .envs([("GIT_EDITOR", "echo change >"), ("EDITOR", "sed -i s/99.5%/99%/")])
            .env("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main");
        Run::of(&mut bash)
    }

    /// The command with the scene's servers and folders in place of the reader's.
    fn localised(&self, command: &str) -> Outcome<String> {
        let stand_ins = [
            ("http://localhost:9090", self.servers.prometheus.url.as_str()),
            ("http://localhost:8000", &self.servers.service),
            ("https://mimir.example.com", &self.servers.service),
            ("https://git.example.com/api.git", "file://$ROOT/api.git"),
            ("/var/lib/prometheus/data/", "$ROOT/data/"),
            ("/read-only/", "$ROOT/read-only/"),
        ];
        let unknown =
            stand_ins.iter().fold(command.to_owned(), |rest, (old, _)| rest.replace(old, "_"));
        let leaves = Regex::new(r#"://|(^|[\s=<>"'])/\w"#).unwrap().is_match(&unknown);
        ensure!(!leaves, "`{command}` has a URL or an absolute path with no stand-in in scene.rs");
        Ok(stand_ins.iter().fold(command.to_owned(), |text, (old, new)| text.replace(old, new)))
    }

    /// Runs a block's commands, lets `judge` see how each ended, and gives all that they printed.
    pub fn run(&self, steps: &[Step], judge: impl Fn(&Step, &Run) -> Outcome) -> Outcome<String> {
        self.root.write("folder", ".");
        let mut printed = String::new();
        for step in steps {
            if NOT_RUN.iter().any(|(start, _reason)| step.command.starts_with(start)) {
                ensure!(step.shown.is_none(), "`{}` is not run, so it shows nothing", step.command);
                continue;
            }
            let keep_folder = r#"cd "$(<"$ROOT/folder")"; trap 'pwd >"$ROOT/folder"' EXIT"#;
            let run = self.bash(&format!("{keep_folder}\n{}", self.localised(&step.command)?));
            judge(step, &run)?;
            let is_current = step.shown.as_ref().is_none_or(|shown| is_shown(shown, &run.stdout));
            ensure!(is_current, "`{}` prints this instead:\n{}", step.command, run.stdout);
            printed += &run.stdout;
        }
        Ok(printed)
    }
}

pub fn exits_as_told(step: &Step, run: &Run) -> Outcome {
    let Step { command, .. } = step;
    ensure!(run.code == step.exit_code(), "`{command}` exits with {}:\n{}", run.code, run.stdout);
    Ok(())
}
