// Ask an OpenAI-style stream for its token counts, and hide the chunk that carries them.
"use strict";

const { isObject, parsed } = require("./routes.cjs");

const ROUTE = /(?:\/chat\/completions|\/v1\/completions)\/*$/;
const OPTIONS = /"stream_options"\s*:\s*(?:null|\{\s*\}|\{)/g;
const EVENT_FIELD = /^(?:event|id|retry):/;
const MAX_HELD_BYTES = 1 << 20;

// The body that asks for usage, or null. It is edited as text, since parsing rounds large integers.
function withUsage(path, body) {
  const request = ROUTE.test(path) && body.includes('"stream"') && parsed(body);
  if (request?.stream !== true) return null;
  const text = body.toString("latin1");
  if (!("stream_options" in request)) {
    const end = text.lastIndexOf("}");
    return Buffer.from(`${text.slice(0, end)},"stream_options":{"include_usage":true}${text.slice(end)}`, "latin1");
  }
  const given = request.stream_options ?? {};
  if (!isObject(given) || "include_usage" in given || text.match(OPTIONS)?.length !== 1) return null;
  const asking = (found) => `"stream_options":{"include_usage":true${found.endsWith("{") ? "," : "}"}`;
  return Buffer.from(text.replace(OPTIONS, asking), "latin1");
}

// Passes server-sent events on, except one with usage and no choices. It goes by lines, because some servers put no
// blank line between events. Bytes are held as Latin-1 text, which keeps each as it is.
class UsageFilter {
  #line = "";
  #fields = ""; // the lines before an event's data, which share its fate
  #isHiding = false;
  #hidLastLine = false;
  #afterReturn = false;
  #gaveUp = false;

  feed(chunk) {
    if (this.#gaveUp || !chunk.length) return chunk;
    let [text, passed] = [chunk.toString("latin1"), ""];
    if (this.#afterReturn && text.startsWith("\n")) {
      text = text.slice(1); // the second half of a line break
      if (this.#fields) this.#fields += "\n";
      else if (!this.#hidLastLine) passed = "\n";
    }
    this.#afterReturn = text.endsWith("\r");
    for (const piece of text.split(/(?<=\n|\r(?!\n))/)) {
      this.#line += piece;
      if (piece.endsWith("\n") || piece.endsWith("\r")) passed += this.#takeLine();
    }
    this.#gaveUp = this.#line.length + this.#fields.length > MAX_HELD_BYTES; // this is no stream of chat events
    return Buffer.from(this.#gaveUp ? passed + this.#rest() : passed, "latin1");
  }

  end() {
    return Buffer.from(this.#rest(), "latin1");
  }

  #rest() {
    return (this.#line && this.#takeLine()) + this.#takeFields();
  }

  #takeLine() {
    const line = this.#line;
    this.#line = "";
    if (line.startsWith("data:")) {
      this.#hidLastLine = this.#isHiding = isUsageOnly(line.slice(5));
      const fields = this.#takeFields();
      return this.#isHiding ? "" : fields + line;
    }
    this.#hidLastLine = this.#isHiding && !line.trim();
    if (this.#hidLastLine) {
      [this.#isHiding, this.#fields] = [false, ""];
      return "";
    }
    if (EVENT_FIELD.test(line) || (this.#fields && line.startsWith(":"))) {
      this.#fields += line;
      return "";
    }
    return this.#takeFields() + line;
  }

  #takeFields() {
    const fields = this.#fields;
    this.#fields = "";
    return fields;
  }
}

function isUsageOnly(data) {
  const chunk = data.includes('_tokens"') && parsed(data);
  return Boolean(chunk?.usage) && !chunk.choices?.length && !chunk.error;
}

module.exports = { UsageFilter, withUsage };
