// Over time: the records that sources gave against those that reached a request, the runs, and the layers that fail.

import { h, put } from "../lib/dom.js";
import { link } from "../lib/links.js";
import { bounds } from "../lib/periods.js";
import { source } from "../lib/source.js";
import { counted, moment, number, sentence } from "../lib/words.js";
import { columnChart } from "../parts/chart.js";
import { periodPicker } from "../parts/filters.js";
import { pageHead, rowLink, section, table } from "../parts/layout.js";
import { empty } from "../parts/states.js";

const DAY = 86400;
const MOST_COLUMNS = 400;

export async function trends({ query }, life) {
  life.title = "Trends";
  const results = h("div.sections");
  life.changed = async () => {
    const offset = -60 * new Date().getTimezoneOffset();
    const [trend, { layers }] = await Promise.all([
      source.get(["trend"], { ...bounds(query), utc_offset: offset }, life),
      source.get(["layers"], bounds(query), life),
    ]);
    if (results.contains(document.activeElement)) return;
    const nothing = empty(
      "No checked runs in this time",
      "Choose a longer time, or record some with `unsilent run -- python app.py`.",
    );
    put(results, trend.buckets.some((bucket) => bucket.runs) ? charts(trend, layers, query) : nothing);
  };
  await life.changed();
  return [pageHead("Trends", "Choose a column or a layer to see its runs.", periodPicker(query)), results];
}

function charts({ seconds, buckets: given }, layers, query) {
  const buckets = withoutHoles(given, seconds);
  const total = (name) => buckets.reduce((sum, bucket) => sum + bucket[name], 0);
  const lost = (bucket) => Math.max(0, bucket.source_records - bucket.request_records);
  const columns = (values) =>
    buckets.map((bucket) => ({
      label: moment(bucket.start).slice(5, seconds >= DAY ? 10 : 16),
      values: values(bucket),
      href: bucket.runs > 0 && link(["runs"], { since: bucket.start, until: bucket.start + seconds }),
    }));
  const records = columnChart({
    series: [
      ["Reached a request", "whole"],
      ["Lost on the way", "missing"],
    ],
    columns: columns((bucket) => [bucket.source_records - lost(bucket), lost(bucket)]),
    unit: "records from sources",
  });
  const runs = columnChart({
    series: [
      ["With an error", "missing"],
      ["With a warning", "cut"],
      ["With neither", "quiet"],
    ],
    columns: columns((bucket) => [bucket.errors, bucket.warnings, bucket.runs - bucket.errors - bucket.warnings]),
    unit: "runs",
  });
  const arrived = `${number(total("request_records"))} of ${counted(total("source_records"), "record")} reached a request`;
  const noRecords = h("p.faint", "No source gave a collection of records in this time.");
  return [
    section("Source against request", arrived, h("div.card.padded", total("source_records") ? records : noRecords)),
    h(
      "div.halves",
      section(
        "Runs",
        `${number(total("errors"))} of ${number(total("runs"))} had an error`,
        h("div.card.padded.grows", runs),
      ),
      section("Failures by layer", "where the cause lies", byLayer(layers, query)),
    ),
  ];
}

/** Time runs evenly along the axis, also where nothing ran. */
function withoutHoles(buckets, seconds) {
  const count = Math.round((buckets.at(-1).start - buckets[0].start) / seconds) + 1;
  if (count > MOST_COLUMNS) return buckets;
  const quiet = { runs: 0, errors: 0, warnings: 0, source_records: 0, request_records: 0 };
  const starts = Array.from({ length: count }, (_, nth) => buckets[0].start + nth * seconds);
  return starts.map((start) => buckets.find((bucket) => bucket.start === start) ?? { ...quiet, start });
}

function byLayer(layers, query) {
  const most = Math.max(1, ...layers.map((layer) => layer.errors + layer.warnings));
  const fill = (kind, count) =>
    count > 0 && h("span.fill", { class: kind, style: { width: `${(100 * count) / most}%` } });
  const figure = (count) => h("td.figure", { class: !count && "faint" }, number(count));
  const rows = layers.map(({ layer, errors, warnings }) =>
    h(
      "tr",
      h("td", rowLink(link(["runs"], { ...query, layer }), sentence(layer))),
      h("td", h("div.row-bar", fill("missing", errors), fill("cut", warnings))),
      figure(errors),
      figure(warnings),
    ),
  );
  return table("by-layer", ["Layer", "", ["Errors", "figure"], ["Warnings", "figure"]], rows);
}
