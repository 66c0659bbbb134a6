// A connection to a ladders server, and arrays of boards through it.

/** @import { ProtoGrpcType } from "./generated/solver" */
/** @import { SolverClient } from "./generated/ladders/v1/Solver" */

import { Buffer } from "node:buffer";
import { credentials, loadPackageDefinition } from "@grpc/grpc-js";
import { loadSync } from "@grpc/proto-loader";

const CALL_BYTES = 1 << 20;
const CALL_BOARDS = 100_000;
const CALLS_IN_FLIGHT = 8;

/** @type {(address: string) => SolverClient} */
export function connect(address) {
  const schema = loadSync("ladders/v1/solver.proto", {
    includeDirs: [`${import.meta.dirname}/../../proto`],
    enums: String,
    defaults: true,
    oneofs: true,
  });
  const { ladders } = /** @type {ProtoGrpcType} */ (/** @type {unknown} */ (loadPackageDefinition(schema)));
  return new ladders.v1.Solver(address, credentials.createInsecure());
}

/**
 * The fewest moves for each board: -1 if it cannot be won, and -2 if it is bad.
 * Typed arrays are little-endian, as the wire is, on every usual processor.
 * @type {(solver: SolverClient, cells: Int16Array, rows: number, columns: number) => Promise<Int32Array>}
 */
export async function solveGrids(solver, cells, rows, columns) {
  const moves = new Int32Array(cells.length / (rows * columns));
  const step = Math.min(Math.ceil(CALL_BYTES / (2 * rows * columns)), CALL_BOARDS);
  let next = 0;
  const callInTurn = async () => {
    while (next < moves.length) {
      const first = next;
      next += step;
      const part = cells.subarray(first * rows * columns, next * rows * columns);
      const values = Buffer.from(part.buffer, part.byteOffset, part.byteLength);
      const reply = await new Promise((resolve, reject) => {
        solver.solveArray({ grid: { rows, columns }, valueBytes: 2, values }, (error, reply) =>
          error ? reject(error) : resolve(reply),
        );
      });
      // As bytes, because the reply's need not be aligned.
      new Uint8Array(moves.buffer).set(reply.moves, 4 * first);
    }
  };
  await Promise.all(Array.from({ length: CALLS_IN_FLIGHT }, callInTurn));
  return moves;
}
