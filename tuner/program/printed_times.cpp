#include "tuner/program/printed_times.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "core/text.hpp"

namespace warptune::program {
namespace {

constexpr std::size_t most_labels = 100;
constexpr std::size_t most_label_words = 10;
constexpr auto none = std::string_view::npos;

// 0 if it is no unit of time.
double unit_us(std::string_view word) {
    static const std::map<std::string, double> known = [] {
        std::map<std::string, double> units{{"µs", 1}, {"μs", 1}};
        const auto add = [&](const std::string& letter, const std::string& prefix, double size_us) {
            for (const std::string& stem : {letter + "sec", prefix + "second"})
                units[stem] = units[stem + "s"] = size_us;
            units[letter + "s"] = size_us;
        };
        add("", "", 1e6);
        add("m", "milli", 1e3);
        add("u", "micro", 1);
        add("n", "nano", 1e-3);
        return units;
    }();
    const auto found = known.find(lower_case(word));
    return found == known.end() ? 0 : found->second;
}

bool is_any_unit(std::string_view word) {
    static const std::set<std::string> longer{"m",    "min",   "mins", "minute", "minutes", "h",   "hr",
                                              "hour", "hours", "d",    "day",    "days",    "year"};
    return unit_us(word) != 0 || longer.contains(lower_case(word));
}

bool in_word(char c) {
    return is_letter(c) || static_cast<unsigned char>(c) >= 0x80;
}

std::size_t word_size(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin());
}

std::string_view without_end(std::string_view text, std::string_view marks) {
    return text.substr(0, text.find_last_not_of(marks) + 1);
}

std::string_view last_word(std::string_view text) {
    std::size_t start = text.size();
    while (start > 0 && in_word(text[start - 1])) start--;
    return text.substr(start);
}

std::string_view open_line(std::string_view text) {
    return text.substr(text.find_last_of("\r\n") + 1);
}

std::string_view last_line(std::string_view text) {
    return open_line(without_end(text, " \t\r\n"));
}

// Takes it off the text. "ms/frame" is one, and "ns/day" is a rate.
double unit_at_start(std::string_view& text) {
    std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t(["), text.size()));
    const double size_us = unit_us(rest.substr(0, word_size(rest)));
    rest.remove_prefix(word_size(rest));
    if (size_us == 0 || (!rest.empty() && in_identifier(rest[0]))) return 0;
    if (rest.starts_with('/')) {
        const std::string_view each = rest.substr(1, word_size(rest.substr(1)));
        if (is_any_unit(each)) return 0;
        rest.remove_prefix(1 + each.size());
    }
    text = rest;
    return size_us;
}

// Of "time (ms):" or "wall_s =", but not of "GB/s:", "tokens_sec:" or "frames per second:".
double unit_at_end(std::string_view label) {
    if (!label.ends_with(':') && !label.ends_with('=')) return 0;
    label = without_end(label, ":= \t)]\"");
    const std::string_view unit = last_word(label);
    const std::string before = lower_case(label.substr(0, label.size() - unit.size()));
    const auto follows = [&](std::initializer_list<const char*> marks) {
        return std::ranges::any_of(marks, [&](const char* mark) { return before.ends_with(mark); });
    };
    const bool is_marked = follows({"(", "[", " in ", "time ", "time_", "elapsed_", "wall_", "latency_"}) ||
                           (unit_us(unit) < 1e6 && follows({"_"}) && !follows({"per_"}));
    return is_marked ? unit_us(unit) : 0;
}

// As "run 2" does, and "run2" does not.
bool ends_with_number(std::string_view text) {
    const std::string_view before = without_end(text, "0123456789");
    return before.size() < text.size() && (before.empty() || !in_identifier(before.back()));
}

// Whether a number that follows in the line is part of something else: "1,234", "1 234", "12:30", "-3",
// "run2", "1/2/9", "8 +/- 1" or "2 min 30".
bool runs_on(std::string_view line) {
    if (line.empty()) return false;
    if (line.ends_with(',') || line.ends_with(':')) return line.size() > 1 && is_digit(line.end()[-2]);
    if (in_identifier(line.back()) || line.ends_with('.') || line.ends_with('-')) return true;
    line = without_end(line, " '/+-±");
    if (const std::string_view word = last_word(line); is_any_unit(word))
        line = without_end(line.substr(0, line.size() - word.size()), " ");
    return ends_with_number(line);
}

std::string label_of(std::string_view text) {
    std::string plain(text);
    std::ranges::replace_if(
        plain, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
    const std::size_t start = std::min(plain.find_first_not_of(" ,;|*-)]"), plain.size());
    const std::vector<std::string_view> words =
        words_of(without_end(std::string_view(plain).substr(start), " :=*(["));
    return fmt::format("{}", fmt::join(std::span(words).last(std::min(words.size(), most_label_words)), " "));
}

// "kernel2" stays apart from "kernel3", and "frame 2" does not from "frame 3".
std::string key_of(std::string_view label) {
    std::string key;
    for (const char c : label) {
        const bool continues_number = key.ends_with('*') && (is_digit(c) || c == '.');
        if (continues_number) continue;
        const bool starts_number = is_digit(c) && (key.empty() || !in_identifier(key.back()));
        key += starts_number ? '*' : c;
    }
    return key;
}

void add_time(PrintedTimes& times, const std::string& label, double time_us) {
    const std::string key = key_of(label);
    auto known = std::ranges::find(times, key, &PrintedTime::key);
    if (known == times.end()) {
        if (times.size() == most_labels) return;
        known = times.insert(known, {key});
    }
    known->labels.push_back(label);
    known->times_us.push_back(time_us);
}

std::string without_colours(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; (at = text.find("\x1B[")) != none;) {
        plain += text.substr(0, at);
        text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", at + 2), text.size() - 1) + 1);
    }
    return plain += text;
}

}  // namespace

PrintedTimes times_in(std::string_view output) {
    constexpr std::size_t in_sight_bytes = 200;
    const std::string plain = without_colours(output);
    PrintedTimes times;
    std::string_view unread = plain;  // after the latest time
    for (std::size_t at = 0; (at = unread.find_first_of("0123456789", at)) != none;) {
        const std::string_view before = unread.substr(0, at).substr(at - std::min(at, in_sight_bytes));
        const std::string_view line = open_line(before);
        double number = 0;
        const auto [end, error] = std::from_chars(&unread[at], unread.data() + unread.size(), number);
        at = static_cast<std::size_t>(end - unread.data());
        if (error != std::errc() || runs_on(line)) continue;
        std::string_view after = unread.substr(at);
        double size_us = unit_at_start(after);
        const std::string_view near = after.substr(0, in_sight_bytes);
        const std::string_view rest = trimmed(near.substr(0, near.find_first_of("\r\n")));
        const bool ends_item = rest == "," || rest.starts_with(", ") || rest.starts_with('}');
        if (size_us == 0 && (rest.empty() || (ends_item && !trimmed(line).empty())))
            size_us = unit_at_end(last_line(before));
        if (size_us == 0 || (!rest.empty() && is_digit(rest[0]))) continue;
        std::string label = label_of(line);
        if (label.empty()) label = label_of(rest.substr(0, rest.find_first_of(",;0123456789")));
        if (label.empty()) label = label_of(last_line(before));
        if (!label.empty()) add_time(times, label, number * size_us);
        unread = after;
        at = 0;
    }
    return times;
}

}  // namespace warptune::program
