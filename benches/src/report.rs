//! Markdown tables, and their places in `docs/performance.md`.

use std::fmt::{self, Display};
use std::fs;
use std::process::Command;

use crate::{Result, repository};

/// A table whose first `labels` columns are text, and the others figures.
#[derive(Debug)]
pub struct Table {
    labels: usize,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// One that has no rows yet.
    pub fn new(labels: usize, header: impl IntoIterator<Item = impl Display>) -> Self {
        Self {
            labels,
            rows: vec![header.into_iter().map(|cell| cell.to_string()).collect()],
        }
    }

    /// Adds a row.
    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| {
            self.rows
                .iter()
                .map(|row| row[column].chars().count())
                .fold(3, usize::max)
        };
        for (index, row) in self.rows.iter().enumerate() {
            for (column, cell) in row.iter().enumerate() {
                match column < self.labels {
                    true => write!(f, "| {cell:<0$} ", width(column))?,
                    false => write!(f, "| {cell:>0$} ", width(column))?,
                }
            }
            writeln!(f, "|")?;
            if index == 0 {
                for column in 0..row.len() {
                    let end = if column < self.labels { "-" } else { ":" };
                    write!(f, "| {end:->0$} ", width(column))?;
                }
                writeln!(f, "|")?;
            }
        }
        Ok(())
    }
}

/// A figure with three digits.
pub fn figure(value: f64) -> String {
    let decimals = [9.995, 99.95]
        .iter()
        .filter(|&&bound| value < bound)
        .count();
    format!("{value:.decimals$}")
}

/// A figure that should reach `target`.
pub fn at_least(value: f64, target: f64) -> String {
    judged(value, value >= target)
}

/// A figure that should stay within `target`.
pub fn at_most(value: f64, target: f64) -> String {
    judged(value, value <= target)
}

fn judged(value: f64, is_met: bool) -> String {
    if is_met {
        figure(value)
    } else {
        format!("✗ {}", figure(value))
    }
}

pub(crate) fn geometric_mean(ratios: &[f64]) -> f64 {
    (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

/// The sections of a run, which are printed as they come.
#[derive(Debug, Default)]
pub struct Report {
    sections: Vec<(&'static str, String)>,
    pub(crate) chart: String,
}

impl Report {
    /// Prints a section, and keeps it.
    pub fn add(&mut self, name: &'static str, text: impl Display) {
        println!("## {name}\n\n{text}");
        self.sections.push((name, text.to_string()));
    }

    /// Puts each section between `<!-- NAME -->` and the next `<!-- end -->`.
    pub fn write_docs(&self) -> Result<()> {
        let path = repository("docs/performance.md");
        let mut page = fs::read_to_string(&path)?;
        for (name, text) in &self.sections {
            let (marker, missing) = (format!("<!-- {name} -->\n"), format!("no place for {name}"));
            let start = page.find(&marker).ok_or(missing.as_str())? + marker.len();
            let length = page[start..].find("<!-- end -->").ok_or(missing)?;
            page.replace_range(start..start + length, &format!("\n{text}\n"));
        }
        if !self.chart.is_empty() {
            fs::write(path.with_extension("svg"), &self.chart)?;
        }
        Ok(fs::write(path, page)?)
    }
}

/// What the figures were measured on.
pub fn machine() -> Result<String> {
    let first_line = |command: &mut Command| -> Result<String> {
        Ok(String::from_utf8(command.output()?.stdout)?
            .lines()
            .next()
            .unwrap_or("?")
            .to_owned())
    };
    let processors = fs::read_to_string("/proc/cpuinfo")?;
    let model = processors
        .lines()
        .find_map(|line| line.strip_prefix("model name\t: "));
    Ok(format!(
        "Measured on {} with {} cores of {}, {} and {}.\n",
        first_line(Command::new("date").arg("+%F"))?,
        std::thread::available_parallelism()?,
        model.unwrap_or(std::env::consts::ARCH),
        first_line(Command::new("rustc").arg("--version"))?,
        first_line(crate::java::java().arg("--version"))?,
    ))
}
