// Stacked columns on an axis. Each series has a pattern of its own as well as a colour.

import { h } from "../lib/dom.js";
import { compact, number } from "../lib/words.js";
import { severityIcon } from "./marks.js";

const [CHAR_PX, LABEL_GAP_PX] = [7, 24];

/**
 * `series` is a list of `[name, class]`, from the bottom up. Each of `columns` is `{ label, values, href, mark }`, with
 * a severity as its mark. `limit` is `{ value, name }`.
 */
export function columnChart({ series, columns, unit, limit }) {
  const sum = (column) => column.values.reduce((total, value) => total + value, 0);
  const highest = Math.max(1, ...columns.map(sum));
  // A limit far above would squeeze the columns to nothing.
  const isLimitDrawn = limit && limit.value <= 4 * highest;
  const { top, ticks } = scale(Math.max(highest, isLimitDrawn ? limit.value : 0));
  const share = (value, of = top) => `${(100 * value) / of}%`;
  const drawn = columns.map((column) => {
    const parts = series
      .map(([name], nth) => column.values[nth] > 0 && `${name}: ${number(column.values[nth])}`)
      .filter(Boolean);
    const words = [column.title ?? column.label, ...parts].join("\n");
    const stack = series.map(
      ([, kind], nth) =>
        column.values[nth] > 0 &&
        h("span.fill", { class: kind, style: { height: share(column.values[nth], sum(column)) } }),
    );
    return h(
      column.href ? "a.column" : "div.column",
      { href: column.href, title: words, tabindex: column.href && -1 },
      h("span.pile", { style: { height: share(sum(column)) } }, stack, column.mark && severityIcon(column.mark)),
      h("span.tick", { hidden: true }, column.label),
    );
  });
  const keys = series.filter((_, nth) => columns.some((column) => column.values[nth] > 0));
  const chart = h(
    "div.chart",
    h(
      "div.legend",
      keys.map(([name, kind]) => h("span", h("span.fill", { class: kind }), name)),
      h("span.end", limit && !isLimitDrawn ? `${unit} (${limit.name} ${number(limit.value)}, far above)` : unit),
    ),
    h(
      "div.area",
      { class: columns.length > 90 && "dense" },
      ticks.map((value) => h("div.level", { style: { bottom: share(value) } }, h("span", compact(value)))),
      drawn,
      isLimitDrawn &&
        h(
          "div.level.limit",
          { style: { bottom: share(limit.value) } },
          h("span", `${limit.name} ${number(limit.value)}`),
        ),
    ),
  );
  new ResizeObserver(() => showTicks(chart.querySelector(".area"))).observe(chart);
  return chart;
}

/** As many as there is room for. */
function showTicks(area) {
  const ticks = [...area.querySelectorAll(".tick")];
  const room = CHAR_PX * Math.max(...ticks.map((tick) => tick.textContent.length)) + LABEL_GAP_PX;
  const every = Math.ceil((ticks.length * room) / area.clientWidth);
  // With many columns, a label under the last ones would stand out of the card.
  const last = ticks.length - Math.floor(every / 3);
  ticks.forEach((tick, at) => (tick.hidden = at % every !== 0 || at >= last));
}

function scale(highest) {
  const power = 10 ** Math.floor(Math.log10(highest / 4));
  const step = Math.max(
    1,
    [1, 2, 5, 10].map((factor) => factor * power).find((size) => highest / size <= 5),
  );
  const steps = Math.ceil(highest / step);
  return { top: steps * step, ticks: Array.from({ length: steps + 1 }, (_, nth) => nth * step) };
}
