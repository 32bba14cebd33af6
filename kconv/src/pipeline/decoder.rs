//! The reading half of a pipeline.

use std::sync::Arc;

use converter_core::{
    Data, DecodeContext, Error, ErrorKind, Header, Message, Params, Record, Result, Text, Value,
};

use super::retry::Retries;
use super::stages::{Place, SideStage, Stages};
use super::{Components, key_ids};
use crate::{Format, Plugins, diagnosis};

/// Turns messages into records, as Connect does for a sink: the converters, then the transforms.
///
/// One decoder serves many threads. See the [crate's example](crate).
#[derive(Clone, Debug)]
pub struct Decoder {
    stages: Arc<Stages>,
}

/// Removes the records beyond `kept` when it is dropped, as after an error or a cancellation.
struct PendingRecords<'a> {
    records: &'a mut Vec<Record>,
    kept: usize,
}

impl Decoder {
    /// A decoder with a connector's settings.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn new(params: &Params) -> Result<Self> {
        Self::with_plugins(params, &Plugins::new())
    }

    /// [`new`](Self::new), with plugins of your own.
    ///
    /// # Errors
    ///
    /// A configuration error with every problem.
    pub fn with_plugins(params: &Params, plugins: &Plugins) -> Result<Self> {
        Self::from_components(&Components::from_params(params, plugins))
    }

    /// A decoder with converters and transforms that you have built. See [`Components`].
    ///
    /// # Errors
    ///
    /// A configuration error with every problem in what is left to settings.
    pub fn from_components(components: &Components) -> Result<Self> {
        let stages = Stages::new(components)?;
        if [&stages.key, &stages.value]
            .iter()
            .any(|stage| stage.format == Some(Format::Readable))
        {
            return Err(Error::config("`readable` can only be written")
                .with_help("read such JSON as `plain-json`"));
        }
        Ok(Self {
            stages: Arc::new(stages),
        })
    }

    /// Appends the records of `message` to `out`: one, or none if a transform drops it, or several
    /// if it is a batch.
    ///
    /// # Errors
    ///
    /// A data error for a bad message, with its side, place and field; another kind for trouble
    /// with the registry. An error or a cancellation leaves `out` as it was.
    pub async fn decode(&self, message: &Message<'_>, out: &mut Vec<Record>) -> Result<()> {
        let Stages {
            key, value, chain, ..
        } = &*self.stages;
        let mut unread = message.value.as_deref();
        // Transferia leaves an empty message in the place of a batch of tombstones.
        if value.format == Some(Format::JsonSchema)
            && unread == Some(&[])
            && message.key.is_none()
            && message.headers.is_empty()
        {
            return Ok(());
        }
        if self.stages.refuses_key_ids {
            key_ids::refuse(message)?;
        }
        let mut draft = PendingRecords {
            kept: out.len(),
            records: out,
        };
        let mut batch_values = 0;
        loop {
            let (first, rest) = unread.map(|bytes| value.converter.split(bytes)).unzip();
            // A converter takes its schema id's header out, so each value of a batch needs a fresh
            // copy.
            let mut headers = message.headers.clone();
            // A record is too large to be moved about cheaply, so it is filled where it stays.
            let record = draft.records.push_mut(Record::default());
            record.topic = Text::from(&*message.topic);
            (record.partition, record.offset) = (message.partition, message.offset);
            record.timestamp = message.timestamp;
            for (stage, bytes, data) in [
                (key, message.key.as_deref(), &mut record.key),
                (value, first, &mut record.value),
            ] {
                let mut cx = DecodeContext::new(&message.topic, &mut headers);
                let outcome = match stage.converter.decode_at_once(&mut cx, bytes) {
                    Some(outcome) => outcome,
                    None => stage.converter.decode(&mut cx, bytes).await,
                };
                *data = match outcome {
                    Ok(data) => data,
                    // Boxed, so that the future of the common case stays small.
                    Err(error) => Box::pin(self.retry(error, stage, cx, bytes, message)).await?,
                };
            }
            // The other headers are read last, once those with schema ids have been taken out.
            if !headers.is_empty() {
                record.headers = self.stages.headers.read(headers, Place::of(message))?;
            }
            unread = rest.filter(|rest| !rest.is_empty());
            if unread.is_some() {
                // A batch's records are all held at once, so they share one message's limit.
                batch_values += values_held(record, message);
                let within = value.limits.check_values(batch_values);
                within.map_err(|error| value.locate(error, "read", Place::of(message)))?;
            }
            if !chain.is_empty() && !chain.keeps(record, &self.stages.retry).await? {
                draft.records.pop();
            }
            if unread.is_none() {
                draft.kept = draft.records.len();
                return Ok(());
            }
        }
    }

    /// Tries again if the error is an outage, and the settings allow it.
    async fn retry(
        &self,
        mut error: Error,
        stage: &SideStage,
        mut cx: DecodeContext<'_>,
        bytes: Option<&[u8]>,
        message: &Message<'_>,
    ) -> Result<Data> {
        let mut retries = Retries::new(&self.stages.retry);
        loop {
            // The place is added before waiting, so that the warning about the retry has it too.
            error = stage.locate(
                with_advice(error, stage, bytes, message),
                "read",
                Place::of(message),
            );
            retries.wait(error).await?;
            match stage.converter.decode(&mut cx, bytes).await {
                Ok(data) => return Ok(data),
                Err(next) => error = next,
            }
        }
    }

    pub(super) fn stages(&self) -> &Stages {
        &self.stages
    }
}

impl Drop for PendingRecords<'_> {
    #[inline]
    fn drop(&mut self) {
        self.records.truncate(self.kept);
    }
}

/// The values in a record of a batch, and as many more as would fill the memory that the record
/// itself takes, with its copy of the message's key and headers.
#[inline(never)]
fn values_held(record: &Record, message: &Message<'_>) -> usize {
    fn inside(value: &Value) -> usize {
        match value {
            Value::Array(values) | Value::Struct(values) => {
                values.len() + values.iter().map(inside).sum::<usize>()
            }
            Value::Map(map) => map
                .iter()
                .map(|(key, value)| 2 + inside(key) + inside(value))
                .sum(),
            _ => 0,
        }
    }
    let header_size = |it: &Header| {
        size_of::<Header<Data>>() + it.name.len() + it.value.as_ref().map_or(0, Vec::len)
    };
    let size = size_of::<Record>()
        + message.key.as_deref().map_or(0, <[u8]>::len)
        + message.headers.iter().map(header_size).sum::<usize>();
    inside(record.key.value()) + inside(record.value.value()) + size / size_of::<Value>()
}

#[cold]
fn with_advice(
    error: Error,
    stage: &SideStage,
    bytes: Option<&[u8]>,
    message: &Message<'_>,
) -> Error {
    match bytes {
        Some(bytes @ [_, ..]) if error.kind() == ErrorKind::Data => diagnosis::advise(
            error,
            stage.format,
            &stage.class,
            bytes,
            stage.side,
            &message.headers,
        ),
        _ => error,
    }
}
