// Runs an unchanged LeetCode solution, which defines the function `snakesAndLadders`.

const fs = require("node:fs");
const process = require("node:process");
const vm = require("node:vm");

/**
 * The usual methods of the queue that LeetCode gives every solution.
 * @template T
 */
class Queue {
  /** @param {T[]} items */
  constructor(items = []) {
    this.items = items;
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
Object.assign(globalThis, { Queue });

// Whatever the solution prints goes to standard error, so that only answers are left.
Object.defineProperty(process, "stdout", { value: process.stderr });

const filename = process.argv[2];
const lines = fs.readFileSync(0, "utf8").split("\n").filter(Boolean);
const source = `${fs.readFileSync(filename, "utf8").replace(/^\uFEFF?#!/, "//")}\nreturn snakesAndLadders;`;
const solve = vm.compileFunction(source, ["require", "module", "exports"], { filename })(require, { exports: {} }, {});
for (const line of lines) {
  fs.writeSync(1, `${solve(JSON.parse(line))}\n`);
}
