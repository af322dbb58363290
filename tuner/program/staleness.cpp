#include "tuner/program/staleness.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/generator/origin_reader.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/program/compile_commands.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune::program {
namespace {

using MacroTexts = std::map<std::string, std::string>;

// Only -D and -U count, so that no other option of the build can be in the way.
MacroTexts macros_among(const std::vector<std::string>& options) {
    std::vector<std::string> words;
    for (std::size_t at = 0; at < options.size(); at++) {
        const std::string& word = options[at];
        if ((word == "-D" || word == "-U") && at + 1 < options.size())
            words.push_back(word + options[++at]);
        else if (word.size() > 2 && (word.starts_with("-D") || word.starts_with("-U")))
            words.push_back(word);
    }
    Problem problem;
    for (const std::string& word : words) try {
            add_compiler_options({word}, ".", "the build", problem);
        } catch (const InputError&) {
            continue;  // no kernel was tuned with such a macro
        }
    return {problem.defines.begin(), problem.defines.end()};
}

// "MAX_DISP was 64, and is 32", for each that differs and matters.
std::vector<std::string> macro_changes(const MacroTexts& tuned, const MacroTexts& now,
                                       const std::set<std::string>& used) {
    std::vector<std::string> changes;
    for (const std::string& name : used) {
        const auto text = [&](const MacroTexts& macros) -> std::string {
            return !macros.contains(name)    ? "not defined"
                   : macros.at(name).empty() ? "empty"
                                             : macros.at(name);
        };
        if (text(tuned) != text(now))
            changes.push_back(fmt::format("{} was {}, and is {}", name, text(tuned), text(now)));
    }
    return changes;
}

class ReadingCheck {
public:
    ReadingCheck(const Origin& origin, const Reading& reading)
        : origin_(origin), reading_(reading), files_(open_files(origin, reading.source)) {}

    bool has_kernel() const {
        const std::string& kernel = reading_.roots.at(0);
        const std::string name = kernel.substr(0, kernel.find_first_of("<("));
        const auto is_it = [&](const std::string& defined) {
            return ("::" + defined).ends_with("::" + name);
        };
        return std::ranges::any_of(kernel_names(files_, {.macros = reading_.macros, .arch = origin_.arch}),
                                   is_it);
    }

    Unit unit() const { return read_again(files_, origin_, reading_); }

    // How the build's macros give other code; empty if they do not. Params keep their tuned values.
    std::vector<std::string> changes_by(const MacroTexts& build, bool are_all) const {
        const MacroTexts tuned(reading_.macros.begin(), reading_.macros.end());
        const MacroTexts defined(origin_.defines.begin(), origin_.defines.end());
        MacroTexts now = tuned;
        if (are_all) std::erase_if(now, [&](const auto& macro) { return defined.contains(macro.first); });
        for (const auto& [name, text] : build)
            if (defined.contains(name) || !tuned.contains(name)) now[name] = text;
        Reading again = reading_;
        again.macros.assign(now.begin(), now.end());
        std::set<std::string> used = unit().used_macros();
        try {
            const Unit other = read_again(files_, origin_, again);
            if (other.fingerprint() == reading_.fingerprint) return {};
            used.insert(other.used_macros().begin(), other.used_macros().end());
        } catch (const InputError&) {
            for (const auto& macro : now) used.insert(macro.first);
        }
        return macro_changes(tuned, now, used);
    }

private:
    const Origin& origin_;
    const Reading& reading_;
    SourceFiles files_;
};

// Those of each command near the database that compiles the source.
std::vector<MacroTexts> recorded_builds(const std::filesystem::path& database, const std::string& source) {
    std::vector<MacroTexts> builds;
    for (const std::filesystem::path& file : compile_commands_near(std::filesystem::absolute(database))) try {
            for (const BuildUnit& unit : read_compile_commands(file))
                if (std::error_code gone; std::filesystem::equivalent(unit.source, source, gone))
                    builds.push_back(macros_among(unit.options));
        } catch (const InputError&) {
            continue;
        }
    return builds;
}

// Empty if any build has the macros that were tuned with.
std::vector<std::string> changes_by_build(const ReadingCheck& check, const std::vector<MacroTexts>& builds,
                                          bool are_all) {
    std::vector<std::string> changes;
    for (const MacroTexts& build : builds) {
        changes = check.changes_by(build, are_all);
        if (changes.empty()) break;
    }
    return changes;
}

}  // namespace

SourceState source_state(const std::filesystem::path& database, const Run& run, const TodaysBuild& build) {
    const Origin origin = read_origin(database, run.id, build.root);
    if (origin.readings.empty() && !run.subject.path.starts_with(built_in_folder))
        return {.doubt = "its run did not note its files, as those of earlier releases do not"};
    const std::string since = "since it was tuned at " + utc_text(run.started_at_ms);
    const std::optional<MacroTexts> stated =
        origin.readings.empty() || origin.is_of_program ? std::nullopt : stated_macros(run.subject.path);
    for (const Reading& reading : origin.readings) {
        const std::string file = std::filesystem::proximate(reading.source);
        const std::string& kernel = reading.roots.at(0);
        if (!text_file_exists(reading.source)) return {.doubt = fmt::format("{} is not there", file)};
        std::vector<std::string> changes;
        try {
            const ReadingCheck check(origin, reading);
            if (!check.has_kernel()) return {.doubt = fmt::format("{} no longer defines {}", file, kernel)};
            const Unit unit = check.unit();
            if (unit.fingerprint() != reading.fingerprint)
                return {fmt::format("{} in {}, or what it uses, has changed {}", kernel, file, since)};
            if (build.options)
                changes = check.changes_by(macros_among(*build.options),
                                           build.compiles_the_source && origin.is_of_program);
            else if (origin.is_of_program)
                changes = changes_by_build(check, recorded_builds(database, reading.source), true);
            if (changes.empty() && stated) {
                std::set<std::string> used = unit.used_macros();
                for (const auto& macro : *stated)
                    if (!origin.stated_macros.contains(macro.first) &&
                        !check.changes_by({macro}, false).empty())
                        used.insert(macro.first);
                changes = macro_changes(origin.stated_macros, *stated, used);
            }
        } catch (const InputError& error) {
            return {fmt::format("{} has changed {}: {}", file, since, error.what())};
        }
        if (!changes.empty())
            return {
                fmt::format("the macros of {} have changed {}: {}", kernel, since, fmt::join(changes, "; "))};
    }
    return {};
}

}  // namespace warptune::program
