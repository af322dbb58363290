#include "tools/warptune/lookup_options.hpp"

#include <fmt/format.h>

#include <sstream>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tools/warptune/common_options.hpp"
#include "tuner/compile/pool.hpp"
#include "tuner/device/gpu_bench.hpp"

namespace warptune {
namespace {

// 0, which is never compared, on a machine that has no NVRTC: looking a winner up does not need one.
int installed_nvrtc() {
    try {
        return CompilePool(1, 60).info().version;
    } catch (const std::runtime_error&) {
        return 0;
    }
}

}  // namespace

void choose_device(const CommandLine& line, Question& question) {
    const std::string given = line.text("device").value_or("");
    if (given.find_first_not_of("0123456789") != std::string::npos || given.size() > 2) {
        question.device_name = given;
        return;
    }
    const DeviceList list = list_devices();
    const std::size_t ordinal = given.empty() ? 0 : std::stoul(given);
    if (ordinal < list.devices.size()) {
        const DeviceInfo& info = list.devices[ordinal];
        question.device = info.device;
        question.toolchain = {
            .driver = info.driver, .nvrtc = installed_nvrtc(), .power_mode = info.power_mode};
    } else if (!given.empty()) {
        throw InputError(
            fmt::format("--device {}: this machine has {} GPUs; a stored device can be named instead, as in "
                        "--device H100",
                        given, list.devices.size()));
    }
}

Options lookup_options() {
    return {{"size", "K=V,...", "the sizes to serve; default: the latest tuned"},
            {"device", "D",
             "a number from `warptune devices`, part of a stored name, sm_90, or replay; default: this "
             "machine's GPU"},
            {"input", "NAME", "default: the latest tuned"},
            {"cache", "MODE", "cold or warm; default: the latest tuned"},
            {"relaid", "", "take the winner that needs its data stored differently"},
            objective_option,
            database_option};
}

Question read_question(const CommandLine& line) {
    Question question{.name = line.operand("NAME"),
                      .input = line.text("input"),
                      .cache = cache_mode(line),
                      .kind = line.has("relaid") ? WinnerKind::relaid : WinnerKind::drop_in,
                      .objective = read_objective(line)};
    if (const auto sizes = line.text("size")) question.sizes = parse_sizes(*sizes);
    return question;
}

program::TodaysBuild todays_build(const CommandLine& line) {
    program::TodaysBuild build{.root = line.text("root").value_or(""),
                               .compiles_the_source = line.has("beside")};
    if (const auto file = line.text("build-options")) {
        std::istringstream lines(read_text_file(*file));
        build.options.emplace();
        for (std::string word; std::getline(lines, word);)
            build.options->push_back(word.substr(0, word.find_last_not_of(" \t\r") + 1));
    }
    return build;
}

Answer look_up(const CommandLine& line) {
    Question question = read_question(line);
    const Catalog catalog(database_file(line));
    choose_device(line, question);
    Answer answer = catalog.find(question);
    // A check says so itself, and fails.
    if (!line.has("check"))
        if (const auto change =
                program::source_state(database_file(line), answer.run, todays_build(line)).change)
            answer.stale = answer.stale ? *change + "; " + *answer.stale : *change;
    for (const std::string& note : answer.notes) fmt::print(stderr, "note: {}\n", note);
    if (answer.stale) fmt::print(stderr, "warning: the result is stale: {}\n", *answer.stale);
    return answer;
}

Question question_for(const Run& run, const Scope& sizes, WinnerKind kind, Objective objective) {
    return {.name = run.subject.name,
            .sizes = sizes,
            .device = run.device,
            .input = run.subject.input,
            .cache = run.subject.cache,
            .kind = kind,
            .objective = objective};
}

std::optional<Answer> own_answer(const Catalog& catalog, const Run& run, WinnerKind kind,
                                 Objective objective) {
    if (objective == Objective::energy && !catalog.has_energy_winner(run.id)) return std::nullopt;
    Answer answer = catalog.find(question_for(run, run.subject.sizes, kind, objective));
    if (answer.match == Match::original || answer.run.id.value != run.id.value) return std::nullopt;
    return answer;
}

}  // namespace warptune
