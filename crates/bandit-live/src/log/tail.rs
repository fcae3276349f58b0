//! What the end of a log says about the rows that are to follow, without reading the whole file.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

use super::layout::Layout;
use super::{LogFormat, Row};
use crate::DecisionId;

/// More bytes than an arm's name and a user's key can take in one row. Text in those cells may look
/// like rows of a log, but not for this long.
const LONGER_THAN_NAMES: u64 = 8192;

#[derive(Default)]
pub(super) struct Tail {
    /// The length of the file without a last row that was cut short.
    pub(super) length: u64,
    pub(super) lacks_newline: bool,
    /// The batch's ids that the file has already.
    pub(super) logged: HashSet<DecisionId>,
}

impl Tail {
    /// It looks for the `batch` among at least the last `depth` rows.
    pub(super) fn read(
        mut file: &File,
        layout: Layout,
        batch: &[Row],
        depth: usize,
    ) -> io::Result<Self> {
        let Scan { end: length, mut logged, .. } = Scan::far_enough(file, layout, batch, depth)?;
        let mut last = Vec::new();
        file.seek(SeekFrom::Start(length))?;
        file.read_to_end(&mut last)?;

        let id = layout.start_of(&last).map(|(id, _)| id);
        // A row that is cut inside its last cell can look whole, so the batch's copy is better.
        let is_rewritten = batch.iter().any(|row| Some(row.id) == id && row.reward.is_some());
        if length == 0 || (layout.is_whole_row(&last) && !is_rewritten) {
            logged.extend(id);
            return Ok(Self { length: length + last.len() as u64, lacks_newline: true, logged });
        }
        if is_rewritten && layout.is_whole_row(&last) || layout.is_cut_row(&last) {
            return Ok(Self { length, lacks_newline: false, logged });
        }
        Err(io::Error::new(io::ErrorKind::InvalidData, "its last line is no row of a decision log"))
    }
}

/// What the rows from some offset to the last newline hold.
struct Scan {
    /// The offset after that newline.
    end: u64,
    rows: usize,
    logged: HashSet<DecisionId>,
    /// Whether they were all rows of a log, and too long to be text inside a quoted cell.
    is_sound: bool,
    /// Whether none of the batch can come before them.
    reaches_back: bool,
}

impl Scan {
    /// Reads ever more of the end, back to before the batch. Unless there has been a crash, the
    /// first try is enough.
    fn far_enough(file: &File, layout: Layout, batch: &[Row], depth: usize) -> io::Result<Self> {
        let (length, mut reach) = (file.metadata()?.len(), 4 * LONGER_THAN_NAMES);
        while reach < length {
            // In CSV the offset may be inside a quoted cell. Only one reading gives sound rows.
            let scan = |is_quoted| Self::new(file, layout, batch, length - reach, is_quoted);
            let outside = scan(false)?;
            let inside = if layout.format == LogFormat::Csv { Some(scan(true)?) } else { None };
            let mut sound = inside.into_iter().chain([outside]).filter(|scan| scan.is_sound);
            if let (Some(scan), None) = (sound.next(), sound.next())
                && (scan.reaches_back || scan.rows >= depth)
            {
                return Ok(scan);
            }
            reach *= 8;
        }
        Self::new(file, layout, batch, 0, false)
    }

    fn new(
        mut file: &File,
        layout: Layout,
        batch: &[Row],
        start: u64,
        mut is_quoted: bool,
    ) -> io::Result<Self> {
        let ids: HashSet<_> = batch.iter().map(|row| row.id).collect();
        let mut earliest = earliest_of_each_replica(batch);
        let mut offset = file.seek(SeekFrom::Start(start))?;
        let mut scan = Self {
            end: start,
            rows: 0,
            logged: HashSet::new(),
            is_sound: false,
            reaches_back: false,
        };
        let (mut reader, mut line) = (BufReader::new(file), Vec::new());
        let (mut first_row, mut row) = (None, None);
        while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            // The first line is only a part of a row, unless it is the file's first.
            if offset == scan.end && (offset > start || start == 0) {
                row = layout.start_of(&line);
                first_row.get_or_insert(offset);
                if row.is_none() && start > 0 && !line.trim_ascii().is_empty() {
                    return Ok(scan);
                }
            }
            offset += line.len() as u64;
            if layout.format == LogFormat::Csv {
                is_quoted ^= line.iter().filter(|&&byte| byte == b'"').count() % 2 == 1;
            }
            line.clear();
            if is_quoted {
                continue;
            }
            scan.end = offset;
            let Some((id, time)) = row.take() else { continue };
            scan.rows += 1;
            scan.logged.extend(ids.get(&id));
            // Decisions close by time and then by number, so one that is earlier in both was
            // logged before the whole batch.
            if earliest.get(&id.replica).is_some_and(|first| id.number < first.0 && time <= first.1)
            {
                earliest.remove(&id.replica);
            }
        }
        scan.is_sound = first_row.is_some_and(|first| scan.end - first > LONGER_THAN_NAMES);
        scan.reaches_back = earliest.is_empty();
        Ok(scan)
    }
}

/// The least number and the least time among each replica's rows.
fn earliest_of_each_replica(batch: &[Row]) -> HashMap<u32, (u64, f64)> {
    let mut earliest = HashMap::new();
    for Row { id, time, .. } in batch {
        let first = earliest.entry(id.replica).or_insert((id.number, *time));
        *first = (id.number.min(first.0), time.min(first.1));
    }
    earliest
}
