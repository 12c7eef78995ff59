// One step in full: its messages or its arguments and result, what changed, and its raw payload.

import { h } from "../lib/dom.js";
import { link, stepLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { duration, moment, number, sentence } from "../lib/words.js";
import { requestChange } from "../parts/changes.js";
import { icon } from "../parts/icons.js";
import { choices } from "../parts/layout.js";
import { dotted, facts, findingLines, prose, statusTag, stepRef } from "../parts/marks.js";
import { messageBlock } from "../parts/messages.js";
import { longText, paged } from "../parts/paging.js";
import { notice, underWay } from "../parts/states.js";

const OLD_MESSAGES = 4;

/** An EarlyStep of the API, with a view. It waits for the whole of a long run only if nothing can be had sooner. */
export async function earlyStep(run, label, life) {
  const early = source.isLive && (await source.get(["runs", run.id, "steps", label, "early"], {}, life));
  return early?.view ? early : finalStep(run, label, life);
}

export async function finalStep(run, label, life) {
  return { view: await source.get(["runs", run.id, "steps", label], {}, life), is_final: true };
}

/** Puts the final parts in place of the early ones, and leaves the reader where they were. */
export function amendPanel(panel, [head, body], isSameBody) {
  const [oldHead, oldBody] = panel.children;
  const focused = [...oldHead.querySelectorAll("a")].indexOf(document.activeElement);
  oldHead.replaceWith(head);
  head.querySelectorAll("a")[focused]?.focus({ preventScroll: true });
  if (isSameBody) return;
  const [{ scrollTop }, folds] = [oldBody, oldBody.querySelectorAll("details")];
  body.querySelectorAll("details").forEach((fold, at) => (fold.open = folds[at]?.open ?? fold.open));
  oldBody.replaceWith(body);
  body.scrollTop = scrollTop;
}

/** Its head and its body. */
export async function stepPanel(run, { view: step, is_final: isFinal }, query, life) {
  const { label } = step;
  const route = ["runs", run.id, "steps", label];
  const tabs = {
    content: [step.messages.total ? "Messages" : "Content", () => content(run.id, step, route)],
    ...(step.change && { changes: ["What changed", () => requestChange(run.id, step.change)] }),
    details: ["Details", () => details(run.id, step)],
    ...(source.isLive && { raw: ["Raw", async () => longText(run.id, await source.get([...route, "raw"], {}, life))] }),
  };
  const tab = Object.hasOwn(tabs, query.tab) ? query.tab : "content";
  const close = link(["runs", run.id, "timeline"], { ...query, tab: null });
  return [
    h(
      "header",
      h(
        "div.titled",
        h("h2.clip", h("span.faint", `Step ${step.label}`), " ", step.name),
        !isFinal && underWay("Reading the rest of the run"),
        h("a.button.plain", { href: close, "aria-label": "Close the step", "data-close": true }, icon("close")),
      ),
      dotted(
        step.kind,
        step.status && statusTag(step.status),
        duration(step.seconds),
        tokensOf(step.tokens),
        step.facts.site && h("span.mono", step.facts.site),
      ),
      choices(
        "tabs",
        "Views of the step",
        Object.entries(tabs).map(([name, [words]]) => [
          words,
          stepLink(run.id, label, { ...query, tab: name }),
          name === tab,
        ]),
      ),
    ),
    h("div.stack.body", { class: tab }, await tabs[tab][1]()),
  ];
}

function tokensOf(usage) {
  const known = [
    [usage?.input, "tokens in"],
    [usage?.cached || null, "cached"],
    [usage?.output, "out"],
  ].filter(([count]) => Number.isFinite(count));
  return known.map(([count, words]) => `${number(count)} ${words}`).join(", ");
}

function content(run, step, route) {
  const loader = (part) => (offset, limit) => source.get([...route, part], { offset, limit });
  const added = new Set(step.change?.added);
  const messages = h("div.stack");
  const drawMessage = (message, at) =>
    messageBlock(run, message, {
      at,
      isNew: added.has(at),
      isFolded: step.change ? !added.has(at) : message.role === "system",
    });
  const [earlier] = paged(messages, fromTheNews(step.messages, added), {
    noun: "message",
    load: loader("messages"),
    draw: drawMessage,
    size: 50,
  });
  const sections = h("div.stack");
  const drawSection = ({ title, text }) => h("section.long-text", h("h3.faint", sentence(title)), longText(run, text));
  const [, later] = paged(sections, step.sections, {
    noun: "part",
    load: loader("sections"),
    draw: drawSection,
    size: 20,
  });
  // The input and the output often have the same one.
  const gaps = new Map(step.gaps.map((gap) => [gap.reason, gap.remedy]));
  const isBare = !step.messages.total && !step.sections.total && !step.reply && !step.error;
  return [
    step.findings.length > 0 && h("div.found", findingLines(step.findings)),
    step.error && notice("error", h("strong", step.error.type), " ", h("span.clamp.error-words", step.error.message)),
    [...gaps].map(([reason, remedy]) =>
      notice("unknown", prose(sentence(reason)), h("p.faint", prose(sentence(remedy)))),
    ),
    earlier,
    step.messages.total > 0 && messages,
    step.reply && messageBlock(run, step.reply, { isReply: true }),
    step.sections.total > 0 && sections,
    later,
    isBare && h("p.faint", "This step has no recorded content. Details has what is known about it."),
  ];
}

/** What is new must not be pushed out of sight by a long history. */
function fromTheNews(slice, added) {
  const skipped = Math.max(0, slice.items.findIndex((_, at) => added.has(slice.offset + at)) - OLD_MESSAGES);
  return { ...slice, items: slice.items.slice(skipped), offset: slice.offset + skipped };
}

function details(run, step) {
  return facts([
    ["Kind", step.kind],
    ["Started", step.started !== null && moment(step.started)],
    ["Took", duration(step.seconds)],
    ["Inside", step.parent && stepRef(run, step.parent)],
    ["Tokens", tokensOf(step.tokens)],
    ["Tools offered", step.tools_offered.join(", ")],
    ...Object.entries(step.facts).map(([name, value]) => [sentence(name), value]),
  ]);
}
