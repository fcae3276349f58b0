use std::collections::VecDeque;

use crate::batch::Batch;
use crate::{Result, Row, Table};

/// Keeps back the last part of a table whose length is not known, in one pass.
///
/// ```
/// use bandit_table::{Holdout, Input};
///
/// let mut table = Input::reader("t", &b"x\n1\n2\n3\n4"[..]).open(&[])?;
/// let (mut holdout, mut lines) = (Holdout::new(0.25), Vec::new());
/// while let Some(row) = holdout.next_row(&mut table)? {
///     lines.push(row.line());
/// }
/// assert_eq!(lines, [2, 3, 4]);
/// assert_eq!(holdout.rows(&table).map(|row| row.line()).collect::<Vec<_>>(), [5]);
/// # Ok::<(), bandit_table::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Holdout {
    share: f64,
    /// The rows kept back, in batches that each come from one part of the table.
    batches: VecDeque<(usize, Batch)>,
    /// The rows of the first batch that have been passed on.
    passed: usize,
    bytes: usize,
    rows_read: u64,
    rows_kept: u64,
    /// A batch that has been passed on, whose memory the next one reuses.
    spare: Batch,
}

impl Holdout {
    /// No more rows are kept back than hold about this many bytes.
    pub const MAX_BYTES: usize = 256 << 20;

    /// Keeps back this `share` of the rows, rounded down.
    pub fn new(share: f64) -> Self {
        Self { share, ..Self::default() }
    }

    /// The next row of `table` that is not in its last part.
    ///
    /// # Errors
    /// As [`Table::next_row`].
    pub fn next_row<'a>(&'a mut self, table: &'a mut Table) -> Result<Option<Row<'a>>> {
        if self.batches.front().is_some_and(|(_, batch)| batch.len() == self.passed) {
            (_, self.spare) = self.batches.pop_front().unwrap_or_default();
            (self.bytes, self.passed) = (self.bytes - self.spare.size(), 0);
            self.spare.clear();
        }
        while self.rows_kept as f64 <= self.share * self.rows_read as f64
            && self.bytes <= Self::MAX_BYTES
        {
            if table.next_row()?.is_none() {
                return Ok(None);
            }
            self.keep(table);
        }
        (self.rows_kept, self.passed) = (self.rows_kept - 1, self.passed + 1);
        Ok(self.batches.front().map(|first| row_of(table, first, self.passed - 1)))
    }

    /// The rows kept back from `table`. They are its last part once `next_row` has given `None`.
    pub fn rows<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = Row<'a>> {
        let rows =
            move |kept: &'a (_, Batch)| (0..kept.1.len()).map(move |row| row_of(table, kept, row));
        self.batches.iter().flat_map(rows).skip(self.passed)
    }

    /// Keeps back the table's current row.
    fn keep(&mut self, table: &Table) {
        const BATCH_BYTES: usize = 16 << 10;
        let has_room =
            |(part, batch): &(_, Batch)| *part == table.current && batch.size() < BATCH_BYTES;
        if !self.batches.back().is_some_and(has_room) {
            self.bytes += self.spare.size();
            self.batches.push_back((table.current, std::mem::take(&mut self.spare)));
        }
        let (_, batch) = self.batches.back_mut().expect("there is a batch with room");
        self.bytes -= batch.size();
        batch.push(table.row().cells);
        self.bytes += batch.size();
        (self.rows_read, self.rows_kept) = (self.rows_read + 1, self.rows_kept + 1);
    }
}

fn row_of<'a>(table: &'a Table, (part, batch): &'a (usize, Batch), place: usize) -> Row<'a> {
    Row { heading: &table.heading, dialect: &table.dialects[*part], cells: batch.row(place) }
}

#[cfg(test)]
#[test]
fn every_row_comes_once_across_batches_and_files() -> Result<()> {
    use crate::{Column, Input};

    let file = |numbers: std::ops::Range<u32>| {
        let text = numbers.fold("x\n".to_owned(), |text, number| text + &format!("{number}\n"));
        Input::reader("t", std::io::Cursor::new(text))
    };
    for (share, kept) in [(0.0, 0), (0.25, 1750), (0.9, 6300)] {
        let mut table = file(0..6000).and(file(6000..7000)).open(&[])?;
        let (mut holdout, mut next) = (Holdout::new(share), 0..7000);
        while let Some(row) = holdout.next_row(&mut table)? {
            assert_eq!(row.count(Column(0)).ok(), next.next());
        }
        assert_eq!(next.end - next.start, kept);
        assert!(holdout.rows(&table).map(|row| row.count(Column(0)).unwrap()).eq(next));
    }
    Ok(())
}
