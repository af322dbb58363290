#include "core/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace warptune {
namespace {

constexpr std::size_t longest_suggested_word = 200;

bool same_letter(char a, char b) {
    return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

// Letters added, dropped, changed or swapped with the next. Case is free.
std::size_t typing_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1), previous(b.size() + 1), row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= a.size(); i++) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); j++) {
            const std::size_t change = same_letter(a[i - 1], b[j - 1]) ? 0 : 1;
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1])) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view word, const std::vector<std::string>& choices) {
    if (word.size() > longest_suggested_word) return "";
    const std::string* nearest = nullptr;
    std::size_t least = word.size();
    for (const std::string& choice : choices) {
        if (choice == word || choice.size() > longest_suggested_word) continue;
        const std::size_t distance = typing_distance(word, choice);
        if (distance < least && distance <= (std::max(word.size(), choice.size()) + 1) / 3) {
            least = distance;
            nearest = &choice;
        }
    }
    return nearest ? "; did you mean '" + *nearest + "'?" : "";
}

}  // namespace warptune
