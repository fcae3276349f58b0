//! The folder that `--out` names. It belongs to one experiment, and many processes may share it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use bandit_catalogue::sim::{Description, Results, Shard, Share};
use bandit_report::csv;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::output;

/// Raised whenever the saved files change their shape or meaning. Every earlier format is read.
const FORMAT: u64 = 2;
/// The file that says which experiment the folder belongs to.
const CLAIM: &str = "experiment.json";
const JSON: &str = "results.json";
const PAGE: &str = "index.html";

#[derive(Serialize, Deserialize)]
struct Saved<T> {
    format: u64,
    content: T,
}

pub(crate) struct Folder(PathBuf);

impl Folder {
    /// Makes the folder, unless it holds another experiment or files that would be overwritten.
    pub(crate) fn claim(path: &Path, experiment: &Description) -> Result<Self> {
        let (name, claim) = (path.display(), path.join(CLAIM));
        fs::create_dir_all(path).with_context(|| format!("cannot make the folder {name}"))?;
        // Look for results first, and then for the claim. In the other order, a quick process could
        // write both in between, and its results would seem to be from elsewhere.
        let existing = result_files().find(|file| path.join(file).exists());
        if !claim.exists() {
            if let Some(file) = existing {
                bail!("the {file} in {name} is from elsewhere: give another folder to --out");
            }
            // Of several processes that try at once, one succeeds, and all then read its claim.
            let written = output::new_file(&claim, |out| write(out, experiment));
            written.or_else(|error| if claim.exists() { Ok(()) } else { Err(error) })?;
        }
        if let Some(difference) = experiment.difference(&read(&claim)?) {
            bail!("{name} holds an experiment with {difference}: give another folder to --out");
        }
        output::remove_drafts(path, |file| file == CLAIM)?;
        Ok(Self(path.into()))
    }

    /// The work of this `fresh` shard that was saved earlier, or else the shard itself.
    pub(crate) fn resume(&self, fresh: Shard) -> Result<Shard> {
        let split = format!("-of-{}.json", fresh.share().count());
        let is_other_split = |path: &PathBuf| !path.to_string_lossy().ends_with(&split);
        if let Some(other) = Self::shards_in(&self.0)?.into_iter().find(is_other_split) {
            bail!(
                "{} is from another split of the runs: give another folder to --out",
                other.display()
            );
        }
        let name = file_name(fresh.share());
        output::remove_drafts(&self.0, |file| file == name)?;
        let path = self.0.join(name);
        if !path.exists() {
            return Ok(fresh);
        }
        let saved = Self::load(&path)?;
        let is_ours = saved.description() == fresh.description() && saved.share() == fresh.share();
        ensure!(is_ours, "{} is from another experiment or shard", path.display());
        let runs = saved.finished_runs();
        output::note(format_args!("resuming after the {runs} runs in {}", path.display()));
        Ok(saved)
    }

    /// The files of the shards in a folder, in order.
    pub(crate) fn shards_in(folder: &Path) -> Result<Vec<PathBuf>> {
        let listed = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut files = listed.with_context(|| format!("cannot list {}", folder.display()))?;
        files.retain(|file| file.file_name().to_str().is_some_and(is_shard));
        files.sort_by_key(fs::DirEntry::file_name);
        Ok(files.iter().map(fs::DirEntry::path).collect())
    }

    pub(crate) fn load(path: &Path) -> Result<Shard> {
        read(path)
    }

    pub(crate) fn save(&self, shard: &Shard) -> Result<()> {
        output::file(&self.0.join(file_name(shard.share())), |out| write(out, shard))
    }

    pub(crate) fn write_results(&self, results: &Results) -> Result<()> {
        // Every run has finished, so no shard's draft is of use any more.
        let is_ours = |file: &str| is_shard(file) || result_files().any(|ours| ours == file);
        output::remove_drafts(&self.0, is_ours)?;
        output::file(&self.0.join(JSON), |out| output::json(out, results))?;
        let cases = results.csv_cases();
        for (name, write) in csv::FILES {
            output::file(&self.0.join(name), |out| Ok(write(&cases, out)?))?;
        }
        output::file(&self.0.join(PAGE), |out| Ok(out.write_all(results.page().html().as_bytes())?))
    }
}

fn result_files() -> impl Iterator<Item = &'static str> {
    csv::FILES.into_iter().map(|(name, _)| name).chain([JSON, PAGE])
}

fn is_shard(file: &str) -> bool {
    file.starts_with("shard-") && file.ends_with(".json")
}

fn file_name(share: Share) -> String {
    format!("shard-{}-of-{}.json", share.index(), share.count())
}

fn write(out: &mut dyn Write, content: &impl Serialize) -> Result<()> {
    let mut out = output::escaping_controls(out);
    serde_json::to_writer(&mut out, &Saved { format: FORMAT, content })?;
    writeln!(out)?;
    Ok(out.flush()?)
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let name = path.display();
    let text = fs::read(path).with_context(|| format!("cannot read {name}"))?;
    let damaged = || format!("{name} is damaged, or was not written by bandits");
    let Saved { format, content: serde::de::IgnoredAny } =
        serde_json::from_slice(&text).with_context(damaged)?;
    ensure!(
        (1..=FORMAT).contains(&format),
        "{name} has format {format}, and this release reads formats 1 to {FORMAT}"
    );
    Ok(serde_json::from_slice::<Saved<T>>(&text).with_context(damaged)?.content)
}
