//! PostgreSQL's replication stream. The parser is private to its crate, so it is compiled here too.

#[expect(dead_code, unused_imports, reason = "only the parsers are called")]
#[path = "../../../connectors/postgres/src/protocol/mod.rs"]
mod protocol;

use kconv::Result;
use protocol::pgoutput::{Message, Packet};
use protocol::{RowFormat, Values};

use crate::input::Input;

/// The body is one `CopyData`, and is also read as a query's row.
pub fn packet(input: &Input<'_>) -> Result<()> {
    if let Ok(values) = Values::new(input.body, RowFormat::Selected) {
        values.take_while(Result::is_ok).for_each(drop);
    }
    if let Packet::Data {
        message: Message::Change(change),
        ..
    } = Packet::parse(input.body)?
    {
        for row in change.old.into_iter().chain(change.new) {
            let values = Values::new(row.bytes, row.format).expect("a row that has been measured");
            values.collect::<Result<Vec<_>>>()?;
        }
    }
    Ok(())
}
