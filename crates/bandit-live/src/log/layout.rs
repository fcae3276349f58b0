//! A log's format and columns: recognising them, and writing rows in them.

use std::borrow::Borrow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::{LogFormat, Row};
use crate::DecisionId;
use crate::spreadsheet::escape;

/// The number of columns in the log's first version.
const FIRST_COLUMNS: usize = 6;

/// The longest first line that is read.
const LONGEST_LINE: u64 = 1 << 28;

const JSON_START: &[u8] = br#"{"id":""#;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) format: LogFormat,
    columns: usize,
}

#[derive(Serialize)]
struct JsonRow<'a> {
    id: DecisionId,
    time: f64,
    arm: &'a str,
    reward: Option<f64>,
    propensity: Option<f64>,
    user: Option<&'a str>,
    #[serde(flatten)]
    later: Option<LaterColumns<'a>>,
}

#[derive(Serialize)]
struct LaterColumns<'a> {
    period: Option<u64>,
    offered: Option<u64>,
    eligible: Option<&'a RawValue>,
    least_propensity: Option<f64>,
    page: Option<DecisionId>,
    slot: Option<u64>,
    features: Option<&'a RawValue>,
}

impl Layout {
    pub(super) fn current(format: LogFormat) -> Self {
        Self { format, columns: Row::COLUMNS.len() }
    }

    /// The layout of `file`, by its first line. `None` if it is empty, or a crash cut that line short.
    pub(super) fn of(file: &File, format: LogFormat) -> io::Result<Option<Self>> {
        let mut line = Vec::new();
        BufReader::new(file.take(LONGEST_LINE)).read_until(b'\n', &mut line)?;
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        let recognise = |format| {
            let layouts =
                [Row::COLUMNS.len(), FIRST_COLUMNS].map(|columns| Self { format, columns });
            layouts.into_iter().find(|layout| layout.is_header(line) || layout.is_whole_row(line))
        };
        if let Some(layout) = recognise(format) {
            return Ok(Some(layout));
        }
        let is_cut_short = match format {
            LogFormat::Csv => Row::COLUMNS.join(",").as_bytes().starts_with(line),
            LogFormat::JsonLines => {
                !line.ends_with(b"\n") && Self::current(format).is_cut_row(line)
            }
        };
        if is_cut_short {
            return Ok(None);
        }
        let why = match (recognise(LogFormat::Csv), recognise(LogFormat::JsonLines)) {
            (Some(_), _) => "it is a decision log in CSV, not in JSON Lines",
            (_, Some(_)) => "it is a decision log in JSON Lines, not in CSV",
            _ => "it is not a decision log, by its first line",
        };
        Err(io::Error::new(io::ErrorKind::InvalidData, why))
    }

    pub(super) fn has_all_columns(self) -> bool {
        self.columns == Row::COLUMNS.len()
    }

    fn is_header(self, line: &[u8]) -> bool {
        self.format == LogFormat::Csv && cells(line) == Row::COLUMNS[..self.columns]
    }

    /// The id and the time, with which a row starts.
    pub(super) fn start_of(self, row: &[u8]) -> Option<(DecisionId, f64)> {
        let mut cells = row.splitn(3, |&byte| byte == b',').map(|cell| str::from_utf8(cell).ok());
        let (mut id, mut time) = (cells.next()??, cells.next()??);
        if self.format == LogFormat::JsonLines {
            (id, time) = (id.split_once(':')?.1, time.split_once(':')?.1);
        }
        Some((id.trim().trim_matches('"').parse().ok()?, time.trim().parse().ok()?))
    }

    pub(super) fn is_whole_row(self, row: &[u8]) -> bool {
        self.start_of(row).is_some()
            && match self.format {
                LogFormat::Csv => {
                    let (cells, quotes) =
                        (cells(row), row.iter().filter(|&&byte| byte == b'"').count());
                    let is_json = |cell: &[u8]| {
                        cell.is_empty() || serde_json::from_slice::<IgnoredAny>(cell).is_ok()
                    };
                    let features = cells.get(Row::COLUMNS.len() - 1);
                    quotes % 2 == 0 && cells.len() == self.columns && features.is_none_or(is_json)
                }
                LogFormat::JsonLines => serde_json::from_slice(row).is_ok_and(|row: Value| {
                    Row::COLUMNS[..self.columns].iter().all(|column| row.get(column).is_some())
                }),
            }
    }

    /// Whether `text`, which is no whole row, is what a write that was cut short leaves of one.
    pub(super) fn is_cut_row(self, text: &[u8]) -> bool {
        // After a power cut, a file system may show zeros for what it had not written.
        let text = &text[..text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
        let id = match self.format {
            LogFormat::Csv => text,
            LogFormat::JsonLines if JSON_START.starts_with(text) => return true,
            LogFormat::JsonLines if serde_json::from_slice::<IgnoredAny>(text).is_ok() => {
                return false;
            }
            LogFormat::JsonLines => text.strip_prefix(JSON_START).unwrap_or(b"?"),
        };
        let id = String::from_utf8_lossy(
            id.split(|byte| b",\"".contains(byte)).next().unwrap_or_default(),
        );
        let is_id = ["", "0", "-0", "0-0", "0-0-0", "r0-0-0"]
            .iter()
            .any(|missing| format!("{id}{missing}").parse::<DecisionId>().is_ok());
        // A stray quote earlier in the file makes whole rows look like the inside of a name.
        is_id && text.split(|&byte| byte == b'\n').skip(1).all(|line| self.start_of(line).is_none())
    }

    pub(super) fn write(
        self,
        mut out: impl Write,
        rows: impl IntoIterator<Item = impl Borrow<Row>>,
        first: bool,
    ) -> io::Result<()> {
        let (has_all, mut rows) = (self.has_all_columns(), rows.into_iter());
        if self.format == LogFormat::JsonLines {
            return rows.try_for_each(|row| {
                serde_json::to_writer(&mut out, &json_row(row.borrow(), has_all)?)?;
                out.write_all(b"\n")
            });
        }
        let mut csv = csv::WriterBuilder::new().has_headers(false).from_writer(out);
        if first {
            csv.write_record(&Row::COLUMNS[..self.columns])?;
        }
        for row in rows {
            let row: &Row = row.borrow();
            let user = row.user.as_deref().map(escape);
            let six = (row.id, row.time, escape(&row.arm), row.reward, row.propensity, user);
            let Row { period, offered, eligible, least_propensity, page, slot, features, .. } = row;
            if has_all {
                csv.serialize((
                    six,
                    period,
                    offered,
                    eligible,
                    least_propensity,
                    page,
                    slot,
                    features,
                ))?;
            } else {
                csv.serialize(six)?;
            }
        }
        csv.flush()
    }
}

fn json_row(row: &Row, has_all: bool) -> serde_json::Result<JsonRow<'_>> {
    let later = LaterColumns {
        period: row.period,
        offered: row.offered,
        eligible: row.eligible.as_deref().map(serde_json::from_str).transpose()?,
        least_propensity: row.least_propensity,
        page: row.page,
        slot: row.slot,
        features: row.features.as_deref().map(serde_json::from_str).transpose()?,
    };
    let &Row { id, time, reward, propensity, .. } = row;
    let (arm, user) = (&row.arm, row.user.as_deref());
    Ok(JsonRow { id, time, arm, reward, propensity, user, later: has_all.then_some(later) })
}

/// The cells of one CSV row.
fn cells(row: &[u8]) -> csv::ByteRecord {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(row);
    reader.into_byte_records().next().and_then(Result::ok).unwrap_or_default()
}
