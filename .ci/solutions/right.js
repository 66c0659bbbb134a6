// A right solution that prints, and uses LeetCode's queue.
/* global Queue */
console.log("loaded");

// eslint-disable-next-line no-unused-vars -- The judge calls it.
var snakesAndLadders = function (board) {
  console.log("solving");
  const cells = [-1, ...board.reverse().flatMap((row, index) => (index % 2 ? row.reverse() : row))];
  const moves = new Map([[1, 0]]);
  const waiting = new Queue([1]);
  while (!waiting.isEmpty()) {
    const at = waiting.dequeue();
    for (let landed = at + 1; landed < Math.min(at + 7, cells.length); landed++) {
      const to = cells[landed] === -1 ? landed : cells[landed];
      if (!moves.has(to)) {
        moves.set(to, moves.get(at) + 1);
        waiting.enqueue(to);
      }
    }
  }
  return moves.get(cells.length - 1) ?? -1;
};
