//! Feeds inputs to one oracle, and reports the smallest input for each way in which it fails.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Once;
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{panic, thread};

use fastrand::Rng;

use super::grammar::generate;
use super::mutate::mutated;
use super::promtool::Batch;

const WORKER: &str = "fuzz worker";
/// No measure of speed: an input that takes this long would never end.
const HANG: Duration = Duration::from_secs(120);
const MOST_SHRINKS: usize = 300;
const LARGEST_POOL: usize = 500;

/// What a reader made of an input. An oracle panics at anything wrong.
pub enum Verdict {
    /// With the rule files that promtool must load.
    Accepted(Vec<String>),
    /// With the first message.
    Refused(String),
}

pub struct Target {
    /// How many inputs are tried without `SLOCC_FUZZ`.
    pub runs: usize,
    pub oracle: fn(&[u8]) -> Verdict,
    pub seeds: Vec<Vec<u8>>,
    /// The grammar's rule that makes inputs, in place of seeds.
    pub rule: Option<&'static str>,
    /// Whether inputs are also mutated as trees.
    pub is_yaml: bool,
}

thread_local! {
    /// The place and message of the worker's first panic, even if the product caught it.
    static PANIC: RefCell<Option<(String, String)>> = const { RefCell::new(None) };
}

fn record_panics() {
    let usual = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if thread::current().name() != Some(WORKER) {
            return usual(info);
        }
        let place = info.location().map(ToString::to_string).unwrap_or_default();
        let message = info.payload_as_str().unwrap_or_default().chars().take(1500).collect();
        PANIC.with_borrow_mut(|first| _ = first.get_or_insert((place, message)));
    }));
}

fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number")))
}

/// A message without the user's text and numbers, which tells one way to fail from another.
pub fn kind_of(message: &str) -> String {
    let own_words = message.split(['`', '"']).step_by(2).flat_map(str::chars);
    own_words.filter(char::is_ascii_alphabetic).take(60).collect()
}

impl Target {
    pub fn new(runs: usize, oracle: fn(&[u8]) -> Verdict) -> Self {
        Self { runs, oracle, seeds: Vec::new(), rule: None, is_yaml: false }
    }

    pub fn run(self) {
        static HOOK: Once = Once::new();
        HOOK.call_once(record_panics);
        let time = setting("SLOCC_FUZZ").map(Duration::from_secs);
        let seed = setting("SLOCC_FUZZ_SEED").unwrap_or(time.map_or(1, |_| fastrand::u64(..)));
        let (started, inputs) = mpsc::sync_channel(1000);
        let worker = thread::Builder::new().name(WORKER.into()).stack_size(crate::cli::STACK_BYTES);
        let worker = worker.spawn(move || self.work(seed, time, &started)).unwrap();
        let mut batch = Batch::default();
        let mut latest = Vec::new();
        loop {
            match inputs.recv_timeout(HANG) {
                Ok(Progress::Trying(input)) => latest = input,
                Ok(Progress::Wrote(files)) => batch.add(&latest, files),
                Err(RecvTimeoutError::Timeout) => panic!("this hangs:\n{}", shown(&latest)),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let Tally { runs, accepted, refusals, failures } = worker.join().expect("a fuzzer's bug");
        let (loaded, refused_by_promtool) = batch.finish();
        let name = thread::current().name().unwrap_or_default().to_owned();
        println!(
            "{name}: seed {seed}, {runs} inputs, {accepted} accepted, {} kinds of refusal, {loaded} rule files",
            refusals.len()
        );
        let mut commonest: Vec<_> = refusals.values().collect();
        commonest.sort_by(|a, b| b.cmp(a));
        commonest.iter().take(3).for_each(|(count, message)| println!("  {count} like: {message}"));
        let failures: Vec<String> = failures.into_values().chain(refused_by_promtool).collect();
        assert!(failures.is_empty(), "\n{}", failures.join("\n\n"));
        assert!(accepted > 0 && !refusals.is_empty(), "the inputs no longer reach both verdicts");
    }

    fn work(&self, seed: u64, time: Option<Duration>, progress: &SyncSender<Progress>) -> Tally {
        let (mut random, start) = (Rng::with_seed(seed), Instant::now());
        let (mut tally, mut pool) = (Tally::default(), Vec::<Vec<u8>>::new());
        // An edit to a seed changes every input, and a short run may then accept none by chance.
        let runs = |tally: &Tally| if tally.accepted == 0 { 10 * self.runs } else { self.runs };
        while time.map_or(tally.runs < runs(&tally), |time| start.elapsed() < time) {
            let input = self.next_input(&pool, &mut random);
            tally.runs += 1;
            // An input that gets somewhere new is the best start for the next.
            let is_promising = match self.attempt(&input, progress) {
                Ok(Verdict::Accepted(files)) => {
                    tally.accepted += 1;
                    progress.send(Progress::Wrote(files)).unwrap();
                    true
                }
                Ok(Verdict::Refused(message)) => {
                    let (count, _) =
                        tally.refusals.entry(kind_of(&message)).or_insert((0, message));
                    *count += 1;
                    *count == 1 && random.u8(..4) == 0
                }
                Err((place, _)) => {
                    let report = || self.shrunk(input.clone(), &place, progress);
                    tally.failures.entry(place.clone()).or_insert_with(report);
                    false
                }
            };
            if is_promising && input.len() < 20_000 {
                if pool.len() == LARGEST_POOL {
                    pool.swap_remove(random.usize(..LARGEST_POOL));
                }
                pool.push(input);
            }
        }
        tally
    }

    fn next_input(&self, pool: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
        let fresh = |random: &mut Rng| match self.rule {
            Some(rule) => generate(rule, random).into_bytes(),
            None => random.choice(&self.seeds).unwrap().clone(),
        };
        if self.rule.is_some() && random.u8(..3) > 0 {
            return fresh(random);
        }
        let earlier = random.choice(pool).filter(|_| random.u8(..3) == 0);
        let base = earlier.cloned().unwrap_or_else(|| fresh(random));
        let other = fresh(random);
        mutated(base, &other, self.is_yaml, random)
    }

    fn attempt(
        &self,
        input: &[u8],
        progress: &SyncSender<Progress>,
    ) -> Result<Verdict, (String, String)> {
        progress.send(Progress::Trying(input.into())).unwrap();
        let verdict = panic::catch_unwind(|| (self.oracle)(input)).ok();
        PANIC.take().map_or_else(|| verdict.ok_or_else(Default::default), Err)
    }

    /// The report of a failure, with as much cut from its input as leaves it failing at `place`.
    fn shrunk(&self, mut input: Vec<u8>, place: &str, progress: &SyncSender<Progress>) -> String {
        let (mut length, mut start) = (input.len() / 2, 0);
        for _ in 0..MOST_SHRINKS {
            if start + length > input.len() {
                (length, start) = (length / 2, 0);
                continue;
            }
            let shorter = [&input[..start], &input[start + length..]].concat();
            match self.attempt(&shorter, progress) {
                _ if length == 0 => break,
                Err((same, _)) if same == place => input = shorter,
                _ => start += length,
            }
        }
        let (_, message) = self.attempt(&input, progress).err().unwrap_or_default();
        format!("{place}: {message}\ninput: {}", shown(&input))
    }
}

enum Progress {
    Trying(Vec<u8>),
    Wrote(Vec<String>),
}

#[derive(Default)]
struct Tally {
    runs: usize,
    accepted: usize,
    /// How often each kind was given, and its first message.
    refusals: BTreeMap<String, (usize, String)>,
    /// By the place of the panic.
    failures: BTreeMap<String, String>,
}

pub fn shown(input: &[u8]) -> String {
    let is_plain = |text: &&str| text.chars().all(|c| c.is_ascii_graphic() || " \n".contains(c));
    let text = str::from_utf8(input).ok().filter(is_plain);
    text.map_or_else(|| format!("b\"{}\"", input.escape_ascii()), str::to_owned)
}
