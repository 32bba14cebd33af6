//! A bar chart of ratios, as SVG.

use crate::report::figure;

const WIDTH: f64 = 760.0;
const LABEL_WIDTH: f64 = 270.0;
const LONGEST_BAR: f64 = 430.0;
const TOP: f64 = 58.0;
const BAR: f64 = 12.0;
const GROUP: f64 = 36.0;
const SERIES: [(&str, &str); 2] = [("orders", "#1f6feb"), ("wide", "#e08a1e")];

/// A bar for each of `SERIES`, and the target of both.
pub(crate) struct Group {
    pub(crate) label: String,
    pub(crate) ratios: [f64; 2],
    pub(crate) target: f64,
}

pub(crate) fn svg(groups: &[Group], footnote: &str) -> String {
    let figures = groups
        .iter()
        .flat_map(|group| group.ratios.into_iter().chain([group.target]));
    let scale = LONGEST_BAR / figures.fold(1.0, f64::max);
    let bottom = TOP + GROUP * groups.len() as f64;
    let height = bottom + 26.0;
    let mut lines = vec![
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12" fill="#24292f">"##
        ),
        rect([0.0, 0.0, WIDTH, height], "#fff"),
        text(
            16.0,
            30.0,
            r#" font-size="16" font-weight="bold""#,
            "Times Java's speed",
        ),
        text(16.0, bottom + 12.0, "", footnote),
    ];
    for (index, (name, colour)) in SERIES
        .into_iter()
        .chain([("target", "#24292f")])
        .enumerate()
    {
        let (x, width) = (
            LABEL_WIDTH + 90.0 * index as f64,
            if index < 2 { BAR } else { 2.0 },
        );
        lines.extend([
            rect([x, 20.0, width, BAR], colour),
            text(x + width + 6.0, 30.0, "", name),
        ]);
    }
    for (index, group) in groups.iter().enumerate() {
        lines.extend(bars(group, TOP + GROUP * index as f64, scale));
    }
    lines.join("\n") + "\n</svg>\n"
}

fn bars(group: &Group, top: f64, scale: f64) -> Vec<String> {
    let mut lines = vec![text(
        LABEL_WIDTH - 10.0,
        top + 16.0,
        r#" text-anchor="end""#,
        &group.label,
    )];
    for (index, (ratio, (_, colour))) in group.ratios.into_iter().zip(SERIES).enumerate() {
        let (y, end) = (
            top + (BAR + 1.0) * index as f64,
            ratio.max(group.target) * scale,
        );
        lines.push(rect([LABEL_WIDTH, y, ratio * scale, BAR], colour));
        lines.push(text(LABEL_WIDTH + end + 6.0, y + 10.0, "", &figure(ratio)));
    }
    let target = LABEL_WIDTH + group.target * scale;
    lines.push(rect(
        [target - 1.0, top - 2.0, 2.0, 2.0 * BAR + 5.0],
        "#24292f",
    ));
    lines
}

fn rect([x, y, width, height]: [f64; 4], colour: &str) -> String {
    format!(
        r#"<rect x="{x:.0}" y="{y:.0}" width="{width:.0}" height="{height:.0}" fill="{colour}"/>"#
    )
}

fn text(x: f64, y: f64, attributes: &str, content: &str) -> String {
    format!(r#"<text x="{x:.0}" y="{y:.0}"{attributes}>{content}</text>"#)
}
