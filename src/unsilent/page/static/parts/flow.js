// The ledger as a picture: strands run from the source to the answer, and those that were lost fall away.

import { h, svg } from "../lib/dom.js";
import { runLink, stepLink } from "../lib/links.js";
import { columnsOf } from "../lib/stages.js";
import { counted, number } from "../lib/words.js";
import { icon } from "./icons.js";

const MOST_STRANDS = 50;
const EVEN_STRANDS = 18;
const FALL = 26;
const CALLOUT = 52;
const POINTS = { source: "Source", stage: "Stage", request: "Request", read: "Model", answer: "Answer" };
const SAID_BY_POINT = ["answer", "model read", "request"];

export function flowPicture(run, flow) {
  const { unit, columns } = columnsOf(flow);
  const noun = { records: flow.noun ?? "record", tokens: "token", chars: "character" }[unit];
  const gap = giveStrands(columns, unit);
  const bottoms = columns.map(
    ({ stage, strands, fallen }) => strands * gap + (stage.lost_here ? FALL + Math.max(CALLOUT, fallen * gap) : 0),
  );
  const high = Math.max(...bottoms);
  const href = flow.finding && runLink(run, "losses", flow.finding);
  const drawn = columns.map((column, at) => {
    const next = columns[at + 1];
    const thick = `${column.strands * gap}px`;
    const band = h(
      "div.band",
      { style: { "min-height": `${high}px` } },
      h("span.post", { style: { height: thick } }),
      next && strandsTo(next, gap, high, href),
      column.point === "answer" &&
        h("blockquote", { style: { "min-height": thick } }, h("span.clamp", column.stage.text)),
      column.stage.lost_here && callout(column, noun, gap, href, flow.before !== null),
    );
    return h("li", { class: column.stage.lost_here && "lost-here" }, stageHead(run, column, unit, noun), band);
  });
  return h("ol.flow", { "aria-label": flow.title, class: flow.severity }, drawn);
}

/** A strand for each record, or for a share of them. Only a loss narrows the flow. Returns a strand's height. */
function giveStrands(columns, unit) {
  const first = columns.find((column) => column.lost > 0);
  let strands = !first ? EVEN_STRANDS : unit === "records" ? Math.min(first.had, MOST_STRANDS) : MOST_STRANDS;
  const gap = first ? Math.min(10, 150 / strands) : 3;
  for (const column of columns) {
    // However small, a loss takes a strand, and what is left keeps one.
    const most = column.lost < column.had ? strands - 1 : strands;
    column.fallen = column.lost && Math.min(most, Math.max(1, Math.round((strands * column.lost) / column.had)));
    column.strands = strands -= column.fallen;
  }
  return gap;
}

function stageHead(run, { point, stage, own, whole, since }, unit, noun) {
  const isSilent = point === "answer" && stage.chars === 0;
  const sizes = [
    ["tokens", "token"],
    ["chars", "char"],
  ].filter(([size]) => stage[size] !== null && !isSilent && (size !== unit || own === null));
  const shown = own === null ? "" : counted(own, noun);
  const remark = point === "answer" ? "" : stage.text.replace(new RegExp(`^${number(own ?? -1)} tokens,? ?`), "");
  return h(
    "div.stage",
    stage.step
      ? h("a.point", { href: stepLink(run, stage.step) }, h("strong", POINTS[point]), ` step ${stage.step}`)
      : h("span.point", h("strong", POINTS[point])),
    own !== null && h("div.amount", h("strong", number(own)), shown.slice(number(own).length)),
    !SAID_BY_POINT.includes(stage.label) && h("div.clamp", { title: stage.label }, stage.label),
    h(
      "div.aside",
      stage.text && point !== "answer" ? remark : sizes.map(([size, word]) => counted(stage[size], word)).join(", "),
    ),
    whole?.tokens ? h("div.aside", `${counted(whole.tokens, "token")} in the whole request`) : null,
    since && h("div.aside", `short since step ${since}`),
  );
}

function strandsTo({ strands, fallen }, gap, high, href) {
  const middles = (from, count) => Array.from({ length: count }, (_, nth) => (from + nth + 0.5) * gap);
  const [top, bottom] = [strands * gap, (strands + fallen) * gap];
  const curve = (y) => `M0 ${y}C45 ${y} 55 ${y + FALL} 100 ${y + FALL}`;
  return svg(
    "svg",
    { viewBox: `0 0 100 ${high}`, height: high, preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("path.wash", { d: `M0 0H100V${top}H0z` }),
    svg("path.strands", {
      d: middles(0, strands)
        .map((y) => `M0 ${y}H100`)
        .join(""),
    }),
    fallen > 0 &&
      svg(
        "a.fallen",
        { href, tabindex: -1 },
        svg("path.wash", { d: `${curve(top)}V${bottom + FALL}C55 ${bottom + FALL} 45 ${bottom} 0 ${bottom}z` }),
        svg("path.strands", { d: middles(strands, fallen).map(curve).join("") }),
      ),
  );
}

function callout({ point, stage, lost, isRefused, strands, fallen }, noun, gap, href, hasRecords) {
  const about = point === "read" && /\babout\b/.test(stage.text) ? "About " : "";
  const what = isRefused
    ? "Refused here"
    : lost
      ? `${about}${counted(lost, noun)} lost here`
      : point === "answer"
        ? "Cut off here"
        : "Lost here";
  return h(
    "div.callout",
    { class: !fallen && "unmeasured", style: { top: `${strands * gap + FALL}px` } },
    fallen > 0 && h("span.post", { style: { height: `${fallen * gap}px` } }),
    h(
      "a",
      { href, "data-item": true },
      h("strong", what),
      h("span", hasRecords ? "See what is missing" : "See the evidence", icon("next")),
    ),
  );
}
