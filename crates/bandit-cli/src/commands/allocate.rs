use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use bandit_analysis::allocate::{self, Goal, Options};
use bandit_table::counts::Columns;

use crate::input::{self, CountFlags, FormatFlags, Logs, SelectionFlags};
use crate::output;

/// Split traffic between arms from their results, and say whether to stop
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bandits allocate counts.csv --floor 0.01\n  \
    bandits allocate orders.csv --reward revenue --control A --goal decide --out report.html")]
pub(crate) struct Args {
    #[command(flatten)]
    logs: Logs,
    /// Shares that earn most along the way, or that reach a verdict soonest
    #[arg(long, value_name = "earn|decide", default_value = "earn", value_parser = goal)]
    goal: Goal,
    /// The least share that any arm gets
    #[arg(long, value_name = "SHARE", default_value_t = 0.0, allow_negative_numbers = true)]
    floor: f64,
    /// Give each arm's lift over this one
    #[arg(long, value_name = "ARM")]
    control: Option<String>,
    /// Arms that are out of service, or '' for none [default: those that a live log shows to be]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    retired: Option<Vec<String>>,
    /// The best arm has the lowest mean, as with bounces or latency
    #[arg(long)]
    lower_is_better: bool,
    /// The level of the verdict and of the intervals
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95)]
    confidence: f64,
    /// A difference in means too small to matter: 0.002 is 0.2 percentage points [default: none]
    #[arg(long, value_name = "DIFFERENCE", allow_negative_numbers = true)]
    tolerance: Option<f64>,
    /// The split was fixed or the rates were steady, so totals can be trusted
    #[arg(long)]
    steady: bool,
    /// The rows are running totals
    #[arg(long)]
    cumulative: bool,
    /// The rows are not running totals, although they only ever grow
    #[arg(long)]
    no_cumulative: bool,
    /// The Beta prior of every arm's rate. The verdict does not use it
    #[arg(long, value_name = "ALPHA,BETA", default_value = "1,1", value_parser = prior)]
    prior: (f64, f64),
    /// Past this many arms, the table lists only those most likely to be best
    #[arg(long, value_name = "N", default_value_t = 30)]
    top: usize,
    /// Also write a self-contained HTML page with figures
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print one JSON object, with every arm, in place of the table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    counts: CountFlags,
    /// With amounts: the sum of each row's trials [default: sum]
    #[arg(long, value_name = "COLUMN")]
    sum: Option<String>,
    /// With amounts: their mean, in place of their sum [default: mean]
    #[arg(long, value_name = "COLUMN")]
    mean: Option<String>,
    /// With amounts: their standard deviation [default: sd]
    #[arg(long, value_name = "COLUMN")]
    sd: Option<String>,
    /// The period or time. Arms are compared within periods [default: any date or time column]
    #[arg(long, value_name = "COLUMN")]
    period: Option<String>,
    /// The user, who counts once [default: user or user_id]
    #[arg(long, value_name = "COLUMN")]
    user: Option<String>,
    /// Count each row, even if there is a column of users
    #[arg(long)]
    no_user: bool,
    /// Also judge the rows with each value of this column alone
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    #[command(flatten)]
    selection: SelectionFlags,
    #[command(flatten)]
    format: FormatFlags,
}

pub(crate) fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    if let Some(page) = &args.out {
        input::check_not_among(page, &args.logs.files)?;
    }
    let input = args.logs.open(&args.format, &args.selection)?;
    let allocation = allocate::run(input, &args.options())?;
    allocation.notes.iter().for_each(output::note);
    if let Some(path) = &args.out {
        output::file(path, |file| Ok(file.write_all(allocation.page().html().as_bytes())?))?;
    }
    if args.json { output::json(out, &allocation) } else { Ok(write!(out, "{allocation}")?) }
}

impl Args {
    fn options(&self) -> Options {
        let Columns { arm, successes, trials, reward } = self.counts.columns();
        Options {
            arm,
            reward,
            successes,
            trials,
            sum: self.sum.clone(),
            mean: self.mean.clone(),
            sd: self.sd.clone(),
            period: self.period.clone(),
            user: self.user.clone(),
            no_user: self.no_user,
            by: self.by.clone(),
            control: self.control.clone(),
            retired: self.retired.clone(),
            lower_is_better: self.lower_is_better,
            cumulative: self.cumulative,
            no_cumulative: self.no_cumulative,
            steady: self.steady,
            goal: self.goal,
            floor: self.floor,
            confidence: self.confidence,
            tolerance: self.tolerance,
            prior: self.prior,
            top: self.top,
        }
    }
}

fn goal(text: &str) -> Result<Goal> {
    serde_json::from_value(text.into()).ok().context("give earn or decide")
}

fn prior(text: &str) -> Result<(f64, f64)> {
    let (alpha, beta) = text.split_once(',').context("give two numbers, as in 1,30")?;
    Ok((alpha.trim().parse()?, beta.trim().parse()?))
}
