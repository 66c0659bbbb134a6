// Streams boards to a ladders server, then sends a batch. Usage: node client.js HOST:PORT

/** @import { ProtoGrpcType } from "./generated/solver" */
/** @import { Board } from "./generated/ladders/v1/Board" */
/** @import { Solution__Output as Solution } from "./generated/ladders/v1/Solution" */

import { argv } from "node:process";
import { Readable } from "node:stream";
import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const schema = loadSync("ladders/v1/solver.proto", {
  includeDirs: [`${import.meta.dirname}/../../proto`],
  enums: String,
  defaults: true,
  oneofs: true,
});
const { ladders } = /** @type {ProtoGrpcType} */ (/** @type {unknown} */ (loadPackageDefinition(schema)));
const solver = new ladders.v1.Solver(argv[2], credentials.createInsecure());

/** @type {(solution: Solution) => string} */
const describe = ({ id, moves, error }) => (error ? `${id}: ${error.code}: ${error.message}` : `${id}: ${moves}`);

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

// A bad board spoils only its own answer.
const batch = [
  { id: "good", grid: { cells: [-1, -1, -1, 3] } },
  { id: "bad", grid: { cells: [-1, 0, -1, 3] } },
  { id: "ladder", track: { squares: 99, jumps: [{ source: 9, target: 99 }] } },
];
solver.solveBatch({ boards: batch }, { deadline: Date.now() + 30_000 }, (error, reply) => {
  solver.close();
  if (error) throw error;
  for (const solution of reply?.solutions ?? []) console.log(describe(solution));
});
