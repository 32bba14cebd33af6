use std::io::{Cursor, Read, Write};

use flate2::write::GzEncoder;
use kconv::framing::{AvroFileWriter, FrameReader, FrameWriter, Framing, ReadOptions};
use kconv::{ErrorKind, Format, Header, Message, Plugins, Result, Side};

/// Gives one byte at a time, as the slowest pipe would.
struct Trickle(Cursor<Vec<u8>>);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.0.read(&mut buffer[..1])
    }
}

fn read(bytes: &[u8], options: &ReadOptions) -> Result<Vec<Message<'static>>> {
    let mut reader = FrameReader::new(Trickle(Cursor::new(bytes.to_vec())), "input", options)?;
    let mut messages = Vec::new();
    while let Some(chunk) = reader.next_chunk()? {
        for frame in chunk.frames() {
            messages.push(frame.message()?.into_owned());
        }
    }
    Ok(messages)
}

#[test]
fn each_framing_is_recognised_and_read_back_gzipped_or_not() -> Result<()> {
    for framing in [Framing::Lines, Framing::Messages, Framing::LengthPrefixed] {
        let mut messages = [
            Message::new("t").with_value(br#"{"a":1}"#),
            Message::new("t"),
        ];
        if framing == Framing::Messages {
            messages[0].key = Some(b"\xff\0".into());
            messages[0].headers.push(Header::new("h", None));
        }
        let mut writer = FrameWriter::new(framing);
        messages
            .iter()
            .try_for_each(|message| writer.push(message))?;
        let mut gzip = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(writer.bytes())?;
        for bytes in [writer.bytes(), &gzip.finish()?] {
            assert_eq!(
                read(bytes, &ReadOptions::any_format().with_topic("t"))?,
                messages
            );
        }
    }
    Ok(())
}

#[test]
fn a_line_with_a_key_is_read_back_or_not_written() -> Result<()> {
    let mut writer = FrameWriter::new(Framing::Lines).with_key_delimiter("::");
    let good = Message::new("").with_key(b"k").with_value(b"1");
    writer.push(&good)?;

    let broken = Message::new("").with_key(b"k\n").with_value(b"1");
    assert_eq!(writer.push(&broken).unwrap_err().kind(), ErrorKind::Data);
    let mut with_id = good.clone();
    with_id
        .headers
        .push(Header::new("__value_schema_id", Some(vec![1; 17])));
    assert_eq!(writer.push(&with_id).unwrap_err().kind(), ErrorKind::Config);

    let options = ReadOptions::any_format().with_key_delimiter("::");
    assert_eq!(read(writer.bytes(), &options)?, [good]);
    Ok(())
}

#[test]
fn an_avro_file_takes_no_frames_of_another_framing() -> Result<()> {
    let to = Format::Avro
        .params(Side::Value)
        .with("schema.registry.url", "mock://framing");
    let mut file = AvroFileWriter::new(&to, &mut Plugins::new())?;
    let mut lines = FrameWriter::new(Framing::Lines);
    lines.push(&Message::new("t").with_value(b"seven"))?;
    assert_eq!(file.pack(&lines).unwrap_err().kind(), ErrorKind::Config);
    Ok(())
}
