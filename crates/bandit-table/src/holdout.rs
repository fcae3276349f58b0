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
#[derive(Debug)]
pub struct Holdout {
    share: f64,
    /// The rows kept back, each with its part.
    kept: VecDeque<(usize, Batch)>,
    bytes: usize,
    rows_read: u64,
    /// The row that was last passed on, whose memory the next one reuses.
    passed: Option<(usize, Batch)>,
}

impl Holdout {
    /// No more rows are kept back than hold about this many bytes.
    pub const MAX_BYTES: usize = 256 << 20;

    /// Keeps back this `share` of the rows, rounded down.
    pub fn new(share: f64) -> Self {
        Self { share, kept: VecDeque::new(), bytes: 0, rows_read: 0, passed: None }
    }

    /// The next row of `table` that is not in its last part.
    ///
    /// # Errors
    /// As [`Table::next_row`].
    pub fn next_row<'a>(&'a mut self, table: &'a mut Table) -> Result<Option<Row<'a>>> {
        while self.kept.len() as f64 <= self.share * self.rows_read as f64
            && self.bytes <= Self::MAX_BYTES
        {
            if table.next_row()?.is_none() {
                return Ok(None);
            }
            self.rows_read += 1;
            let mut spare = self.passed.take().unwrap_or_default().1;
            spare.clear();
            spare.push(table.row().cells);
            self.bytes += spare.size();
            self.kept.push_back((table.current, spare));
        }
        let Some(next) = self.kept.pop_front() else { return Ok(None) };
        self.bytes -= next.1.size();
        Ok(Some(row_of(table, self.passed.insert(next))))
    }

    /// The rows kept back from `table`. They are its last part once `next_row` has given `None`.
    pub fn rows<'a>(&'a self, table: &'a Table) -> impl ExactSizeIterator<Item = Row<'a>> {
        self.kept.iter().map(|kept| row_of(table, kept))
    }
}

fn row_of<'a>(table: &'a Table, (part, batch): &'a (usize, Batch)) -> Row<'a> {
    Row { heading: &table.heading, dialect: &table.dialects[*part], cells: batch.row(0) }
}
