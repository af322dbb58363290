#include "db/source_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TextKey, source_hash, call_hash)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceText, keys, loop_lines)

std::string run_version(const SourceText& text) {
    return fmt::format("{} {}", WARPTUNE_VERSION, nlohmann::json(text).dump());
}

SourceText parse_run_version(std::string_view version) {
    const std::size_t space = version.find(' ');
    if (space == std::string_view::npos) return {};
    try {
        return nlohmann::json::parse(version.substr(space + 1)).get<SourceText>();
    } catch (const nlohmann::json::exception& error) {
        throw InputError(fmt::format("a run's version cannot be read: {}", error.what()));
    }
}

// One text has two keys where one run's params name more of its code than another's. The latest run's covers
// all that its search can reuse, but says nothing of the rest once it has been seen with another text.
void share_keys(std::vector<Run>& runs) {
    std::map<std::string, const Run*> latest_by_text;
    std::map<std::string, const Run*> latest_by_key;
    std::map<std::pair<std::string, std::string>, std::string> call_hashes;
    for (Run& run : runs) {
        Subject& subject = run.subject;
        if (subject.text.keys.empty()) continue;
        for (const TextKey& key : subject.text.keys) latest_by_text.try_emplace(key.source_hash, &run);
        latest_by_key.try_emplace(subject.source_hash, &run);
        const Run* latest = latest_by_text.at(subject.text.keys[0].source_hash);
        if (latest_by_key.at(latest->subject.source_hash) == latest) {
            subject.source_hash = latest->subject.source_hash;
            subject.text.loop_lines = latest->subject.text.loop_lines;
        }
        for (const TextKey& key : subject.text.keys)
            call_hashes.try_emplace({subject.source_hash, key.call_hash}, subject.call_hash);
    }
    for (Run& run : runs) {
        Subject& subject = run.subject;
        const auto latest = latest_by_text.find(subject.source_hash);
        if (!subject.text.keys.empty() || latest == latest_by_text.end()) continue;
        subject.source_hash = latest->second->subject.source_hash;
        subject.text = latest->second->subject.text;
        run.keyed_by = latest->second->id;
        const auto call = call_hashes.find({subject.source_hash, subject.call_hash});
        if (call != call_hashes.end()) subject.call_hash = call->second;
    }
}

std::optional<std::string> moved_knob(const std::string& name, const SourceText& from, const SourceText& to) {
    constexpr std::string_view prefix = "unroll.line";
    // A helper's loops go by its name, which may start so too.
    const bool is_of_helper = name.find('.', prefix.size()) != std::string::npos;
    if (!name.starts_with(prefix) || is_of_helper || from.loop_lines == to.loop_lines) return name;
    std::uint32_t line = 0;
    const char* rest = std::from_chars(name.data() + prefix.size(), name.data() + name.size(), line).ptr;
    const auto found = std::ranges::find(from.loop_lines, line);
    if (found == from.loop_lines.end() || from.loop_lines.size() != to.loop_lines.size()) return std::nullopt;
    const std::uint32_t moved = to.loop_lines[found - from.loop_lines.begin()];
    // Loops in two files can share a line's number in one text and not in the other.
    for (std::size_t k = 0; k < from.loop_lines.size(); k++)
        if ((from.loop_lines[k] == line) != (to.loop_lines[k] == moved)) return std::nullopt;
    return fmt::format("{}{}{}", prefix, moved, rest);
}

std::optional<Scope> move_knobs(const Scope& config, const SourceText& from, const SourceText& to) {
    Scope moved;
    for (const auto& [name, value] : config) {
        const std::optional<std::string> knob = moved_knob(name, from, to);
        if (!knob) return std::nullopt;
        moved[*knob] = value;
    }
    return moved;
}

}  // namespace warptune
