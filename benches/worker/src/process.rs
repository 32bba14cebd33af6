//! The processes that are measured.

use std::process::{Child, Command};

use kconv_test_servers::{JavaMirror, JavaWorker, Usage, WITHOUT_AWS};

/// It is killed when it is dropped.
pub(crate) enum Process {
    JavaWorker(Box<JavaWorker>),
    JavaMirror(Box<JavaMirror>),
    Native(Child),
}

/// The binary that is measured, with a subcommand.
pub(crate) fn kconv(subcommand: &str) -> Command {
    let mut command = Command::new(kconv_benches::kconv_binary().unwrap());
    command.arg(subcommand).envs(WITHOUT_AWS);
    command
}

pub(crate) fn seconds(usage: Usage) -> f64 {
    usage.processor_time.as_secs_f64()
}

pub(crate) fn mib(usage: Usage) -> f64 {
    usage.peak_kib as f64 / 1024.0
}

impl Process {
    pub(crate) fn spawn(command: &mut Command) -> Self {
        Self::Native(command.spawn().unwrap())
    }

    /// Since its start.
    pub(crate) fn usage(&self) -> Usage {
        Usage::of(self.pid())
    }

    /// What it uses during `work`.
    pub(crate) fn measure(&self, work: impl FnOnce()) -> Usage {
        Usage::reset_peak(self.pid());
        let before = self.usage();
        work();
        let mut usage = self.usage();
        usage.processor_time -= before.processor_time;
        usage
    }

    fn pid(&self) -> u32 {
        match self {
            Self::JavaWorker(worker) => worker.pid(),
            Self::JavaMirror(mirror) => mirror.pid(),
            Self::Native(child) => child.id(),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Self::Native(child) = self {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
