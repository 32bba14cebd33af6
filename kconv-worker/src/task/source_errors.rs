//! A source's bad records: those that fail on their way, and those that the broker refuses later.

use std::sync::Arc;

use kconv::{
    Encoder, Error, ErrorKind, Format, Limits, MessageBuffer, Params, Record, Result, Side,
};
use kconv_kafka::Refusal;

use super::bad_records::Step;
use super::job::Job;
use super::source::Source;
use crate::Position;

/// What a message was made from.
#[derive(Clone)]
pub(super) enum Origin {
    /// One record, which is kept if its dead letter may be needed.
    Record(Option<Arc<Record>>),
    /// Several, so that none can be skipped alone.
    Batch,
}

impl Source<'_> {
    /// Gives the error back unless it is tolerated.
    pub(super) async fn reject(
        &self,
        error: Error,
        origin: Origin,
        position: Option<&(Position, Position)>,
        step: Step,
    ) -> Result<()> {
        let places = position
            .iter()
            .map(|(partition, offset)| format!("at {offset} of {partition}"));
        let (error, mut letters) = (places.fold(error, Error::context), MessageBuffer::new());
        match origin {
            Origin::Batch => return Err(error),
            Origin::Record(Some(record)) if error.kind() == ErrorKind::Data => {
                let mut envelope = self.envelope.clone();
                let wrapped = envelope
                    .encode(Arc::unwrap_or_clone(record), &mut letters)
                    .await;
                wrapped.map_err(|it| it.context("cannot keep a bad record as a dead letter"))?;
            }
            Origin::Record(_) => {}
        }
        let letter = letters.drain().next().unwrap_or_default();
        self.bad_records.handle(error, &letter, step).await
    }

    /// Deals with refusals until a delivery fails, or one is not tolerated.
    pub(super) async fn watch_deliveries(&self) -> Result<()> {
        loop {
            self.producer.wait_for_refusals().await?;
            self.reject_refused().await?;
        }
    }

    /// Later offsets were noted before these letters were sent, so those are waited for here.
    pub(super) async fn reject_refused(&self) -> Result<()> {
        let mut numbers = Vec::new();
        for Refusal {
            number,
            error,
            origin,
            ..
        } in self.producer.take_refusals()
        {
            let position = self.progress.borrow().position_of_message(number);
            self.reject(error, origin, position.as_ref(), Step::Produce)
                .await?;
            numbers.push(number);
        }
        self.bad_records.settle().await?;
        numbers
            .into_iter()
            .for_each(|number| self.producer.pass(number));
        Ok(())
    }
}

/// JsonConverter as it loses least: with its envelope, and with nulls left alone.
pub(super) fn envelope(job: &Job<'_>) -> Result<Encoder> {
    let limits = job
        .definition
        .plugins
        .read_settings(job.definition.params(), Limits::SETTINGS)?;
    let mut params: Params = limits.params().clone();
    params.retain(|name| name.starts_with("limits."));
    for side in [Side::Key, Side::Value] {
        params = Format::Json.params(side).over(&params);
        params.insert(
            format!("{side}.converter.replace.null.with.default"),
            "false",
        );
    }
    Encoder::new(&params)
}
