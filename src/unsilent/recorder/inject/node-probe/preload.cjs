// What `unsilent run` puts in NODE_OPTIONS. Any Node may load it, so it keeps to syntax that all of them know.
"use strict";

var MARK = Symbol.for("unsilent.probe");
var isDisabled = !/^(0|false|no|off)?$/i.test((process.env.UNSILENT_DISABLED || "").trim());

if (process.env.UNSILENT_COLLECTOR && !isDisabled && typeof fetch === "function" && !process[MARK]) {
  try {
    Object.defineProperty(process, MARK, { value: true });
    require("./fetch.cjs").install();
    require("./crashes.cjs").install();
  } catch (error) {
    process.stderr.write("unsilent: this process is not recorded: " + error + "\n");
  }
}
