//! The closed decisions. Reading them needs no policy.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use bandit_live::{DecisionId, LogFormat, Row};

use crate::database::{self, CHUNK, Connection, Result, values};
use crate::{DatabaseError, Store, StoreError};

/// The rows that an experiment's log had when [`Store::log`] was called, in the order of closing.
///
/// It reads a chunk at a time and holds no lock in between. It ends after an error.
#[derive(Debug)]
pub struct Log {
    store: Store,
    experiment: String,
    /// The positions that have not been read.
    positions: std::ops::Range<i64>,
    chunk: std::vec::IntoIter<(i64, Row)>,
}

impl Log {
    /// The next rows with their positions, or `None` at the end.
    fn next_chunk(&mut self) -> Result<Option<Vec<(i64, Row)>>> {
        let std::ops::Range { start, end } = std::mem::take(&mut self.positions);
        if start >= end {
            return Ok(None);
        }
        let sql = r#"SELECT position, id, time, arm, reward, propensity, "user", period, offered,
                     eligible, least_propensity, page, slot, features FROM bandit_log
                     WHERE experiment = $1 AND position >= $2 AND position < $3
                     ORDER BY position LIMIT $4"#;
        let values = values![&*self.experiment, start, end, CHUNK as i64];
        let rows = self.store.database.with(|db| db.query(sql, &values, read))?;
        self.positions = rows.last().map_or(end, |(position, _)| position + 1)..end;
        Ok(Some(rows))
    }
}

impl Iterator for Log {
    type Item = Result<Row, StoreError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.chunk.len() == 0 {
            match self.next_chunk().transpose()? {
                Ok(rows) => self.chunk = rows.into_iter(),
                Err(error) => return Some(Err(error.into())),
            }
        }
        self.chunk.next().map(|(_, row)| Ok(row))
    }
}

impl Store {
    /// Streams the closed decisions of an experiment, whatever its policy is.
    ///
    /// # Errors
    /// If there is no such experiment, or the database fails.
    pub fn log(&self, experiment: &str) -> Result<Log, StoreError> {
        crate::store::check_name(experiment)?;
        let logged = self.database.with(|db| logged(db, experiment))?;
        let end = logged.ok_or_else(|| StoreError::UnknownExperiment(experiment.into()))?;
        let (store, chunk) = (self.clone(), Vec::new().into_iter());
        Ok(Log { store, experiment: experiment.into(), positions: 0..end, chunk })
    }

    /// Writes an experiment's whole log to `out`, and returns the number of rows.
    ///
    /// # Errors
    /// If there is no such experiment, or the database or `out` fails.
    pub fn export(
        &self,
        experiment: &str,
        format: LogFormat,
        out: impl Write,
    ) -> Result<u64, StoreError> {
        let (mut written, mut failure) = (0, None);
        let rows =
            self.log(experiment)?.map_while(|row| row.map_err(|why| failure = Some(why)).ok());
        let mut out = std::io::BufWriter::new(out);
        let wrote = format.write_rows(&mut out, rows.inspect(|_| written += 1), true);
        wrote.and_then(|()| out.flush()).map_err(StoreError::Export)?;
        failure.map_or(Ok(written), Err)
    }

    /// Moves the closed decisions that were made `before` a time to the end of the log file at
    /// `path`, and returns their number. What the policy has learnt stays.
    ///
    /// A row is deleted only once it is on the disk. After an error or a kill, call it again with
    /// the same arguments, and no row is lost or written twice.
    ///
    /// # Errors
    /// If there is no such experiment, the file is not a log in this format with all the columns,
    /// or the database or the file fails.
    pub fn archive(
        &self,
        experiment: &str,
        before: Duration,
        format: LogFormat,
        path: impl AsRef<Path>,
    ) -> Result<u64, StoreError> {
        self.remove_rows(experiment, before, |rows| Ok(format.append_rows(&path, rows)?))
    }

    /// Deletes the closed decisions that were made `before` a time, and returns their number. What
    /// the policy has learnt stays.
    ///
    /// # Errors
    /// If there is no such experiment, or the database fails. Chunks that were deleted stay so.
    pub fn prune(&self, experiment: &str, before: Duration) -> Result<u64, StoreError> {
        self.remove_rows(experiment, before, |_| Ok(()))
    }

    fn remove_rows(
        &self,
        experiment: &str,
        before: Duration,
        mut keep: impl FnMut(&[Row]) -> Result<(), StoreError>,
    ) -> Result<u64, StoreError> {
        let (mut log, before, mut removed) = (self.log(experiment)?, before.as_secs_f64(), 0);
        while let Some(chunk) = log.next_chunk()? {
            let (positions, rows): (Vec<_>, Vec<_>) =
                chunk.into_iter().filter(|(_, row)| row.time < before).unzip();
            let (Some(&first), Some(&last)) = (positions.first(), positions.last()) else {
                continue;
            };
            keep(&rows)?;
            let sql = "DELETE FROM bandit_log
                       WHERE experiment = $1 AND position BETWEEN $2 AND $3 AND time < $4";
            let values = values![experiment, first, last, before];
            removed += self.database.with(|db| db.execute(sql, &values))?;
        }
        Ok(removed)
    }
}

/// Adds rows to an experiment's log. The experiment must be locked.
pub(crate) fn append(db: &mut Connection, experiment: &str, rows: &[Row]) -> Result<()> {
    let first = logged(db, experiment)?.unwrap_or(0);
    let ids = Vec::from_iter(
        rows.iter().map(|row| (row.id.to_string(), row.page.map(|id| id.to_string()))),
    );
    let whole = |number: Option<u64>| number.map(|number| number as i64);
    let cells =
        Vec::from_iter(rows.iter().zip(&ids).zip(first..).map(|((row, (id, page)), position)| {
            values![
                position,
                id.as_str(),
                row.time,
                row.arm.as_str(),
                row.reward,
                row.propensity,
                row.user.as_deref(),
                whole(row.period),
                whole(row.offered),
                row.eligible.as_deref(),
                row.least_propensity,
                page.as_deref(),
                whole(row.slot),
                row.features.as_deref(),
            ]
        }));
    let sql = "INSERT INTO bandit_log
               SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15 /*FROM rows*/";
    db.execute_each(sql, &values![experiment], &cells)?;
    let sql = "UPDATE bandit_experiments SET logged = $2 WHERE name = $1 AND logged < $2";
    db.execute(sql, &values![experiment, first + rows.len() as i64]).map(drop)
}

/// The position of an experiment's next row, if the experiment exists.
fn logged(db: &mut Connection, experiment: &str) -> Result<Option<i64>> {
    let sql = "SELECT logged FROM bandit_experiments WHERE name = $1";
    db.find(sql, &values![experiment], |row| row.get(0))
}

fn read(row: database::Row<'_>) -> Result<(i64, Row)> {
    let id = |text: String| text.parse::<DecisionId>().map_err(DatabaseError::damaged);
    let whole = |column| Ok(row.get::<Option<i64>>(column)?.map(|number| number as u64));
    let cells = Row {
        id: id(row.get(1)?)?,
        time: row.get(2)?,
        arm: row.get(3)?,
        reward: row.get(4)?,
        propensity: row.get(5)?,
        user: row.get(6)?,
        period: whole(7)?,
        offered: whole(8)?,
        eligible: row.get(9)?,
        least_propensity: row.get(10)?,
        page: row.get::<Option<String>>(11)?.map(id).transpose()?,
        slot: whole(12)?,
        features: row.get(13)?,
    };
    Ok((row.get(0)?, cells))
}
