#include "tuner/program/timers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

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

bool in_word(char c) {
    return is_letter(c) || static_cast<unsigned char>(c) >= 0x80;
}

std::size_t word_size(std::string_view text) {
    return static_cast<std::size_t>(std::ranges::find_if_not(text, in_word) - text.begin());
}

std::string_view without_end(std::string_view text, std::string_view marks) {
    return text.substr(0, text.find_last_not_of(marks) + 1);
}

std::string_view last_line(std::string_view text) {
    text = without_end(text, " \t\r\n");
    return text.substr(text.find_last_of("\r\n") + 1);
}

// Takes it off the text.
double unit_at_start(std::string_view& text) {
    const std::string_view rest = text.substr(std::min(text.find_first_not_of(" \t(["), text.size()));
    const std::size_t size = word_size(rest);
    const double size_us =
        size < rest.size() && in_identifier(rest[size]) ? 0 : unit_us(rest.substr(0, size));
    if (size_us == 0) return 0;
    text = rest.substr(size);
    if (text.starts_with('/')) text.remove_prefix(word_size(text.substr(1)) + 1);  // "ms/frame"
    return size_us;
}

// Of "time (ms):" or "time_ms =", but not of "GB/s:" or "frames per second:".
double unit_at_end(std::string_view label) {
    if (!label.ends_with(':') && !label.ends_with('=')) return 0;
    label = without_end(label, ":= \t)]\"");
    std::size_t start = label.size();
    while (start > 0 && in_word(label[start - 1])) start--;
    const std::string before = lower_case(label.substr(0, start));
    const bool is_marked = before.ends_with('(') || before.ends_with('[') || before.ends_with('_') ||
                           before.ends_with(" in ") || before.ends_with("time ");
    return is_marked && !before.ends_with("per_") ? unit_us(label.substr(start)) : 0;
}

// Whether a number that follows is only part of one: "1,234", "12:30", "-3", "run2", "2 min 30".
bool runs_on(std::string_view before) {
    if (before.empty()) return false;
    if (before.ends_with(',') || before.ends_with(':'))
        return before.size() > 1 && is_digit(before.end()[-2]);
    if (in_identifier(before.back()) || before.ends_with('.') || before.ends_with('-')) return true;
    const std::vector<std::string_view> words = words_of(before.substr(before.find_last_of("\r\n") + 1));
    return words.size() > 1 && (words.back() == "min" || words.back().starts_with("minute")) &&
           is_digit(words.end()[-2].back());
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
    for (const char c : label)
        if ((!is_digit(c) && c != '.') || (!key.empty() && in_identifier(key.back()))) key += c;
    return key;
}

void add_time(PrintedTimes& times, const std::string& label, double time_us) {
    const std::string key = key_of(label);
    auto known = std::ranges::find(times, key, &PrintedTime::key);
    if (known == times.end()) {
        if (times.size() == most_labels) return;
        known = times.insert(known, {key, label});
    }
    known->count++;
    known->sum_us += time_us;
}

// Empty unless every run has it as often.
std::vector<double> samples_of(const PrintedTime& sought, std::span<const PrintedTimes> runs) {
    std::vector<double> times_us;
    for (const PrintedTimes& run : runs) {
        const auto same = std::ranges::find(run, sought.key, &PrintedTime::key);
        if (same == run.end() || same->count != sought.count) return {};
        times_us.push_back(same->sum_us);
    }
    return times_us;
}

}  // namespace

PrintedTimes times_in(std::string_view output) {
    constexpr std::size_t in_sight_bytes = 200;
    PrintedTimes times;
    // `output` begins after the latest time.
    for (std::size_t at = 0; (at = output.find_first_of("0123456789", at)) != none;) {
        const std::string_view before = output.substr(0, at).substr(at - std::min(at, in_sight_bytes));
        double number = 0;
        const auto [end, error] = std::from_chars(&output[at], output.data() + output.size(), number);
        at = static_cast<std::size_t>(end - output.data());
        if (error != std::errc() || runs_on(before)) continue;
        std::string_view after = output.substr(at);
        const double following_us = unit_at_start(after);
        const std::string_view near = after.substr(0, in_sight_bytes);
        const std::string_view rest = trimmed(near.substr(0, near.find_first_of("\r\n")));
        const bool stands_alone = rest.empty() || rest.starts_with(", ") || rest == "," || rest[0] == '}';
        const double size_us = following_us != 0 ? following_us
                               : stands_alone    ? unit_at_end(last_line(before))
                                                 : 0;
        if (size_us == 0) continue;
        std::string label = label_of(before.substr(before.find_last_of("\r\n") + 1));
        if (label.empty()) label = label_of(rest.substr(0, rest.find_first_of(",;0123456789")));
        if (label.empty()) label = label_of(last_line(before));
        add_time(times, label, number * size_us);
        output = after;
        at = 0;
    }
    return times;
}

std::vector<Timer> timers_of(std::span<const PrintedTimes> original, std::span<const PrintedTimes> tuned) {
    std::vector<Timer> timers;
    for (const PrintedTime& printed : original.empty() ? PrintedTimes() : original.front()) {
        const std::vector<double> before = samples_of(printed, original), after = samples_of(printed, tuned);
        const auto is_first = [&](double time_us) { return time_us == printed.sum_us; };
        if (std::ranges::all_of(before, is_first) && std::ranges::all_of(after, is_first)) continue;
        const Comparison times{median(before).value, median(after).value};
        if (times.original_us > 0 && times.tuned_us > 0)
            timers.push_back({printed.label, printed.count, times, speedup(before, after)});
    }
    return timers;
}

}  // namespace warptune::program
