//! Prints a database's rows and then its changes, and goes on where the last run stopped.
//!
//! ```console
//! $ cargo run -p kconv-postgres --example follow_changes -- shop.json shop.offset
//! ```
//!
//! The first file has the connector's settings. The second keeps the offset.

use std::error::Error;
use std::io::{ErrorKind, Write};
use std::path::Path;

use kconv::Params;
use kconv_postgres::{ChangeStream, Event, Position};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, settings, offset_file] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: follow_changes SETTINGS OFFSET_FILE".into());
    };
    let stored = load(offset_file.as_ref())?;
    let mut changes = ChangeStream::connect(&Params::load(settings)?, stored.as_ref()).await?;
    let mut out = std::io::stdout();

    while let Some(batch) = changes.next_batch().await? {
        let mut checkpoint = None;
        for event in batch.events() {
            match event? {
                Event::Change(change) => {
                    let row = change.after.or(change.before).unwrap_or_default();
                    writeln!(
                        out,
                        "{:?} {} {row:?}",
                        change.operation,
                        change.table.name()
                    )?;
                }
                Event::Checkpoint(offset) => checkpoint = Some(offset),
                _ => {}
            }
        }
        // First the changes are stored, then the offset, and only then may the server forget them.
        if let Some(offset) = checkpoint {
            out.flush()?;
            store(&offset, offset_file.as_ref())?;
            changes.confirm(&offset)?;
        }
    }
    Ok(changes.close().await?)
}

fn load(path: &Path) -> Result<Option<Position>> {
    match std::fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        json => Ok(Some(serde_json::from_slice(&json?)?)),
    }
}

/// A crash leaves the old offset or the new one, and never a part.
fn store(offset: &Position, path: &Path) -> Result<()> {
    let draft = path.with_added_extension("draft");
    let mut file = std::fs::File::create(&draft)?;
    write!(file, "{offset}")?;
    file.sync_all()?;
    Ok(std::fs::rename(draft, path)?)
}
