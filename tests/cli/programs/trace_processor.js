// Runs the WebAssembly build of Perfetto's trace processor under Node. The argument is the folder
// of Perfetto's web interface. Requests come on standard input and replies go to standard output,
// both as a TraceProcessorRpcStream.
"use strict";
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const read = (name) => fs.readFileSync(path.join(process.argv[2], name));

// The engine is written to be a web worker, so it gets the few globals that a worker has.
const worker = {
  console: { log: console.error, warn: console.error, error: console.error },
  crypto: require("crypto").webcrypto,
  performance,
  setTimeout,
  TextDecoder,
  Uint8Array,
  importScripts() {},
  location: { href: "" },
  XMLHttpRequest: class {
    open(method, name) {
      this.response = read(name);
    }
    send() {}
  },
};
worker.self = worker;
vm.runInNewContext(read("engine_bundle.js").toString(), worker);

const port = { postMessage: (reply) => process.stdout.write(reply) };
worker.onmessage({ data: port });
// Node has nothing left to do once the engine has compiled and started.
process.once("beforeExit", () => port.onmessage({ data: fs.readFileSync(0) }));
