package problems;

/** A right solution that prints, and uses what LeetCode imports for it. */
class Solution {
    public int snakesAndLadders(int[][] board) {
        System.out.println("solving");
        int side = board.length, last = side * side;
        Set<Integer> seen = new HashSet<>(List.of(1));
        Queue<Pair<Integer, Integer>> waiting = new ArrayDeque<>(List.of(new Pair<>(1, 0)));
        while (!waiting.isEmpty()) {
            int at = waiting.peek().getKey(), moves = waiting.poll().getValue();
            if (at == last) return moves;
            for (int landed = at + 1; landed < Math.min(at + 7, last + 1); landed++) {
                int row = (landed - 1) / side, step = (landed - 1) % side;
                int cell = board[side - 1 - row][row % 2 == 1 ? side - 1 - step : step];
                int to = cell == -1 ? landed : cell;
                if (seen.add(to)) waiting.add(new Pair<>(to, moves + 1));
            }
        }
        return -1;
    }
}
