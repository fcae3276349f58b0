//! Creates the tables of `schema.sql`, and checks their version.

use crate::database::{Connection, values};
use crate::{DatabaseError, StoreError};

const VERSION: i64 = 1;

/// Compressing a large model would take longer than writing it. And where a page has room for a
/// rewarded copy of each of its rows, a reward changes no index.
const POSTGRES_STORAGE: &str = "
    ALTER TABLE bandit_states ALTER json SET STORAGE EXTERNAL;
    ALTER TABLE bandit_updates ALTER json SET STORAGE EXTERNAL;
    ALTER TABLE bandit_pending SET (fillfactor = 50)";

pub(crate) fn prepare(connection: &mut Connection, create: bool) -> Result<(), StoreError> {
    let found = match version(connection)? {
        Some(found) => found,
        None if create => create_tables(connection)?,
        None => return Err(DatabaseError::damaged("it has no table bandit_schema").into()),
    };
    if found > VERSION {
        return Err(StoreError::NewerSchema { found, supported: VERSION });
    }
    // A copy made by `VACUUM INTO` or from a dump has lost the mode.
    if create { Ok(connection.use_write_ahead_log()?) } else { Ok(()) }
}

/// Makes a transaction the only one that creates tables or experiments, until it ends.
pub(crate) fn lock_for_creation(connection: &mut Connection) -> Result<(), DatabaseError> {
    if connection.is_sqlite() {
        return Ok(());
    }
    // The number is "bandit" in ASCII.
    connection.script("SELECT pg_advisory_xact_lock(108170603424116)")
}

fn version(connection: &mut Connection) -> Result<Option<i64>, DatabaseError> {
    let tables = match connection.is_sqlite() {
        true => "SELECT count(*) FROM sqlite_schema WHERE name = 'bandit_schema'",
        false => {
            "SELECT count(*) FROM pg_class
             WHERE relname = 'bandit_schema' AND pg_table_is_visible(oid)"
        }
    };
    let exists = connection.number(tables, &[])? > 0;
    exists.then(|| connection.number("SELECT version FROM bandit_schema", &[])).transpose()
}

/// Returns the version of the tables, which another process may have created meanwhile.
fn create_tables(connection: &mut Connection) -> Result<i64, DatabaseError> {
    connection.use_write_ahead_log()?;
    connection.transaction(|connection| {
        lock_for_creation(connection)?;
        if let Some(found) = version(connection)? {
            return Ok(found);
        }
        let tables = include_str!("schema.sql");
        if connection.is_sqlite() {
            connection.script(&tables.replace("/*WITHOUT ROWID*/", "WITHOUT ROWID"))?;
        } else {
            connection.script(tables)?;
            connection.script(POSTGRES_STORAGE)?;
        }
        connection.execute("INSERT INTO bandit_schema VALUES ($1)", &values![VERSION])?;
        Ok(VERSION)
    })
}
