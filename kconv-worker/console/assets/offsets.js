// A connector's stored offsets.

import { connectorPath, get, messageOf } from "./api.js";
import { html } from "./dom.js";
import { count, sentence } from "./format.js";
import { poll } from "./poll.js";
import { prose, section, table } from "./widgets.js";

/** @import { Summary } from "./summary.js" */

/** @typedef {Record<string, string | number | bigint | boolean | null>} Position */
/** @typedef {{partition: Position, offset: Position}} Offset */

/** Reading a sink's offsets takes a connection to Kafka. */
const INTERVAL_MS = 10_000;

/** Other text may be a row's key, as in the offset of an incremental snapshot. */
const TEXTS_SHOWN = ["snapshot", "topic_id"];

/**
 * Keeps reading the offsets apart from the rest of the page, which must not
 * wait for Kafka. Gives the function that shows the latest.
 *
 * @param {AbortSignal} closed
 * @param {string} name
 */
export function offsetsSection(closed, name) {
  /** @type {Offset[] | undefined} */
  let offsets;
  /** @type {unknown} */
  let failure;
  const read = async () => {
    /** @type {{offsets: Offset[]}} */
    const answer = await get(`${connectorPath(name)}/offsets`);
    offsets = answer.offsets;
  };
  poll(closed, read, {
    intervalMs: INTERVAL_MS,
    report: (error) => (failure = error),
  });

  return (/** @type {Summary} */ summary) => {
    if (failure) {
      const text = sentence(`they cannot be read: ${messageOf(failure)}`);
      return section("Offsets", prose(text));
    }
    if (!offsets) return section("Offsets", "Loading…");
    return summary.status.type === "sink"
      ? ofSink(offsets, summary)
      : ofSource(offsets);
  };
}

/**
 * A partition can have lag before it has an offset, and the reverse.
 *
 * @param {Offset[]} offsets
 * @param {Summary} summary
 */
function ofSink(offsets, { stats }) {
  /** @type {Map<string, {topic: string, partition: number, offset?: string, lag?: number}>} */
  const partitions = new Map();
  for (const it of offsets) {
    const topic = String(it.partition.kafka_topic);
    const partition = Number(it.partition.kafka_partition);
    const offset = String(it.offset.kafka_offset);
    partitions.set(`${topic} ${partition}`, { topic, partition, offset });
  }
  const lags = stats.tasks.flatMap((it) => it.lag?.partitions ?? []);
  for (const { topic, partition, records } of lags) {
    const key = `${topic} ${partition}`;
    partitions.set(key, {
      ...partitions.get(key),
      topic,
      partition,
      lag: records,
    });
  }
  if (!partitions.size) return none();
  const rows = [...partitions.values()]
    .sort((a, b) => a.topic.localeCompare(b.topic) || a.partition - b.partition)
    .map((it) => [
      it.topic,
      String(it.partition),
      it.offset ?? "none",
      count(it.lag ?? null),
    ]);
  const figures = ["Partition", "Offset", "Lag"];
  const columns = [
    { title: "Topic", class: "wide" },
    ...figures.map((title) => ({ title, class: "number" })),
  ];
  return section("Offsets", null, table("Table of offsets", columns, rows));
}

/** @param {Offset[]} offsets */
function ofSource(offsets) {
  if (!offsets.length) return none();
  const rows = offsets.map(({ partition, offset }) => [
    Object.entries(partition).map(([name, value]) =>
      member(name, String(value)),
    ),
    Object.entries(offset).map(([name, value]) => {
      const isHidden = typeof value === "string" && !TEXTS_SHOWN.includes(name);
      const hidden = html(
        "em",
        { title: "It may hold a record's key" },
        "not shown",
      );
      return member(name, isHidden ? hidden : String(value));
    }),
  ]);
  const columns = ["Partition", "Offset"].map((title) => ({
    title,
    class: "half",
  }));
  return section("Offsets", null, table("Table of offsets", columns, rows));
}

function none() {
  return section("Offsets", "None has been stored yet.");
}

/**
 * @param {string} name
 * @param {string | Node} value
 */
function member(name, value) {
  return html(
    "span",
    { class: "member" },
    html("span", { class: "muted" }, name),
    " ",
    value,
  );
}
