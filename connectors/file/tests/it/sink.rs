//! `FileStreamSink`.

use kconv::{Message, Result};
use kconv_connector::TopicPartition;

use crate::{append, bench};

#[tokio::test]
async fn the_sink_prints_as_java_and_never_continues_half_a_line() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (file, partition) = (
        folder.path().join("out.txt"),
        [TopicPartition::new("in", 0)],
    );
    append(&file, "half a li");
    let bench = bench(&kconv_file::sink(), &file, "topics=in");
    bench.produce(&Message::new("in").with_value(br#"{"a":[1,"x"]}"#));
    bench.produce(&Message::new("in"));
    let mut task = bench.start_sink(0).await?;
    task.assign(&partition).await?;
    task.consume().await?;
    task.stop().await?;
    assert_eq!(bench.committed()[&partition[0]], 2);
    assert_eq!(
        std::fs::read_to_string(file)?,
        "half a li\n{a=[1, x]}\nnull\n"
    );
    Ok(())
}

#[tokio::test]
async fn a_value_that_cannot_be_printed_is_a_dead_letter() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("out.txt");
    let settings = "topics=in | value.converter=ByteArray | errors.tolerance=all";
    let bench = bench(&kconv_file::sink(), &file, settings);
    bench.produce(&Message::new("in").with_value(b"bytes"));
    bench.produce(&Message::new("in"));
    let mut task = bench.start_sink(0).await?;
    task.assign(&[TopicPartition::new("in", 0)]).await?;
    task.consume().await?;
    assert_eq!(bench.dead_letters()[0].value.as_deref().unwrap(), b"bytes");
    assert_eq!(std::fs::read_to_string(file)?, "null\n");
    Ok(())
}
