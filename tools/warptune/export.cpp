// `warptune export`
#include "tuner/output/export.hpp"
#include "core/text.hpp"
#include "tuner/program/todays_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <variant>

#include "core/input_error.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/lookup_options.hpp"
#include "tools/warptune/output_option.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/output/beside.hpp"
#include "tuner/output/constants.hpp"
#include "tuner/output/nvrtc_form.hpp"

namespace warptune {
namespace {

struct Exported {
    std::string text;
    std::string what;
};

// Why the run answers another question than the chosen one.
std::optional<std::string> why_unlike(const Run& run, const Run& chosen) {
    if (run.device.replayed != chosen.device.replayed) return "replayed and measured results are never mixed";
    if (run.subject.input != chosen.subject.input)
        return fmt::format("it was tuned on the input '{}', not '{}'", run.subject.input,
                           chosen.subject.input);
    if (run.subject.cache != chosen.subject.cache)
        return fmt::format("it was tuned with a {} cache, not a {} one", to_string(run.subject.cache),
                           to_string(chosen.subject.cache));
    return std::nullopt;
}

// The run's winner, or why the export cannot have it.
std::variant<Answer, std::string> winner_to_merge(const Catalog& catalog, const Run& run, const Run& chosen,
                                                  Objective objective) {
    if (auto why = why_unlike(run, chosen)) return std::move(*why);
    if (!run.has_winners) return "its search has not finished; tune it again";
    if (run.subject.source_hash != chosen.subject.source_hash)
        return fmt::format("it {} the source and options that {} had at {}; tune it again",
                           run.subject.text.keys.empty() || chosen.subject.text.keys.empty()
                               ? "is not known to have had"
                               : "did not have",
                           describe(chosen.device), utc_text(chosen.started_at_ms));
    if (auto answer = own_answer(catalog, run, WinnerKind::drop_in, objective)) return std::move(*answer);
    if (objective == Objective::energy)
        return "it has no current winner for energy; tune it with --objective energy";
    return "its winner has been replaced, or does not serve its own sizes; tune it again";
}

struct Gathered {
    std::vector<Answer> answers;
    std::vector<std::string> left_out;  // and why
};

// For each device and size that has the chosen run's source, input and cache mode; that run's first.
Gathered every_winner(const Catalog& catalog, const Run& chosen, Objective objective) {
    std::vector<Run> runs{chosen};
    for (const CatalogEntry& entry : catalog.list(chosen.subject.name)) runs.push_back(entry.run);
    // Of several reasons for one device, the one about the likeliest run is given.
    std::stable_partition(runs.begin(), runs.end(), [&](const Run& run) { return !why_unlike(run, chosen); });

    // A run that answers another question matters only where its device would go unmentioned.
    const auto covers = [&](const Run& cover, const Run& run) {
        return device_distance(cover.device, run.device) == 0 &&
               (cover.subject.sizes == run.subject.sizes || why_unlike(run, chosen));
    };
    Gathered gathered;
    const auto is_served = [&](const Run& run) {
        return std::ranges::any_of(gathered.answers,
                                   [&](const Answer& each) { return covers(each.run, run); });
    };
    std::vector<std::pair<Run, std::string>> refused;
    for (const Run& run : runs) {
        if (is_served(run)) continue;
        auto found = winner_to_merge(catalog, run, chosen, objective);
        if (auto* answer = std::get_if<Answer>(&found))
            gathered.answers.push_back(std::move(*answer));
        else if (std::ranges::none_of(refused, [&](const auto& each) { return covers(each.first, run); }))
            refused.emplace_back(run, std::get<std::string>(found));
    }
    for (const auto& [run, why] : refused)
        if (!is_served(run)) gathered.left_out.push_back(describe_left_out(run, why));
    return gathered;
}

void warn_of(const std::vector<std::string>& left_out) {
    for (const std::string& reason : left_out) fmt::print(stderr, "warning: leaving out {}\n", reason);
}

std::vector<Answer> all_winners(const Catalog& catalog, const Run& chosen, Objective objective) {
    Gathered gathered = every_winner(catalog, chosen, objective);
    warn_of(gathered.left_out);
    if (gathered.answers.empty())
        throw InputError(fmt::format("'{}' has no winner to export; tune it again", chosen.subject.name));
    return std::move(gathered.answers);
}

void refuse_clashes(const CommandLine& line) {
    const auto at_most_one = [&](const std::vector<std::string>& names) {
        std::vector<std::string> given;
        std::ranges::copy_if(names, std::back_inserter(given),
                             [&](const auto& name) { return line.has(name); });
        if (given.size() > 1)
            throw InputError(fmt::format("give only one of --{}", fmt::join(given, " and --")));
    };
    if (line.has("all") + line.has("header") + line.has("relaid") > 1)
        throw InputError("give only one of --all, --header and --relaid");
    at_most_one({"beside", "header", "nvrtc", "selftest-of"});
    at_most_one({"declarations", "header", "nvrtc", "selftest-of"});
    at_most_one({"no-selftest", "selftest-of"});
    at_most_one({"nvrtc", "all"});
    at_most_one({"nvrtc", "relaid"});
    if (line.has("own-kernel") && !line.has("header")) throw InputError("--own-kernel goes with --header");
}

std::string beside_text(const CommandLine& line, const std::vector<Answer>& winners) {
    const Run& run = winners.front().run;
    const program::TodaysSource source(database_file(line), run, todays_build(line).root);
    const program::SourceMacros macros = source.macros();
    const BesideCode beside = beside_code(winners, {.name = run.subject.name,
                                                    .macros = macros.defined,
                                                    .always_shared_bytes = false,
                                                    .is_internal = false,
                                                    .redefined_macros = macros.redefined});
    source.require_same_overloads(beside.code);
    warn_of(beside.left_out);
    if (line.has("declarations"))
        return declarations_header(winners.front().winner.plan.call, beside.declaration);
    return fmt::format("{}\n{}\n{}", beside.heading, beside.includes, beside.code);
}

// A later recording of the program replaces the files of an earlier one.
void warn_of_lost_data(const Call& call) {
    for (const Buffer* buffer : buffers_and_regions(call))
        if (std::error_code ignored; !buffer->file.empty() && !std::filesystem::exists(buffer->file, ignored))
            return fmt::print(stderr, "warning: the self-test reads {}, which is no longer there\n",
                              std::string(buffer->file));
}

Exported export_text(const CommandLine& line, Answer answer, const std::filesystem::path& file) {
    const ExportOptions options{.part = line.has("declarations")  ? ExportPart::declarations
                                        : line.has("selftest-of") ? ExportPart::selftest
                                        : line.has("no-selftest") ? ExportPart::without_selftest
                                                                  : ExportPart::whole,
                                .file = file != "-"               ? file
                                        : line.has("selftest-of") ? "selftest.cu"
                                                                  : "tuned.cu",
                                .tested_file = line.text("selftest-of").value_or("")};
    if (std::error_code missing; std::filesystem::equivalent(options.file, options.tested_file, missing))
        throw InputError(fmt::format("-o {}: that is the file to test", file.string()));
    const Catalog catalog(database_file(line));
    if (line.has("all")) {
        std::vector<Answer> winners = all_winners(catalog, answer.run, read_objective(line));
        if (line.has("beside")) return {beside_text(line, winners), "for use beside your own"};
        const MergedPlan merged = merge_winners(winners);
        warn_of(merged.left_out);
        return {export_source(merged, options), "with " + counted(merged.winners.size(), "winner")};
    }
    if (line.has("own-kernel")) {
        const std::optional<std::string> stale = answer.stale;
        answer = catalog.find(
            question_for(answer.run, answer.sizes, WinnerKind::own_kernel, read_objective(line)));
        if (stale) answer.stale = stale;
    }
    require_winner(answer);
    if (!line.has("header") && !line.has("nvrtc") && !line.has("beside") && !line.has("declarations") &&
        !line.has("no-selftest"))
        warn_of_lost_data(answer.winner.plan.call);
    return {line.has("header")   ? export_header(answer)
            : line.has("nvrtc")  ? export_nvrtc(answer)
            : line.has("beside") ? beside_text(line, {answer})
                                 : export_source(answer, options),
            "as tuned on " + device_text(answer.run.device)};
}

// A standalone export may have taken the kernel's place in the user's file. The other form needs it there.
void require_fresh(const CommandLine& line, const Run& run) {
    const program::SourceState state = program::source_state(database_file(line), run, todays_build(line));
    if (state.change)
        throw InputError(
            fmt::format("the winner of '{}' is stale: {}. Tune it again, or launch your own kernel",
                        run.subject.name, *state.change));
    if (state.doubt && line.has("beside"))
        throw InputError(
            fmt::format("cannot tell whether the winner of '{}' is stale: {}. If the database has moved, "
                        "give the folder that "
                        "it was tuned in as --root, or as ROOT in CMake. Else tune again",
                        run.subject.name, *state.doubt));
    if (state.doubt) fmt::print(stderr, "note: {} is not checked: {}\n", run.subject.name, *state.doubt);
}

void export_winner(const CommandLine& line) {
    refuse_clashes(line);
    const std::filesystem::path file = output_file(line);
    const Answer answer = look_up(line);
    if (const auto reason = built_for_other_sizes(answer.winner.plan.call, answer.sizes))
        throw InputError(*reason);
    if (line.has("check")) require_fresh(line, answer.run);
    if (line.has("check") && !line.has("output")) return;
    const Exported exported = export_text(line, answer, file);
    if (write_output(file, exported.text))
        fmt::print(stderr, "Wrote {}: {} {}\n", file.string(), line.operand("NAME"), exported.what);
}

}  // namespace

Command export_command() {
    return {
        "export", "NAME", "Write the stored winner and its launcher as one .cu file",
        Options{output_option,
                {"all", "", "take every device's and size's winner, with a launcher that picks among them"},
                {"beside", "", "write code to include after your own kernel, which uses your definitions"},
                {"declarations", "", "write only a header that declares the launcher"},
                {"no-selftest", "", "leave the self-test out"},
                {"selftest-of", "FILE", "write only the self-test, for the export in that file"},
                {"nvrtc", "", "write JSON: source for NVRTC, and the launch as data"},
                {"header", "", "write only the params and the launch, for your own kernel and launch code"},
                {"own-kernel", "", "with --header: take the best launch of your kernel as it is"},
                {"check", "", "fail if the kernel or its macros have changed; without -o, write nothing"}} +
            staleness_options + lookup_options(),
        export_winner};
}

}  // namespace warptune
