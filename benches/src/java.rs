//! Java's converters, each in a JVM of its own for each workload.

use std::collections::HashMap;
use std::process::Command;
use std::{env, fs};

use kconv::Format;

use crate::sample::{is_same, length_prefixed, unprefixed};
use crate::targets::Both;
use crate::{Codec, Result, Sample, Workload, ensure, repository};

/// How long one JVM encodes and decodes in turn.
const SECONDS: &str = "8";

/// Java's times, measured when they are first asked for.
pub(crate) struct Java {
    /// Kafka's JsonConverter, and Confluent's converters if the user has them.
    class_path: String,
    has_confluent: bool,
    measured: HashMap<(Format, &'static str), Both>,
}

impl Java {
    pub(crate) fn new() -> Self {
        let [kafka, confluent] = ["KAFKA_CLASSPATH", "CONFLUENT_CLASSPATH"]
            .map(|name| env::var(name).unwrap_or_default());
        let has_confluent = !confluent.is_empty();
        let class_path = if has_confluent {
            format!("{confluent}:{kafka}")
        } else {
            kafka
        };
        Self {
            class_path,
            has_confluent,
            measured: HashMap::new(),
        }
    }

    pub(crate) fn is_estimated(&self, format: Format) -> bool {
        format.needs_registry() && !self.has_confluent
    }

    /// What follows a figure that rests on an estimate.
    pub(crate) fn mark(&self, format: Format) -> &'static str {
        if self.is_estimated(format) { "†" } else { "" }
    }

    /// Nanoseconds for each record.
    pub(crate) fn nanos(&mut self, format: Format, workload: &Workload) -> Result<Both> {
        if self.is_estimated(format) {
            let [encode, decode] = self.nanos(Format::Json, workload)?;
            let factors = times_json_converter(format, workload.name)?;
            return Ok([encode * factors[0], decode * factors[1]]);
        }
        if let Some(known) = self.measured.get(&(format, workload.name)) {
            return Ok(*known);
        }
        let nanos = self.measure(&Sample::new(workload, Codec::new(format)?)?)?;
        self.measured.insert((format, workload.name), nanos);
        Ok(nanos)
    }

    fn measure(&self, sample: &Sample<'_>) -> Result<Both> {
        eprintln!("Java: {}", sample.name());
        let folder = tempfile::tempdir()?;
        let envelopes = Sample::new(sample.workload, Codec::new(Format::Json)?)?.messages;
        fs::write(folder.path().join("input"), length_prefixed(&envelopes))?;

        let format = sample.codec.format;
        let setting = match format {
            Format::Json => "schemas.enable=true",
            Format::PlainJson => "schemas.enable=false",
            Format::Protobuf => "schema.registry.url=mock://bench,optional.for.nullables=true",
            _ => "schema.registry.url=mock://bench",
        };
        let output = java()
            .args([
                "-XX:+UseParallelGC",
                "-Xms1g",
                "-Xmx1g",
                "-cp",
                &self.class_path,
            ])
            .arg(repository("benches/java/Measure.java"))
            .arg(folder.path())
            .args([SECONDS, sample.workload.topic(), format.class(), setting])
            .output()
            .map_err(|error| format!("cannot run java: {error}"))?;
        ensure(output.status.success(), || {
            String::from_utf8_lossy(&output.stderr).into()
        })?;

        let result = |name| fs::read(folder.path().join(name));
        check(
            sample,
            &unprefixed(&result("encoded")?)?,
            &unprefixed(&result("decoded")?)?,
        )?;
        Ok(serde_json::from_slice(&result("nanos")?)?)
    }
}

/// Java must have written our messages, and have read from them what we read.
fn check(sample: &Sample<'_>, encoded: &[&[u8]], decoded: &[&[u8]]) -> Result<()> {
    let (topic, plain) = (sample.workload.topic(), Codec::new(Format::PlainJson)?);
    let codec = &sample.codec;
    let mut is_right = [encoded.len(), decoded.len()] == [sample.messages.len(); 2];
    for ((ours, encoded), decoded) in sample.messages.iter().zip(encoded).zip(decoded) {
        let read = plain.encode(topic, &codec.decode(topic, ours)?)?;
        is_right &= is_same(codec.format, codec.body(ours), codec.body(encoded))?
            && is_same(plain.format, &read, decoded)?;
    }
    ensure(is_right, || {
        format!("Java's results for {} are not ours", sample.name())
    })
}

/// The time of Confluent 8.3.1's converters over that of Kafka 4.3.0's JsonConverter, as once
/// measured on Java 25.
fn times_json_converter(format: Format, workload: &str) -> Result<Both> {
    Ok(match (format, workload) {
        (Format::Avro, "orders") => [0.38, 0.22],
        (Format::Avro, "wide") => [0.49, 0.23],
        (Format::Avro, "flat") => [0.74, 0.29],
        (Format::JsonSchema, "orders") => [0.25, 0.40],
        (Format::JsonSchema, "wide") => [0.31, 0.44],
        (Format::JsonSchema, "flat") => [0.57, 1.15],
        (Format::Protobuf, "orders") => [1.31, 0.30],
        (Format::Protobuf, "wide") => [1.67, 0.34],
        (Format::Protobuf, "flat") => [2.71, 0.42],
        _ => return Err(format!("there is no estimate for {format} on {workload}").into()),
    })
}

/// The JVM of `JAVA_HOME`, or else the one on the path.
pub(crate) fn java() -> Command {
    Command::new(env::var("JAVA_HOME").map_or("java".into(), |home| format!("{home}/bin/java")))
}
