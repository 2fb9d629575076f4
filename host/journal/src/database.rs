//! Opening a database in the latest format.

use std::path::Path;
use std::time::Duration;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, TransactionBehavior};

use crate::JournalError;

const PATIENCE: Duration = Duration::from_secs(10);
/// Each process that opens the database alone reads all of its log.
const MAX_LOG_BYTES_AT_OPEN: u64 = 512 << 10;

/// Each of `formats` is the SQL that makes that format of the one before it.
pub(crate) fn open(path: &Path, formats: &[&str]) -> Result<Connection, JournalError> {
    let unopened = |cause| JournalError::Open { path: path.into(), cause };
    let mut db = Connection::open(path).map_err(unopened)?;
    let format = prepare(&mut db, formats).map_err(unopened)?;
    if format as usize > formats.len() {
        return Err(JournalError::Newer { path: path.into(), format });
    }
    let log =
        path.with_file_name(format!("{}-wal", path.file_name().unwrap_or_default().display()));
    if log.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES_AT_OPEN) {
        empty_log(&db)?;
    }
    Ok(db)
}

/// Brings an empty or older database up to date, and gives its format.
fn prepare(db: &mut Connection, formats: &[&str]) -> rusqlite::Result<u32> {
    db.busy_timeout(PATIENCE)?;
    // Moving the log into the database at every exit would cost each command two syncs.
    db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    db.pragma_update(None, "synchronous", "NORMAL")?;
    db.pragma_update(None, "foreign_keys", true)?;
    // At all times, since rows that move between pages would leave copies which no deletion finds.
    db.pragma_update(None, "secure_delete", true)?;
    let format =
        |db: &Connection| db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0));
    if (format(db)? as usize) < formats.len() {
        // This is the one statement for which SQLite does not wait its turn.
        while let Err(error) =
            db.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")
        {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) {
                return Err(error);
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for (number, sql) in (1_u32..).zip(formats).skip(format(&db)? as usize) {
            db.execute_batch(sql)?;
            db.pragma_update(None, "user_version", number)?;
        }
        db.commit()?;
    }
    format(db)
}

/// The log also holds what has been deleted. If another process is at work, it is left to that one.
pub(crate) fn empty_log(db: &Connection) -> rusqlite::Result<()> {
    db.busy_timeout(Duration::ZERO)?;
    let _ = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
    db.busy_timeout(PATIENCE)
}
