//! What every command writes: JSON, whole files, notes and progress. Users' text stays text in all.

mod file;

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anyhow::Result;
pub(crate) use bandit_report::harmless as printable;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;

pub(crate) use file::{file, new_file, remove_drafts};

/// Writes `value` as JSON, and ends the line.
pub(crate) fn json(out: &mut dyn Write, value: &impl Serialize) -> Result<()> {
    let mut out = escaping_controls(out);
    serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// Writes JSON with non-ASCII control characters as `\uXXXX`. JSON allows them unescaped, but a
/// terminal would act on them. Each write must be whole characters, as those of `serde_json` are.
pub(crate) fn escaping_controls(out: &mut dyn Write) -> BufWriter<impl Write> {
    BufWriter::new(EscapeControls(out))
}

struct EscapeControls<'a>(&'a mut dyn Write);

impl Write for EscapeControls<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if bytes.is_ascii() && !bytes.contains(&0x7f) {
            return self.0.write_all(bytes).map(|()| bytes.len());
        }
        let text = str::from_utf8(bytes).map_err(io::Error::other)?;
        let is_control =
            |c: char| c > '~' && printable(c.encode_utf8(&mut [0; 4])).starts_with('\\');
        let mut written = 0;
        for (at, control) in text.char_indices().filter(|&(_, c)| is_control(c)) {
            write!(self.0, "{}\\u{:04x}", &text[written..at], u32::from(control))?;
            written = at + control.len_utf8();
        }
        self.0.write_all(&bytes[written..]).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// As in "1 arm" and "2 arms".
pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Says on standard error how the input was understood, or what to beware of.
pub(crate) fn note(message: impl Display) {
    tell("note", message);
}

pub(crate) fn tell(label: &str, message: impl Display) {
    let message = format!("{label}: {message}");
    for line in message.lines() {
        // With standard error closed there is nobody left to tell.
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

/// A bar for `total` units of work. It shows only on a terminal, and clears when dropped.
pub(crate) fn progress(total: u64) -> ProgressBar {
    styled(ProgressBar::new(total), "{wide_bar} {percent:>3}%, {eta} left")
}

/// A count of bytes read, for a stream of unknown length.
pub(crate) fn bytes_so_far() -> ProgressBar {
    styled(ProgressBar::no_length(), "{bytes} read")
}

fn styled(bar: ProgressBar, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is well formed");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
