import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;

/** Runs an unchanged LeetCode {@code class Solution}. */
final class LaddersAdapter {
    private LaddersAdapter() {}

    public static void main(String[] arguments) throws IOException {
        // Whatever the solution prints goes to standard error, so that only answers are left.
        PrintStream answers = System.out;
        System.setOut(System.err);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            String[] rows = line.substring(2, line.length() - 2).split("\\],\\[");
            int[][] board = new int[rows.length][];
            for (int row = 0; row < rows.length; row++) {
                board[row] = Arrays.stream(rows[row].split(",")).mapToInt(Integer::parseInt).toArray();
            }
            int moves = new Solution().snakesAndLadders(board);
            answers.println(moves);
            answers.flush();
        }
    }
}
