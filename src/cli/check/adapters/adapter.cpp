// Runs an unchanged LeetCode `class Solution`, which is beside this file as solution.cpp.

// LeetCode includes the whole standard library, which only GCC has one header for.
#if __has_include(<bits/stdc++.h>)
#include <bits/stdc++.h>
#else
#include <algorithm>
#include <array>
#include <bitset>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <iostream>
#include <list>
#include <map>
#include <numeric>
#include <queue>
#include <set>
#include <stack>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>
#endif
#include <unistd.h>

// LeetCode allows leaks. The other options make every crash list the calls that led to it.
extern "C" const char* __asan_default_options() { return "detect_leaks=0:handle_abort=1:handle_sigill=1"; }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

namespace ladders_adapter {

// Whatever the solution prints goes to standard error, even before `main`.
std::FILE* const answers = [] {
    std::FILE* original = fdopen(dup(STDOUT_FILENO), "w");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    return original;
}();

// Returns an empty board at the end of the input.
std::vector<std::vector<int>> read_board() {
    std::vector<std::vector<int>> board;
    if (std::getchar() != '[') return board;
    do {
        std::getchar();
        board.emplace_back();
        for (int cell; std::scanf("%d,", &cell) == 1;) board.back().push_back(cell);
        std::getchar();
    } while (std::getchar() == ',');
    std::getchar();
    return board;
}

template <class Solver>
void answer_all() {
    for (auto board = read_board(); !board.empty(); board = read_board()) {
        std::fprintf(answers, "%lld\n", static_cast<long long>(Solver().snakesAndLadders(board)));
        std::fflush(answers);
    }
}

}  // namespace ladders_adapter

using namespace std;

// The solution may have a `main` of its own, which need not return anything. As a template that is
// never used, it is spared the check for that.
#define main(...) solution_main(); template <class = void> auto solution_main_body(__VA_ARGS__)
#include "solution.cpp"
#undef main
#undef int

int main() { ladders_adapter::answer_all<Solution>(); }
