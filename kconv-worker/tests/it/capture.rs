//! The order of the calls that a capture makes to its source and its output.

use std::future::pending;
use std::sync::{Arc, Mutex};

use kconv::{Data, Error, Message, Params, Record, Result, async_trait};
use kconv_worker::{
    Capture, CaptureOutput, ConnectorPlugin, Position, SourceConnector, SourceOffsets,
    SourceRecord, SourceTask, TaskContext, Worker,
};
use tokio::sync::Notify;

/// The connector and the output at once, which notes the calls to both.
#[derive(Clone, Default)]
struct Script {
    calls: Arc<Mutex<Vec<String>>>,
    is_disk_broken: bool,
    /// Whether the first task waits after its record, until the plan changes.
    replans: bool,
    has_written: Arc<Notify>,
}

/// Gives the number after the stored one.
struct OneRecord {
    script: Script,
    number: i64,
    has_given: bool,
}

impl Script {
    fn note(&self, call: impl Into<String>) {
        let (mut calls, call) = (self.calls.lock().unwrap(), call.into());
        if calls.last() != Some(&call) {
            calls.push(call);
        }
    }

    fn calls(&self) -> String {
        self.calls.lock().unwrap().join(", ")
    }

    async fn capture(&self, folder: &tempfile::TempDir) -> Result<()> {
        let script = self.clone();
        let plugin = ConnectorPlugin::source("Script", &[], move |_| Ok(script.clone()));
        let settings = "name=s\nconnector.class=Script\nvalue.converter=StringConverter";
        let (worker, settings) = (
            Worker::new().with_connector(plugin),
            Params::parse(settings, "s")?,
        );
        let capture = Capture::open(worker, &settings, folder.path().join("offsets")).await?;
        capture.run_until(self.clone(), pending()).await
    }
}

#[async_trait]
impl SourceConnector for Script {
    async fn plan(&self, _: usize) -> Result<Vec<Params>> {
        let has_begun = self.calls().contains("write");
        Ok(vec![Params::new().with("has.begun", has_begun.to_string())])
    }

    async fn changed(&self) -> Result<()> {
        self.has_written.notified().await;
        Ok(())
    }

    async fn start(&self, cx: &TaskContext) -> Result<Box<dyn SourceTask>> {
        let stored = cx.offsets().get(&Position::new());
        Ok(Box::new(OneRecord {
            script: self.clone(),
            number: stored.and_then(|it| it.integer("number")).unwrap_or(0) + 1,
            has_given: false,
        }))
    }
}

#[async_trait]
impl SourceTask for OneRecord {
    async fn poll(&mut self) -> Result<Vec<SourceRecord>> {
        if std::mem::replace(&mut self.has_given, true) {
            self.script.has_written.notify_one();
            return pending().await;
        }
        let record = Record::new("numbers").with_value(Data::schemaless(self.number));
        let offset = Position::new().with_integer("number", self.number);
        Ok(vec![SourceRecord::new(record).at(&Position::new(), offset)])
    }

    fn is_finished(&self) -> bool {
        self.has_given && !(self.script.replans && self.number == 1)
    }

    async fn committed(&mut self, _: &SourceOffsets) -> Result<()> {
        self.script.note("committed");
        Ok(())
    }

    async fn stop(&mut self) -> Result<()> {
        self.script.note("stop");
        Ok(())
    }
}

impl CaptureOutput for Script {
    fn write(&mut self, message: &Message<'_>) -> Result<()> {
        let value = String::from_utf8_lossy(message.value.as_deref().unwrap());
        self.note(format!("write {value}"));
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    fn sync(&mut self) -> Result<()> {
        // Only the first fails, as `fsync` may.
        if std::mem::take(&mut self.is_disk_broken) {
            return Err(Error::io("the disk is broken"));
        }
        self.note("sync");
        Ok(())
    }
}

#[tokio::test]
async fn a_source_hears_only_of_what_is_synced() -> Result<()> {
    let (folder, script) = (tempfile::tempdir()?, Script::default());
    let broken = Script {
        is_disk_broken: true,
        ..script.clone()
    };
    assert!(broken.capture(&folder).await.is_err());
    script.capture(&folder).await?;
    assert_eq!(
        script.calls(),
        "write 1, stop, write 1, sync, committed, stop"
    );
    Ok(())
}

#[tokio::test]
async fn a_new_plan_starts_a_task_from_the_stored_offsets() -> Result<()> {
    let script = Script {
        replans: true,
        ..Script::default()
    };
    script.capture(&tempfile::tempdir()?).await?;
    assert_eq!(
        script.calls(),
        "write 1, sync, committed, stop, write 2, sync, committed, stop"
    );
    Ok(())
}
