//! schema_registry_converter, which fetches its one schema from a server in this process.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::{fs, thread};

use kconv_benches::{Peer, Result, Sample, repository};
use schema_registry_converter::blocking::avro::{AvroDecoder, AvroEncoder};
use schema_registry_converter::blocking::proto_decoder::ProtoDecoder;
use schema_registry_converter::blocking::proto_encoder::ProtoEncoder;
use schema_registry_converter::blocking::schema_registry::SrSettings;
use schema_registry_converter::schema_registry_common::SubjectNameStrategy;
use serde_json::json;

use super::{PROTO_IMPORTS, forever, schema_text};

const NAME: &str = "schema_registry_converter";

pub fn avro<'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    use apache_avro_0_22::types::Value;

    let (settings, subject) = serve(sample, "AVRO")?;
    let (decoder, encoder) = (
        forever(AvroDecoder::new(settings.clone())),
        AvroEncoder::new(settings),
    );
    let decode = |bytes| match decoder.decode(Some(bytes))?.value {
        Value::Record(fields) => Ok(fields),
        _ => Err("not a record".into()),
    };
    Peer::new(NAME, sample, 0, decode, move |fields, out| {
        let fields = fields
            .iter_mut()
            .map(|(name, value)| (&**name, std::mem::replace(value, Value::Null)));
        *out = encoder.encode(fields.collect(), &subject)?;
        Ok(())
    })
}

pub fn protobuf<'a>(sample: &'a Sample<'a>) -> Result<Peer<'a>> {
    let (settings, subject) = serve(sample, "PROTOBUF")?;
    let (decoder, encoder) = (
        forever(ProtoDecoder::new(settings.clone())),
        ProtoEncoder::new(settings),
    );
    Peer::new(
        NAME,
        sample,
        0,
        |bytes| Ok(decoder.decode(Some(bytes))?),
        move |value, out| {
            *out = encoder.encode(value.as_message().ok_or("not a message")?, &subject)?;
            Ok(())
        },
    )
}

/// Starts a server that has the sample's schema under every id and subject.
fn serve(sample: &Sample<'_>, kind: &'static str) -> Result<(SrSettings, SubjectNameStrategy)> {
    let (listener, schema) = (TcpListener::bind("127.0.0.1:0")?, schema_text(sample)?);
    let url = format!("http://{}", listener.local_addr()?);
    thread::spawn(move || {
        listener
            .incoming()
            .try_for_each(|stream| answer(&stream?, &schema, kind))
    });

    // Its HTTP client wants one even without TLS. Only the first call installs it.
    let _ = kconv::tls::crypto_provider().install_default();
    let subject = SubjectNameStrategy::TopicNameStrategy(sample.workload.topic().into(), false);
    Ok((SrSettings::new_builder(url).no_proxy().build()?, subject))
}

fn answer(mut stream: &TcpStream, schema: &str, kind: &str) -> Result<()> {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let subject = head
        .first()
        .and_then(|request| request.split('/').nth(2))
        .unwrap_or_default();
    let text = match subject.ends_with(".proto") {
        true => fs::read_to_string(repository(PROTO_IMPORTS).join(subject.replace("%2F", "/")))?,
        false => schema.to_owned(),
    };
    // It knows Google's files, but Confluent's only as references.
    let references: Vec<_> = text
        .lines()
        .filter_map(|line| line.strip_prefix("import \"")?.strip_suffix("\";"))
        .filter(|file| !file.starts_with("google/protobuf/"))
        .map(|file| json!({ "name": file, "subject": file, "version": 1 }))
        .collect();
    let body = json!({ "id": 1, "version": 1, "schemaType": kind, "schema": text, "references": references });
    Ok(write!(
        stream,
        "HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n{body}"
    )?)
}
