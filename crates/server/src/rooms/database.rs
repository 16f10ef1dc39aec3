//! Rooms' facts in SQLite.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use rusqlite::Connection;
use whosenorm_api::{Error, Remedy, Result};
use whosenorm_rooms::room::{Fact, Room};

/// The database's `user_version` is how many of these it has had. A released one never changes.
const MIGRATIONS: [&str; 2] = [
    "CREATE TABLE facts (
    room TEXT NOT NULL,
    key TEXT NOT NULL,
    fact TEXT NOT NULL,
    PRIMARY KEY (room, key)
) WITHOUT ROWID",
    // A round is known by its number and not by its question, so that a second one erases nothing.
    "UPDATE facts SET key = json_array('round', json_extract(fact, '$.round[1].number'))
    WHERE key LIKE '[\"round\",%' AND json_valid(fact)",
];

pub enum Change {
    Keep(String, Fact),
    Erase(String),
}

impl Change {
    fn erases(&self) -> bool {
        match self {
            Self::Keep(_, Fact::Submission(_, submission)) => submission.probe.is_none(),
            Self::Keep(..) => false,
            Self::Erase(_) => true,
        }
    }
}

pub struct Database {
    connection: Connection,
    /// Rooms are also held in memory, so two servers cannot share them.
    _lock: File,
}

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("rooms.sqlite");
        let open = || {
            let lock = fs::create_dir_all(folder)
                .and_then(|()| File::create(folder.join("rooms.lock")))
                .map_err(Error::storage)?;
            lock.try_lock().map_err(|_| {
                Error::storage("another server is using it.").with(Remedy::SeparateDataFolder)
            })?;
            let mut connection = Connection::open(&path).map_err(Error::storage)?;
            migrate(&mut connection)?;
            Ok(Self { connection, _lock: lock })
        };
        open().map_err(|error: Error| error.within(path.display()))
    }

    /// `None` for a room that cannot be read. It stays in the database as it is.
    pub fn rooms(&self) -> Result<BTreeMap<String, Option<Room>>> {
        let read = || -> rusqlite::Result<_> {
            let mut facts: BTreeMap<String, Vec<Option<Fact>>> = BTreeMap::new();
            let mut statement = self.connection.prepare("SELECT room, fact FROM facts")?;
            for row in statement.query_map([], |row| Ok((row.get(0)?, row.get::<_, String>(1)?)))? {
                let (room, fact) = row?;
                facts.entry(room).or_default().push(serde_json::from_str(&fact).ok());
            }
            Ok(facts.into_iter().map(|(code, facts)| (code, facts.into_iter().collect())).collect())
        };
        read().map_err(Error::storage)
    }

    /// All of the changes are on disk when this returns, or none is.
    pub fn commit(&mut self, changes: &[Change]) -> Result<()> {
        let mut write = || {
            let transaction = self.connection.transaction()?;
            for change in changes {
                match change {
                    Change::Keep(room, fact) => transaction
                        .prepare_cached("INSERT OR REPLACE INTO facts VALUES (?1, ?2, ?3)")?
                        .execute((
                            room,
                            fact.key(),
                            serde_json::to_string(fact).expect("facts are plain data"),
                        ))?,
                    Change::Erase(room) => {
                        transaction.execute("DELETE FROM facts WHERE room = ?1", [room])?
                    }
                };
            }
            transaction.commit()
        };
        write().map_err(|error| {
            Error::storage(format!("The server could not save that ({error})."))
        })?;
        if changes.iter().any(Change::erases) {
            // The log still has the erased pages. If it is busy, SQLite writes over them later.
            let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        }
        Ok(())
    }
}

fn migrate(connection: &mut Connection) -> Result<()> {
    let version: u32 = connection
        .pragma_query_value(None, "user_version", |row| row.get(0))
        .map_err(Error::storage)?;
    let Some(due) = MIGRATIONS.get(version as usize..) else {
        return Err(Error::storage(format!(
            "it has version {version}, which is from a later whosenorm. Update whosenorm."
        )));
    };
    let mut run = || {
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON",
        )?;
        let transaction = connection.transaction()?;
        due.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        transaction.commit()
    };
    run().map_err(Error::storage)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_server_and_a_later_version_are_refused_and_an_unreadable_room_is_kept() {
        let folder = tempfile::tempdir().unwrap();
        let refusal = || Database::open(folder.path()).err().unwrap().message;
        let database = Database::open(folder.path()).unwrap();
        assert!(refusal().contains("another server"));
        database
            .connection
            .execute_batch("INSERT INTO facts VALUES ('BBBBBB', 'key', '{broken')")
            .unwrap();
        assert_eq!(database.rooms().unwrap(), [("BBBBBB".into(), None)].into());
        database.connection.pragma_update(None, "user_version", 99).unwrap();
        drop(database);
        assert!(refusal().contains("version 99"));
    }
}
