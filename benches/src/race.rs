use std::fmt;
use std::hint::black_box;
use std::time::{Duration, Instant};

/// One timed run of a workload.
#[derive(Clone, Copy, Debug)]
pub struct Lap {
    /// The time of the work alone, without its set-up.
    pub elapsed: Duration,
    /// How many steps, rows or calls the work took.
    pub steps: u64,
    /// What the work came to, such as its regret.
    pub outcome: f64,
}

impl Lap {
    /// Times `work`, which takes `steps` steps and returns its outcome.
    pub fn time(steps: u64, work: impl FnOnce() -> f64) -> Self {
        let start = Instant::now();
        let outcome = black_box(work());
        Self { elapsed: start.elapsed(), steps, outcome }
    }

    fn nanoseconds_per_step(self) -> f64 {
        self.elapsed.as_secs_f64() * 1e9 / self.steps as f64
    }
}

/// One implementation of a workload.
pub struct Contender {
    /// Whose it is.
    pub name: String,
    lap: Box<dyn FnMut(u64) -> Lap>,
}

impl Contender {
    /// `lap` sets up from a seed, then calls [`Lap::time`]. Races that are filtered out never call
    /// it, so all costly set-up belongs inside.
    pub fn new(name: impl Into<String>, lap: impl FnMut(u64) -> Lap + 'static) -> Self {
        Self { name: name.into(), lap: Box::new(lap) }
    }

    /// Runs the workload once.
    pub fn lap(&mut self, seed: u64) -> Lap {
        (self.lap)(seed)
    }
}

impl fmt::Debug for Contender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Our implementation of a workload, and what it is measured against.
#[derive(Debug)]
pub struct Race {
    /// A path such as `peers/ucb/20 arms`. Its first part names the table.
    pub name: String,
    /// Our implementation.
    pub ours: Contender,
    /// A peer, a plain version, or ours on a smaller input.
    pub baseline: Option<Contender>,
    /// The least ratio of the baseline's time per step to ours.
    pub target: Option<f64>,
    /// Whether both run the same algorithm, so that their outcomes must agree.
    pub same_outcome: bool,
}

impl Race {
    /// A race with no baseline yet.
    pub fn new(name: impl Into<String>, lap: impl FnMut(u64) -> Lap + 'static) -> Self {
        let ours = Contender::new("ours", lap);
        Self { name: name.into(), ours, baseline: None, target: None, same_outcome: false }
    }

    /// We must be `target` times as fast as `baseline`, which is `None` if peers are not built in.
    pub fn against(self, baseline: impl Into<Option<Contender>>, target: f64) -> Self {
        Self { baseline: baseline.into(), target: Some(target), ..self }
    }

    /// Both run the same algorithm.
    pub fn with_same_outcome(self) -> Self {
        Self { same_outcome: true, ..self }
    }

    /// Alternates both contenders on the same seeds, so that a slow spell of the machine hits both.
    /// Returns our standing and the baseline's.
    pub fn run(&mut self, budget: Duration) -> (Standing, Option<Standing>) {
        const LAPS: std::ops::Range<u64> = 3..40;
        let start = Instant::now();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for seed in (0..LAPS.end).take_while(|&lap| lap < LAPS.start || start.elapsed() < budget) {
            ours.push(self.ours.lap(seed));
            theirs.extend(self.baseline.as_mut().map(|baseline| baseline.lap(seed)));
        }
        (Standing::of(&ours), self.baseline.is_some().then(|| Standing::of(&theirs)))
    }
}

/// The summary of one contender's laps.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Standing {
    /// The median time of a step.
    pub nanoseconds: f64,
    /// The mean outcome.
    pub outcome: f64,
    /// Its standard error.
    pub stderr: f64,
}

impl Standing {
    fn of(laps: &[Lap]) -> Self {
        let mut times: Vec<f64> = laps.iter().map(|lap| lap.nanoseconds_per_step()).collect();
        times.sort_by(f64::total_cmp);
        let count = laps.len() as f64;
        let outcome = laps.iter().map(|lap| lap.outcome).sum::<f64>() / count;
        let squares: f64 = laps.iter().map(|lap| (lap.outcome - outcome).powi(2)).sum();
        let stderr = (squares / (count - 1.0) / count).sqrt();
        Self { nanoseconds: times[times.len() / 2], outcome, stderr }
    }
}
