// A right solution that prints, has a main, and includes nothing.
static const int greeting = printf("loaded\n");

class Solution {
public:
    int snakesAndLadders(vector<vector<int>>& board) {
        cout << "solving" << endl;
        int side = board.size(), last = side * side;
        vector<int> moves(last + 1, -1);
        queue<int> waiting{{1}};
        for (moves[1] = 0; !waiting.empty(); waiting.pop()) {
            int at = waiting.front();
            for (int landed = at + 1; landed < min(at + 7, last + 1); landed++) {
                int row = (landed - 1) / side, step = (landed - 1) % side;
                int cell = board[side - 1 - row][row % 2 ? side - 1 - step : step];
                int to = cell == -1 ? landed : cell;
                if (moves[to] < 0) {
                    moves[to] = moves[at] + 1;
                    waiting.push(to);
                }
            }
        }
        return moves[last];
    }
};

int main() { return 1; }
