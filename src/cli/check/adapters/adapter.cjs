// Runs an unchanged LeetCode solution, which defines the function `snakesAndLadders`.

const fs = require("node:fs");
const process = require("node:process");
const util = require("node:util");
const vm = require("node:vm");

// This status says that the solution cannot run here, whatever the board.
const NOT_FOUND = 127;

/**
 * The usual methods of the queue that LeetCode gives every solution.
 * @template T
 */
class Queue {
  /** @param {T[] | number} [items] Anything but an array, such as a capacity, is ignored. */
  constructor(items) {
    this.items = Array.isArray(items) ? items : [];
  }
  /** @param {T} item */
  enqueue(item) {
    this.items.push(item);
    return this;
  }
  dequeue() {
    return this.items.shift() ?? null;
  }
  front() {
    return this.items[0] ?? null;
  }
  back() {
    return this.items.at(-1) ?? null;
  }
  size() {
    return this.items.length;
  }
  isEmpty() {
    return this.items.length === 0;
  }
}
Object.assign(Queue.prototype, { push: Queue.prototype.enqueue, pop: Queue.prototype.dequeue });
/** @param {string} name */
const missing = (name) => () => {
  throw new ReferenceError(`Queue.${name} is not defined`);
};
Object.assign(Queue, { fromArray: missing("fromArray") });
Object.assign(Queue.prototype, { toArray: missing("toArray"), clone: missing("clone"), clear: missing("clear") });
Object.assign(globalThis, { Queue });

// Whatever the solution prints goes to standard error, so that only answers are left.
Object.defineProperty(process, "stdout", { value: process.stderr });

const filename = process.argv[2];
const lines = fs.readFileSync(0, "utf8").split("\n").filter(Boolean);
const source = `${fs.readFileSync(filename, "utf8").replace(/^\uFEFF?#!/, "//")}\nreturn snakesAndLadders;`;
try {
  const load = vm.compileFunction(source, ["require", "module", "exports"], { filename });
  const solve = load(require, { exports: {} }, {});
  for (const line of lines) {
    // LeetCode takes only a number, so "3" and [3] must not look like one.
    fs.writeSync(1, `${util.inspect(solve(JSON.parse(line)), { breakLength: Infinity })}\n`);
  }
} catch (error) {
  const calls = error instanceof Error ? String(error.stack).split("\n") : [];
  const own = calls.find((call) => call.includes(filename)) ?? "";
  process.stderr.write(`\nUncaught ${error}\n${own}\n`);
  const isMissing = /^ReferenceError: .* is not defined|^Error: Cannot find module/.test(String(error));
  process.exitCode = isMissing ? NOT_FOUND : 1;
}
