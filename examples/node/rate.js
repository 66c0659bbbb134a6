// Times `solveGrids` beside a plain search in JavaScript. Usage: node rate.js HOST:PORT

import { deepStrictEqual } from "node:assert";
import { performance } from "node:perf_hooks";
import { argv } from "node:process";
import { connect, solveGrids } from "./solver.js";

const [SIDE, LAST, BOARDS] = [20, 400, 200_000];

const cellOf = Uint16Array.from({ length: LAST + 1 }, (_, square) => {
  const [row, step] = [Math.floor((square - 1) / SIDE), (square - 1) % SIDE];
  return (SIDE - 1 - row) * SIDE + (row % 2 ? SIDE - 1 - step : step);
});

let seed = 909;
/** @type {(bound: number) => number} */
const below = (bound) => (seed = (seed * 48271) % 2147483647) % bound;
const cells = new Int16Array(BOARDS * LAST).fill(-1);
for (let first = 0; first < cells.length; first += LAST) {
  for (let square = 2; square < LAST; square++) if (below(10) === 0) cells[first + cellOf[square]] = 1 + below(LAST);
}

/** @type {() => Int32Array} */
function search() {
  const [found, moves, queue] = [BOARDS, LAST + 1, LAST].map((length) => new Int32Array(length));
  for (let board = 0; board < BOARDS; board++) {
    moves.fill(-1);
    moves[1] = 0;
    queue[0] = 1;
    for (let done = 0, queued = 1; done < queued && moves[LAST] < 0; done++) {
      const at = queue[done];
      for (let square = Math.min(at + 6, LAST); square > at; square--) {
        const cell = cells[board * LAST + cellOf[square]];
        const to = cell < 0 ? square : cell;
        if (moves[to] < 0) moves[(queue[queued++] = to)] = moves[at] + 1;
      }
    }
    found[board] = moves[LAST];
  }
  return found;
}

const solver = connect(argv[2]);
const rounds = [];
for (let round = 0; round < 5; round++) {
  const [began, expected, middle] = [performance.now(), search(), performance.now()];
  const moves = await solveGrids(solver, cells, SIDE, SIDE);
  rounds.push([middle - began, performance.now() - middle].map((time) => (1000 * BOARDS) / time));
  deepStrictEqual(moves, expected);
}
solver.close();
const [local, served] = rounds.sort((a, b) => a[1] / a[0] - b[1] / b[0])[2];
console.log(`JavaScript ${local.toFixed(0)}, ladders ${served.toFixed(0)}: ${(served / local).toFixed(1)}x`);
