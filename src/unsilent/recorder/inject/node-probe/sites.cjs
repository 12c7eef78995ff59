// Places in the user's own code, as `app.js:41`, and the package that made a request.
"use strict";

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");
const options = require("./options.cjs");

const MAX_FRAMES = 50;
const MAX_TRACEBACK_CHARS = 20_000;
// A frame's file is what lies between these two. As one pattern they would take quadratic time.
const BEFORE_FILE = /^\s+at (?:async )?(?:.*? \()??(?=file:\/\/|\/|[A-Za-z]:\\)/;
const AFTER_FILE = /:(\d+):\d+\)?$/;
const PACKAGE = /^(.*[\\/]node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+)[\\/]/;
const libraries = new Map();

// As text, a stack has been through the program's source maps.
function stack() {
  const limit = Error.stackTraceLimit;
  Reflect.set(Error, "stackTraceLimit", MAX_FRAMES);
  try {
    return new Error().stack;
  } finally {
    Reflect.set(Error, "stackTraceLimit", limit);
  }
}

function frames(text) {
  return String(text)
    .split("\n")
    .map(frameIn)
    .filter((frame) => frame && path.dirname(frame.file) !== __dirname);
}

function frameIn(text) {
  const [before, after] = [BEFORE_FILE.exec(text), AFTER_FILE.exec(text)];
  if (!before || !after) return null;
  const file = text.slice(before[0].length, after.index);
  return { file: file.startsWith("file:") ? fileURLToPath(file) : file, line: after[1] };
}

function siteIn(text) {
  const frame = frames(text).find(({ file }) => !PACKAGE.test(file));
  if (!frame) return undefined;
  const root = path.join(options.root, path.sep);
  return `${options.root && frame.file.startsWith(root) ? frame.file.slice(root.length) : frame.file}:${frame.line}`;
}

// Such as `openai 6.1.0`.
function libraryIn(text) {
  const folder = PACKAGE.exec(frames(text)[0]?.file ?? "")?.[1];
  if (!folder) return `node ${process.versions.node}`;
  if (!libraries.has(folder)) libraries.set(folder, nameAndVersion(folder));
  return libraries.get(folder);
}

function nameAndVersion(folder) {
  try {
    const { name, version } = JSON.parse(readFileSync(path.join(folder, "package.json"), "utf8"));
    return `${name} ${version}`;
  } catch {
    return path.basename(folder);
  }
}

// `fetch` says only "fetch failed", and gives the reason as the cause.
function describeError(error) {
  if (typeof error?.message !== "string") {
    return { type: typeof error, message: Object(error) === error ? "" : String(error) };
  }
  const cause = error.cause?.message || error.cause?.code;
  const whole = String(error.stack ?? "");
  const left = whole.length - MAX_TRACEBACK_CHARS;
  return {
    type: String(error.name === "Error" ? error.constructor.name : error.name),
    message: typeof cause === "string" ? `${error.message}: ${cause}` : error.message,
    traceback: left > 0 ? `${whole.slice(0, MAX_TRACEBACK_CHARS)}\n[${left} characters not recorded]` : whole,
  };
}

module.exports = { describeError, libraryIn, siteIn, stack };
