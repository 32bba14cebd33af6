//! Running `kconv convert`, with a registry in a folder that the library shares.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::thread;

use kconv::Format;
use tempfile::TempDir;

use crate::codec::own_settings;
use crate::sample::length_prefixed;
use crate::{Codec, Result, Sample, Workload, ensure, kconv_binary};

/// A workload in one format, and a registry that has its schema.
pub(super) struct Input<'a> {
    sample: Sample<'a>,
    folder: TempDir,
    /// How many times the file holds the workload.
    repeats: usize,
    /// The whole workload, once.
    pub(super) bytes: Vec<u8>,
}

/// An input's way to another format.
pub(super) struct Conversion<'a> {
    pub(super) input: &'a Input<'a>,
    to: Format,
    /// What the library makes of the input's bytes.
    pub(super) output: Vec<u8>,
}

/// A `kconv convert` between two pipes.
pub(super) struct Piped {
    child: Child,
    stdin: ChildStdin,
    stdout: ChildStdout,
}

impl<'a> Input<'a> {
    pub(super) fn new(workload: &'a Workload, format: Format, repeats: usize) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let sample = Sample::new(workload, Codec::with_registry(format, &registry(&folder))?)?;
        let input = Self {
            bytes: length_prefixed(&sample.messages),
            sample,
            folder,
            repeats,
        };
        let mut file = File::create(input.file())?;
        (0..repeats).try_for_each(|_| file.write_all(&input.bytes))?;
        // Or the kernel would write it out during a measurement.
        file.sync_all()?;
        Ok(input)
    }

    /// How many messages the file holds.
    pub(super) fn records(&self) -> usize {
        self.repeats * self.sample.messages.len()
    }

    /// Checks that the binary makes of the file what the library does.
    pub(super) fn to(&'a self, to: Format) -> Result<Conversion<'a>> {
        let Sample {
            workload,
            codec,
            messages,
        } = &self.sample;
        let (topic, writer) = (
            workload.topic(),
            Codec::with_registry(to, &registry(&self.folder))?,
        );
        let convert = |message: &Vec<u8>| writer.encode(topic, &codec.decode(topic, message)?);
        let converted = messages.iter().map(convert).collect::<Result<Vec<_>>>()?;
        let conversion = Conversion {
            input: self,
            to,
            output: length_prefixed(&converted),
        };
        let mut piped = Piped::spawn(conversion.command("0,1")?.arg(self.file()))?;
        expect(&mut piped.stdout, &conversion.output, self.repeats)?;
        piped.finish().map(|()| conversion)
    }

    fn file(&self) -> PathBuf {
        self.folder.path().join("input")
    }
}

impl Conversion<'_> {
    pub(super) fn formats(&self) -> [Format; 2] {
        [self.input.sample.codec.format, self.to]
    }

    /// Converts the input's file on the processors `cores`, and discards the output.
    pub(super) fn convert_file(&self, cores: &str) -> Result<()> {
        let mut command = self.command(cores)?;
        let status = command
            .arg(self.input.file())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status()?;
        ensure(status.success(), || {
            format!("{command:?} ended with {status}")
        })
    }

    pub(super) fn spawn(&self) -> Result<Piped> {
        Piped::spawn(&mut self.command("0,1")?)
    }

    fn command(&self, cores: &str) -> Result<Command> {
        let [from, to] = self.formats().map(Format::name);
        let topic = self.input.sample.workload.topic();
        let mut command = Command::new("taskset");
        command.args(["--cpu-list", cores]).arg(kconv_binary()?);
        command.args(["convert", "--from", from, "--to", to, "--topic", topic]);
        command.args([
            "--input-format",
            "length-prefixed",
            "--output-format",
            "length-prefixed",
        ]);
        command.args(["--registry", &registry(&self.input.folder)]);
        for (flag, format) in ["--from-set", "--to-set"].into_iter().zip(self.formats()) {
            for (name, value) in own_settings(format) {
                command.args([flag, &format!("{name}={value}")]);
            }
        }
        Ok(command)
    }
}

fn registry(folder: &TempDir) -> String {
    format!("file:{}", folder.path().join("registry").display())
}

impl Piped {
    fn spawn(command: &mut Command) -> Result<Self> {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let (stdin, stdout) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .ok_or("no pipes")?;
        Ok(Self {
            child,
            stdin,
            stdout,
        })
    }

    /// Sends `input` and awaits `output`, both `times` over. The input stays open.
    pub(super) fn exchange(&mut self, input: &[u8], output: &[u8], times: usize) -> Result<()> {
        let Self {
            child,
            stdin,
            stdout,
        } = self;
        thread::scope(|scope| {
            scope.spawn(|| (0..times).try_for_each(|_| stdin.write_all(input)));
            // Ending the process frees the writing thread.
            expect(stdout, output, times).inspect_err(|_| drop(child.kill()))
        })
    }

    /// The most memory that has been resident.
    pub(super) fn peak_mebibytes(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let peak = status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        Ok(peak.ok_or("the process has ended")?.trim().parse::<f64>()? / 1024.0)
    }

    /// Closes the input, after which no more may come out.
    pub(super) fn finish(mut self) -> Result<()> {
        drop(self.stdin);
        let surplus = self.stdout.read_to_end(&mut Vec::new())?;
        let status = self.child.wait()?;
        ensure(status.success() && surplus == 0, || {
            format!("kconv ended with {status} and {surplus} bytes too many")
        })
    }
}

fn expect(stdout: &mut ChildStdout, output: &[u8], times: usize) -> Result<()> {
    let mut found = vec![0; output.len()];
    (0..times).try_for_each(|_| {
        stdout
            .read_exact(&mut found)
            .map_err(|error| format!("kconv wrote too little: {error}"))?;
        ensure(found == output, || {
            "kconv's output is not the library's".into()
        })
    })
}
