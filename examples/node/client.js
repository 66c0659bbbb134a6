// Solves an array of boards, and then a stream of them. Usage: node client.js HOST:PORT

/** @import { Board } from "./generated/ladders/v1/Board" */

import { argv } from "node:process";
import { Readable } from "node:stream";
import { connect, solveGrids } from "./solver.js";

const solver = connect(argv[2]);

// Three boards of 2 by 2: a good one, a bad one, and one that cannot be won.
const cells = Int16Array.of(-1, -1, -1, 3, -1, 0, -1, 3, 1, -1, -1, -1);
console.log(`array: ${await solveGrids(solver, cells, 2, 2)}`);

/** @type {(count: number) => Generator<Board>} */
function* tracks(count) {
  for (let squares = 1; squares <= count; squares++) yield { id: `${squares}`, track: { squares } };
}

// `pipe` pauses the generator whenever the call's buffer is full. A failed call throws in the loop.
const call = solver.solveStream();
Readable.from(tracks(10_000)).pipe(/** @type {import("node:stream").Writable} */ (call));
let [boards, moves] = [0, 0];
for await (const solution of call) [boards, moves] = [boards + 1, moves + solution.moves];
console.log(`stream: ${boards} boards, ${moves} moves`);
solver.close();
