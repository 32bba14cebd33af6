use kconv::{
    Error, ErrorHandler, ErrorKind, ErrorPolicy, Header, Message, Params, Result, Stage, TaskStage,
};

fn handler(tolerance: &str) -> Result<ErrorHandler> {
    let params = Params::new().with("errors.tolerance", tolerance);
    ErrorPolicy::new(&params).map(ErrorHandler::new)
}

#[test]
fn a_record_that_ends_the_task_has_a_letter_and_is_not_counted() -> Result<()> {
    let (handler, message) = (handler("none")?, Message::new("t").with_value(b"v"));
    let bad = handler.reject(Error::data("bad"), &message, TaskStage::Put)?;
    assert_eq!(bad.dead_letter().value, message.value);
    assert_eq!(bad.skip().unwrap_err().kind(), ErrorKind::Data);
    assert_eq!(handler.skipped(), 0);
    Ok(())
}

#[test]
fn the_stage_header_names_the_converter_or_else_the_stage_of_the_task() -> Result<()> {
    let (handler, message) = (handler("all")?, Message::new("t"));
    let in_key = Error::data("bad").in_stage(Stage::KeyConverter, "a.B");
    for (error, stage, expected) in [
        (in_key, TaskStage::Poll, "KEY_CONVERTER"),
        (Error::data("bad"), TaskStage::Poll, "TASK_POLL"),
        (Error::data("bad"), TaskStage::Produce, "KAFKA_PRODUCE"),
        (Error::data("bad"), TaskStage::Consume, "KAFKA_CONSUME"),
        (Error::data("bad"), TaskStage::Put, "TASK_PUT"),
    ] {
        let letter = handler.reject(error, &message, stage)?.dead_letter();
        let header = Header::new("__connect.errors.stage", Some(expected.into()));
        assert!(letter.headers.contains(&header), "{expected}");
    }
    Ok(())
}

#[test]
fn without_context_headers_the_letter_is_the_message() -> Result<()> {
    let handler = handler("all")?.with_context_headers(false);
    let mut message = Message::new("t").with_key(b"k").with_value(b"v");
    (message.partition, message.offset, message.timestamp) = (Some(1), Some(2), Some(3));
    message.headers.push(Header::new("own", None));
    let bad = handler.reject(Error::data("bad"), &message, TaskStage::Put)?;
    assert_eq!(bad.dead_letter(), message);
    Ok(())
}
