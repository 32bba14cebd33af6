//! Reading and writing a topic from a program that has no runtime.

mod reader;
mod selection;
mod writer;

use std::time::Duration;

use kconv::{Params, Providers, Result, Setting, Settings};

pub use self::reader::{Batch, TopicReader};
pub use self::selection::{End, Selection, Start};
pub use self::writer::TopicWriter;
pub(crate) use self::writer::producer_params;
use crate::Admin;
use crate::settings::{self, Client};

const API_TIMEOUT: Setting = Setting::integer(
    "default.api.timeout.ms",
    "How long to wait for a broker's answer.",
)
.between(1, i32::MAX as i64)
.with_default("15000");

/// Lays a client's settings over `defaults`, and makes sure that they are right and reach a broker.
/// Also gives the time that a question to it may take.
fn connect(
    params: &Params,
    defaults: &[(&str, &str)],
    client: Client,
) -> Result<(Params, Duration)> {
    let params = Providers::new(params).expand(params, &[Setting::text("*", "")])?;
    let millis = Settings::read_among_others(&params, &[API_TIMEOUT])?.size(&API_TIMEOUT);
    let timeout = Duration::from_millis(millis as u64);
    let defaults = Params::from_iter(defaults.iter().copied()).with("client.id", "kconv");
    let params = params.over(&defaults);
    settings::check(&params, client)?;
    // A client would try for ever, and a command should say at once what is wrong.
    Admin::new(&settings::connection(&params))?.cluster_id_blocking(timeout)?;
    Ok((params, timeout))
}
