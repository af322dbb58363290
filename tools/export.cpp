// `warptune export`
#include "tuner/output/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "search/input_error.hpp"
#include "tools/commands.hpp"
#include "tools/common_options.hpp"
#include "tools/lookup_options.hpp"
#include "tools/output_option.hpp"
#include "tools/text.hpp"
#include "tuner/output/constants.hpp"

namespace warptune {
namespace {

struct Exported {
    std::string text;
    std::string what;
};

// For each device and size that has the chosen run's source, input and cache mode; that run's first.
std::vector<Answer> every_winner(const Catalog& catalog, const Run& chosen) {
    std::vector<Run> runs{chosen};
    for (const CatalogEntry& entry : catalog.list(chosen.subject.name)) {
        const Run& run = entry.run;
        const auto covers = [&](const Run& other) {
            return device_distance(other.device, run.device) == 0 && other.subject.sizes == run.subject.sizes;
        };
        if (run.has_winners && run.device.replayed == chosen.device.replayed &&
            run.subject.input == chosen.subject.input && run.subject.cache == chosen.subject.cache &&
            run.subject.source_hash == chosen.subject.source_hash && std::ranges::none_of(runs, covers))
            runs.push_back(run);
    }
    std::vector<Answer> answers;
    for (const Run& run : runs)
        if (auto answer = own_answer(catalog, run, WinnerKind::drop_in))
            answers.push_back(std::move(*answer));
    if (answers.empty())
        throw InputError(fmt::format("'{}' has no winner to export; tune it again", chosen.subject.name));
    return answers;
}

Exported export_all(const Catalog& catalog, const Run& chosen, const std::string& file_name) {
    const MergedPlan merged = merge_winners(every_winner(catalog, chosen));
    for (const std::string& reason : merged.left_out) fmt::print(stderr, "warning: leaving out {}\n", reason);
    return {export_source(merged, file_name),
            fmt::format("with {} winner{}", merged.winners.size(), merged.winners.size() == 1 ? "" : "s")};
}

Exported export_text(const CommandLine& line, const std::string& file_name) {
    if (line.has("all") + line.has("header") + line.has("relaid") > 1)
        throw InputError("give only one of --all, --header and --relaid");
    if (line.has("own-kernel") && !line.has("header")) throw InputError("--own-kernel goes with --header");
    Answer answer = look_up(line);
    if (const auto reason = built_for_other_sizes(answer.winner.plan.call, answer.sizes))
        throw InputError(*reason);
    const Catalog catalog(database_file(line));
    if (line.has("all")) return export_all(catalog, answer.run, file_name);
    if (line.has("own-kernel")) {
        const std::optional<std::string> stale = answer.stale;
        answer = catalog.find(question_for(answer.run, answer.sizes, WinnerKind::own_kernel));
        if (stale) answer.stale = stale;
    }
    require_winner(answer);
    return {line.has("header") ? export_header(answer) : export_source(answer, file_name),
            "as tuned on " + device_text(answer.run.device)};
}

void export_winner(const CommandLine& line) {
    const std::filesystem::path file = output_file(line);
    const Exported exported = export_text(line, file == "-" ? "tuned.cu" : file.filename().string());
    if (write_output(file, exported.text))
        fmt::print(stderr, "Wrote {}: {} {}\n", file.string(), line.operand("NAME"), exported.what);
}

}  // namespace

Command export_command() {
    return {
        "export", "NAME", "Write the stored winner and its launcher as one .cu file",
        Options{output_option,
                {"all", "", "take every device's and size's winner, with a launcher that picks among them"},
                {"header", "", "write only the params and the launch, for your own kernel and launch code"},
                {"own-kernel", "", "with --header: take the best launch of your kernel as it is"}} +
            lookup_options(),
        export_winner};
}

}  // namespace warptune
