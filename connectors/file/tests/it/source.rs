//! `FileStreamSource`. The many ways to rotate a file are tested inside the crate.

use std::fs;
use std::path::PathBuf;

use kconv::{Message, Result};
use kconv_connector::Position;
use kconv_connector::bench::{Bench, SourceRun};
use tempfile::TempDir;

use crate::{append, bench};

/// A source of `in.txt`, which does not exist yet.
fn source(more: &str) -> (Bench, PathBuf, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("in.txt");
    let settings = format!("topic=out | value.converter=String | {more}");
    (bench(&kconv_file::source(), &file, &settings), file, folder)
}

/// All lines that were sent, once there are `count`.
async fn lines(bench: &Bench, task: &mut SourceRun, count: usize) -> Vec<String> {
    while bench.values("out").len() < count {
        task.poll().await.unwrap();
    }
    bench.values("out")
}

fn error_message(letter: &Message<'_>) -> String {
    let mut headers = letter.headers.iter();
    let header = headers.find(|it| it.name == "__connect.errors.exception.message");
    String::from_utf8(header.unwrap().value.clone().unwrap()).unwrap()
}

#[tokio::test]
async fn lines_end_as_in_java_and_positions_count_bytes() -> Result<()> {
    let (bench, file, _folder) = source("batch.size=2");
    let mut task = bench.start_source(0).await?;
    append(&file, "\u{feff}größe\r\n\nlone\rsplit\r");
    assert_eq!(lines(&bench, &mut task, 3).await, ["größe", "", "lone"]);
    append(&file, "\nunfini");
    lines(&bench, &mut task, 4).await;
    task.stop().await?;
    let stored = bench.source_offsets().into_values().next().unwrap();
    assert_eq!(stored.integer("position"), Some(25));

    append(&file, "shed\n");
    assert_eq!(
        lines(&bench, &mut bench.start_source(0).await?, 5).await,
        ["größe", "", "lone", "split", "unfinished"]
    );
    Ok(())
}

#[tokio::test]
async fn a_file_that_is_cut_short_or_replaced_is_read_anew() -> Result<()> {
    let (bench, file, _folder) = source("");
    let mut task = bench.start_source(0).await?;
    append(&file, "a long line\n");
    lines(&bench, &mut task, 1).await;
    fs::write(&file, "short\n")?;
    lines(&bench, &mut task, 2).await;
    append(&file, "last");
    fs::rename(&file, file.with_extension("old"))?;
    append(&file, "of the new, longer file\n");
    assert_eq!(
        lines(&bench, &mut task, 4).await,
        ["a long line", "short", "last", "of the new, longer file"]
    );
    Ok(())
}

#[tokio::test]
async fn a_crash_before_the_first_commit_loses_no_rotated_file() -> Result<()> {
    // The file is missing, empty, or has a line.
    for sent in [None, Some(""), Some("a\n")] {
        let (bench, file, _folder) = source("");
        sent.inspect(|text| append(&file, text));
        let mut task = bench.start_source(0).await?;
        task.poll().await?;
        drop(task);
        append(&file, "unsent\n");
        fs::rename(&file, file.with_extension("txt.1"))?;
        append(&file, "new\n");
        let mut task = bench.start_source(0).await?;
        while bench.values("out").last().is_none_or(|it| it != "new") {
            task.poll().await?;
        }
        let expected = sent.unwrap_or_default().lines().chain(["unsent", "new"]);
        assert_eq!(bench.values("out"), Vec::from_iter(expected));
    }
    Ok(())
}

#[tokio::test]
async fn a_restart_needs_no_rotated_file_that_was_finished() -> Result<()> {
    let (bench, file, _folder) = source("");
    append(&file, "a\n");
    let mut task = bench.start_source(0).await?;
    lines(&bench, &mut task, 1).await;
    fs::rename(&file, file.with_extension("txt.1"))?;
    append(&file, "");
    // It gives the offset of the empty file.
    task.poll().await?;
    drop(task);
    fs::remove_file(file.with_extension("txt.1"))?;
    append(&file, "b\n");
    let mut task = bench.start_source(0).await?;
    assert_eq!(lines(&bench, &mut task, 2).await, ["a", "b"]);
    Ok(())
}

#[tokio::test]
async fn a_line_that_is_not_utf8_or_too_long_is_a_bad_record() -> Result<()> {
    let (bench, file, _folder) =
        source("errors.tolerance=all | value.converter.limits.message.bytes=10");
    append(&file, b"caf\xe9\n0123456789\n0123456789a\n");
    let mut task = bench.start_source(0).await?;
    assert_eq!(lines(&bench, &mut task, 1).await, ["0123456789"]);
    let letters = bench.dead_letters();
    assert_eq!(letters.len(), 2);
    let envelope = br#"{"schema":{"type":"bytes","optional":false},"payload":"Y2Fm6Q=="}"#;
    assert_eq!(letters[0].value.as_deref().unwrap(), envelope);
    assert!(error_message(&letters[0]).contains("ends at byte 5 of"));
    Ok(())
}

#[tokio::test]
async fn an_offset_that_no_task_could_start_from_is_refused() -> Result<()> {
    let (bench, file, _folder) = source("");
    let own = Position::new().with_text("filename", file.to_str().unwrap());
    let at = |name, number| Some(Position::new().with_integer(name, number));
    for change in [
        (own.clone(), at("position", -1)),
        (own.clone(), at("postion", 2)),
        (Position::new(), at("position", 2)),
    ] {
        assert!(bench.alter_source_offsets(&[change]).await.is_err());
    }
    let changes = [(own, at("position", 2)), (Position::new(), None)];
    bench.alter_source_offsets(&changes).await?;
    append(&file, "a\nb\n");
    let mut task = bench.start_source(0).await?;
    assert_eq!(lines(&bench, &mut task, 1).await, ["b"]);
    Ok(())
}
