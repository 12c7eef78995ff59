// Two ways to the collector. `write` throws if the frame cannot go; neither keeps the process alive.
"use strict";

const { writeSync } = require("node:fs");

const MAX_WAIT_MS = 1000;
const PATIENCE_RETURNS_MS = 30_000;
const MAX_QUEUED_BYTES = 128 << 20;
const SLOW = "the recorder could not keep up";
const UNREACHABLE = "the collector could not be reached";
// Taken now, because test tools replace the clocks.
const { setTimeout, clearTimeout } = require("node:timers");
const { bigint: nanoseconds } = process.hrtime;
const monotonic = () => Number(nanoseconds()) / 1e6;
const sleeper = new Int32Array(new SharedArrayBuffer(4));

function connect(...address) {
  return require("node:net")
    .connect(...address)
    .on("error", () => {})
    .unref();
}

// A Unix socket connects at once, so an event is out of the process when `write` returns, as in the Python probe.
class DirectSocket {
  #socket = null;
  #impatientUntil = 0;

  constructor(path) {
    this.path = path;
  }

  write(frame) {
    if (!this.#socket?._handle) this.#socket = connect(this.path);
    const started = monotonic();
    const isPatient = started >= this.#impatientUntil;
    for (let sent = 0; sent < frame.length; ) {
      try {
        sent += writeSync(this.#socket._handle.fd, frame, sent);
      } catch (error) {
        const isFull = error.code === "EAGAIN";
        if (isFull && isPatient && monotonic() < started + MAX_WAIT_MS) {
          Atomics.wait(sleeper, 0, 0, 0.2);
          continue;
        }
        if (isFull && isPatient) this.#impatientUntil = monotonic() + PATIENCE_RETURNS_MS;
        if (sent || !isFull) this.#socket.destroy(); // what follows half a frame could not be read
        throw new Error(isFull ? SLOW : UNREACHABLE);
      }
    }
  }

  lastChance() {
    this.#impatientUntil = 0;
  }

  flush() {}
}

// Node has no way to wait for a TCP socket, so frames queue, and a child process delivers those left at the exit.
class QueuedSocket {
  #socket = null;
  #queue = new Set();
  #queuedBytes = 0;

  constructor(port, greeting, countLoss) {
    Object.assign(this, { port, greeting, countLoss });
  }

  write(frame) {
    if (this.#queuedBytes + frame.length > MAX_QUEUED_BYTES) throw new Error(SLOW);
    if (!this.#socket || this.#socket.destroyed) {
      this.#socket = connect(this.port, "127.0.0.1");
      this.#socket.write(this.greeting);
    }
    const socket = this.#socket;
    // A write that is under way keeps the process alive, so a collector that has stopped reading is given up.
    let written;
    const check = () => {
      const left = `${socket.writableLength} ${socket._handle?.writeQueueSize}`;
      if (left === written) return void socket.destroy(new Error(SLOW));
      written = left;
      timer.refresh();
    };
    const timer = setTimeout(check, MAX_WAIT_MS).unref();
    this.#queue.add(frame);
    this.#queuedBytes += frame.length;
    socket.write(frame, (error) => {
      clearTimeout(timer);
      this.#queue.delete(frame);
      this.#queuedBytes -= frame.length;
      if (error || socket.destroyed) this.countLoss(socket.errored?.message === SLOW ? SLOW : UNREACHABLE);
    });
  }

  lastChance() {}

  // Some may arrive twice, which does no harm: readers merge events by their ids.
  flush() {
    const isAllOut = this.#socket && !this.#socket.destroyed && this.#socket.writableLength === 0;
    if (isAllOut || !this.#queue.size) return;
    const relay = `process.stdin.pipe(require("net").connect(${this.port}, "127.0.0.1").unref())`;
    const { status } = require("node:child_process").spawnSync(process.execPath, ["-e", relay], {
      input: Buffer.concat([this.greeting, ...this.#queue]),
      env: { ...process.env, NODE_OPTIONS: "" },
      stdio: ["pipe", "ignore", "ignore"],
      timeout: 5 * MAX_WAIT_MS,
      windowsHide: true,
    });
    if (status !== 0) this.#queue.forEach(() => this.countLoss(UNREACHABLE));
  }
}

module.exports = { DirectSocket, QueuedSocket };
