//! A connection to a SQLite file.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use rusqlite::types::Assign;
use rusqlite::{CachedStatement, ErrorCode, OpenFlags, ToSql, ffi, params_from_iter};

use super::{Result, Row, Value};
use crate::{DatabaseError, Failure, Options, lock};

/// The longest time between two tries for a lock.
pub(super) const LONGEST_PAUSE: Duration = Duration::from_millis(1);

/// Asks SQLite, which unlike a plain read keeps the locks that this process has on the file.
pub(super) fn is_at(path: &Path) -> bool {
    // SQLite takes an empty file for a database, and reading a pipe would use it up.
    if !path.metadata().is_ok_and(|file| file.is_file() && file.len() >= 512) {
        return false;
    }
    // The leading dot keeps a name that starts with `file:` from being read as a URI.
    let (path, flags) = (Path::new(".").join(path), OpenFlags::SQLITE_OPEN_READ_ONLY);
    rusqlite::Connection::open_with_flags(path, flags).is_ok_and(|connection| {
        let failure = connection.execute_batch("PRAGMA schema_version").err();
        failure.and_then(|error| error.sqlite_error_code()) != Some(ErrorCode::NotADatabase)
    })
}

pub(super) struct Location(PathBuf);

impl Location {
    pub(super) fn new(path: &Path, options: &Options) -> Result<Self> {
        let failed = |cause: std::io::Error| {
            let failure = match cause.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Failure::Full,
                ErrorKind::ReadOnlyFilesystem => Failure::ReadOnly,
                _ => Failure::Unreachable,
            };
            DatabaseError::new(failure, format_args!("{}: {cause}", path.display()))
        };
        // Later connections must find the same file, whatever the working folder is by then.
        let path = std::path::absolute(path).map_err(failed)?;
        // Closing any handle on a file drops the process's locks on it, so no other thread may
        // connect while the new file is open here.
        static CREATING: Mutex<()> = Mutex::new(());
        let _creating = lock(&CREATING);
        if options.create && !path.try_exists().map_err(failed)? {
            let mut file = OpenOptions::new();
            // It holds users' keys. SQLite gives its side files the same mode.
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
            file.append(true).create(true).open(&path).map_err(failed)?;
        }
        if path.metadata().map_err(failed)?.is_dir() {
            return Err(failed(ErrorKind::IsADirectory.into()));
        }
        Ok(Self(path))
    }

    pub(super) fn connect(&self, options: &Options) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut raw = rusqlite::Connection::open_with_flags(&self.0, flags).map_err(failed)?;
        raw.set_prepared_statement_cache_capacity(64);
        // SQLite's own handler backs off to 100 ms, and so starves behind a busy writer.
        let (timeout, mut since) = (options.timeout, Instant::now());
        let wait = move |tries: i32| {
            if tries == 0 {
                since = Instant::now();
            }
            thread::sleep(LONGEST_PAUSE / (16 >> tries.min(4)));
            since.elapsed() < timeout
        };
        raw.busy_handler(Some(wait)).map_err(failed)?;
        let mut connection = Connection { raw, timeout };
        // macOS flushes the drive's own cache only with `fullfsync`.
        connection.script(match options.sync {
            true => "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON",
            false => "PRAGMA synchronous = NORMAL; PRAGMA checkpoint_fullfsync = ON",
        })?;
        connection.script("PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 67108864")?;
        Ok(connection)
    }
}

pub(crate) struct Connection {
    raw: rusqlite::Connection,
    timeout: Duration,
}

impl Connection {
    /// The file keeps this mode.
    pub(super) fn use_write_ahead_log(&mut self) -> Result<()> {
        // When two processes switch at once, SQLite refuses one without waiting.
        let start = Instant::now();
        loop {
            match self.script("PRAGMA journal_mode = WAL") {
                Err(error) if error.failure == Failure::Busy && start.elapsed() < self.timeout => {
                    thread::sleep(LONGEST_PAUSE);
                }
                outcome => return outcome,
            }
        }
    }

    pub(super) fn script(&mut self, sql: &str) -> Result<()> {
        self.raw.execute_batch(sql).map_err(failed)
    }

    pub(super) fn query<T>(
        &mut self,
        sql: &str,
        values: &[Value<'_>],
        mut read: impl FnMut(Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.prepare(sql)?;
        let mut rows = statement.query(params_from_iter(values)).map_err(failed)?;
        let mut results = Vec::new();
        while let Some(row) = rows.next().map_err(failed)? {
            results.push(read(Row::Sqlite(row))?);
        }
        Ok(results)
    }

    pub(super) fn execute(&mut self, sql: &str, values: &[Value<'_>]) -> Result<u64> {
        let failed = if self.raw.is_autocommit() { failed_commit } else { failed };
        Ok(self.prepare(sql)?.execute(params_from_iter(values)).map_err(failed)? as u64)
    }

    pub(super) fn execute_each<const N: usize>(
        &mut self,
        sql: &str,
        shared: &[Value<'_>],
        rows: &[[Value<'_>; N]],
    ) -> Result<Vec<bool>> {
        if self.raw.is_autocommit() {
            self.begin()?;
            let changed = self.execute_each(sql, shared, rows)?;
            return self.commit().map(|()| changed);
        }
        let mut statement = self.prepare(sql)?;
        let run = |row| statement.execute(params_from_iter(shared.iter().chain(row)));
        rows.iter().map(run).map(|changed| Ok(changed.map_err(failed)? > 0)).collect()
    }

    /// A transaction that began as a reader could not wait for its turn to write.
    pub(super) fn begin(&mut self) -> Result<()> {
        self.prepare("BEGIN IMMEDIATE")?.execute([]).map(drop).map_err(failed)
    }

    pub(super) fn commit(&mut self) -> Result<()> {
        self.prepare("COMMIT")?.execute([]).map(drop).map_err(failed_commit)
    }

    pub(super) fn is_in_transaction(&self) -> bool {
        !self.raw.is_autocommit()
    }

    fn prepare(&self, sql: &str) -> Result<CachedStatement<'_>> {
        let sql = sql.replace("FOR UPDATE", "").replace("SKIP LOCKED", "");
        self.raw.prepare_cached(&sql.replace('$', "?")).map_err(failed)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, parameter: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Integer(value) => value.to_sql(parameter),
            Self::Real(value) => value.to_sql(parameter),
            Self::Text(value) => value.to_sql(parameter),
        }
    }
}

fn failed(error: rusqlite::Error) -> DatabaseError {
    let failure = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::FileLockingProtocolFailed) => Failure::Busy,
        Some(ErrorCode::DiskFull) => Failure::Full,
        _ if error.sqlite_extended_error_code() == Some(ffi::SQLITE_IOERR_SHMSIZE) => Failure::Full,
        Some(ErrorCode::ReadOnly | ErrorCode::PermissionDenied) => Failure::ReadOnly,
        Some(ErrorCode::CannotOpen) => Failure::Unreachable,
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Failure::Damaged,
        _ => Failure::Other,
    };
    DatabaseError::new(failure, error)
}

/// After a failed sync the commit is in the file, and a later start may find it there.
fn failed_commit(error: rusqlite::Error) -> DatabaseError {
    match error.sqlite_extended_error_code() {
        Some(ffi::SQLITE_IOERR_FSYNC) => DatabaseError::new(Failure::Uncertain, error),
        _ => failed(error),
    }
}
