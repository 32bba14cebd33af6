//! What a process has used, as Linux counts it.

use std::fs;
use std::time::Duration;

/// The processor time and memory of a running process so far.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// Of all its threads, in the kernel too.
    pub processor_time: Duration,
    /// The most that was resident at once.
    pub peak_kib: u64,
}

impl Usage {
    /// Lets a process's peak start again from what is resident now.
    pub fn reset_peak(pid: u32) {
        fs::write(format!("/proc/{pid}/clear_refs"), "5").expect("cannot reset the peak");
    }

    /// Reads it from `/proc`.
    pub fn of(pid: u32) -> Self {
        let read = |name| fs::read_to_string(format!("/proc/{pid}/{name}")).expect("it has ended");
        let number = |text: &str| text.parse::<u64>().expect("no number in /proc");

        // The program's name may hold spaces. The times are in hundredths of a second.
        let stat = read("stat");
        let (_, fields) = stat.rsplit_once(") ").expect("no name in /proc");
        let hundredths: u64 = fields.split(' ').skip(11).take(2).map(number).sum();

        let status = read("status");
        let mut peak = status.split_whitespace().skip_while(|it| *it != "VmHWM:");
        Self {
            processor_time: Duration::from_millis(hundredths * 10),
            peak_kib: number(peak.nth(1).expect("no peak in /proc")),
        }
    }
}
