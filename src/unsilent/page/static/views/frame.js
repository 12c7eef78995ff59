// What all the views of one run share: its heading and its tabs.

import { h, put } from "../lib/dom.js";
import { link, runLink } from "../lib/links.js";
import { source } from "../lib/source.js";
import { counted, duration, moment, number, shortId } from "../lib/words.js";
import { choices, section } from "../parts/layout.js";
import { dotted, findingLines, tag } from "../parts/marks.js";
import { briefButton, exportButton } from "../parts/sharing.js";
import { failure, notice } from "../parts/states.js";

let last = null;

/** A run is not asked for again at each of its tabs, unless the store has changed. */
async function earlyRun(name, life) {
  const { marker } = source;
  if (last?.name === name && last.marker === marker) return { view: last.view };
  const early = source.isLive
    ? await source.get(["runs", name, "early"], {}, life)
    : { view: await source.get(["runs", name], {}, life) };
  if (early.view) last = { name: early.view.id, marker, view: early.view };
  return early;
}

/** For a long run with no check to go by: what the list knows of it, until the server has checked it. */
function beingChecked(line, name, tab, life) {
  const run = { ...line, question: line.title, problems: [], more_problems: 0, tool_calls: null, input_tokens: null };
  const about = `It has ${counted(line.steps, "step")} and no check that is up to date. The result will appear here.`;
  const content = h(
    "div.sections",
    h("div", { role: "status" }, notice("waiting", h("strong", "Checking this run. "), about)),
    line.problems.length > 0 &&
      section(
        "An earlier check found",
        "this may have changed",
        h("div.card.padded.stack", findingLines(line.problems)),
      ),
  );
  life.title = titleOf(run);
  life.shown = async () => {
    try {
      const view = await source.get(["runs", line.id], {}, life);
      last = { name, marker: source.marker, view };
      life.redraw();
    } catch (error) {
      if (!life.signal.aborted) put(content, failure(error, life.redraw));
    }
  };
  return [head(run, tab), content];
}

/** `draw(run, route, life)` gives what goes under the tabs. */
export function inRunFrame(tab, draw) {
  return async (route, life) => {
    const { view: run, line } = await earlyRun(route.parts[1], life);
    if (!run) return beingChecked(line, route.parts[1], tab, life);
    life.title = titleOf(run);
    const news = h("div.news", { role: "status" });
    life.changed = async () => {
      const now = await source.get(["runs", run.id], {}, life);
      const hasGrown = now.steps !== run.steps || now.open !== run.open || now.headline !== run.headline;
      if (hasGrown)
        put(
          news,
          notice("note", "This run has gone on. ", h("button", { onclick: life.redraw }, "Show it as it is now")),
        );
    };
    return [head(run, tab), news, await draw(run, route, life)];
  };
}

function titleOf(run) {
  return run.question || run.name || `Run ${shortId(run.id)}`;
}

/** Notes are often normal, so a run with only those must not look as if something were wrong. */
function graveProblems({ problems, more_problems: more }) {
  const grave = problems.filter((problem) => problem.severity !== "note").length;
  return grave < problems.length || !more ? grave : `${grave}+`;
}

function head(run, tab) {
  const filter = (name, words) =>
    run[name] && (source.isLive ? h("a", { href: link(["runs"], { [name]: run[name] }) }, words) : words);
  const failed = run.failed_calls ? ` (${number(run.failed_calls)} failed)` : "";
  const tabs = [
    ["Diagnosis", runLink(run.id), tab === "diagnosis", graveProblems(run)],
    ["Timeline", runLink(run.id, "timeline"), tab === "timeline"],
    ["Reading", runLink(run.id, "reading"), tab === "reading"],
    ["Tokens", runLink(run.id, "tokens"), tab === "tokens"],
    source.isLive && ["Compare", runLink(run.id, "compare"), tab === "compare"],
  ];
  const hasList = source.isLive || source.about.runs > 1;
  return h(
    "header.run-head",
    h(
      "div.titled",
      h(
        "div",
        hasList && h("a.up", { href: source.listAddress ?? "#/runs", "data-up": true }, "Runs"),
        h("h1.clamp", { title: titleOf(run) }, titleOf(run)),
      ),
      h("div.controls", briefButton(run.id), source.isLive && exportButton(run.id)),
    ),
    dotted(
      run.open && tag("not ended", "accent"),
      h("span.mono", { title: `${run.id}\n${run.source}` }, shortId(run.id)),
      run.started !== null && moment(run.started),
      run.started !== null && run.ended !== null && duration(run.ended - run.started),
      counted(run.steps, "step"),
      run.tool_calls !== null && counted(run.tool_calls, "tool call") + failed,
      run.models.length > 0 && `model ${run.models.slice(0, 2).join(", ")}`,
      run.input_tokens !== null && `${counted(run.input_tokens, "token")} in`,
      filter("user", `user ${run.user}`),
      filter("release", `release ${run.release}`),
      run.session && source.isLive && h("a", { href: link(["sessions", run.session]) }, "whole session"),
    ),
    choices("tabs", "Views of the run", tabs),
  );
}
