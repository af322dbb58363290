// `warptune check`
#include "tuner/engine/check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "db/json.hpp"
#include "tools/warptune/check_source.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/compile/first_compile.hpp"

namespace warptune {
namespace {

constexpr std::size_t default_check_budget = 32;
constexpr std::size_t most_checked = 1'000'000;
constexpr std::size_t most_shown = 10;

std::optional<int> read_arch(const CommandLine& line) {
    const std::optional<std::string> given = line.text("arch");
    if (!given) return std::nullopt;
    std::string digits = *given;
    for (const std::string_view prefix : {"sm_", "sm", "compute_"})
        if (digits.starts_with(prefix)) digits.erase(0, prefix.size());
    std::erase(digits, '.');
    const int arch = parse_number<int>(digits).value_or(0);
    if (arch < 50 || arch > 999)
        throw InputError(
            fmt::format("--arch takes an architecture from sm_50 on, such as sm_62, not '{}'", *given));
    return arch;
}

CheckRequest read_check_request(const CommandLine& line, const Problem& problem) {
    return {problem, read_arch(line), line.has("bit-identical"), read_compile_limits(line),
            line.has("float-math")};
}

std::ptrdiff_t count_of(const CheckResult& checked, Status status) {
    return std::ranges::count(checked.sample, status, &CheckedVariant::status);
}

nlohmann::json check_json(const CheckResult& checked) {
    const Space::Size size = checked.space;
    nlohmann::json out{
        {"name", checked.name},
        {"arch", fmt::format("sm_{}", checked.arch)},
        {"space", size.count < 1e18 ? nlohmann::json(std::llround(size.count)) : nlohmann::json(size.count)},
        {"space_is_exact", size.exact},
        {"params", nlohmann::json::object()},
        {"compiled", count_of(checked, Status::ok)},
        {"failed", count_of(checked, Status::compile_error)},
        {"skipped", count_of(checked, Status::resource_limit)},
        {"failures", nlohmann::json::array()},
        {"notes", checked.notes}};
    for (const Knob& knob : checked.knobs) out["params"][knob.name] = knob.values;
    for (const CheckedVariant& variant : checked.sample)
        if (variant.status != Status::ok)
            out["failures"].push_back({{"config", variant.config},
                                       {"status", to_string(variant.status)},
                                       {"detail", variant.detail}});
    return out;
}

std::string check_text(const CheckResult& checked) {
    std::string text = fmt::format("{} for sm_{}: {} configurations\n{}", checked.name, checked.arch,
                                   count_text(checked.space), knobs_text(checked.knobs));
    for (const std::string& note : checked.notes) text += fmt::format("note: {}\n", note);
    text += fmt::format("\nOf {} tried, {} compiled, {} failed to, and {} are past a limit of the device.\n",
                        checked.sample.size(), count_of(checked, Status::ok),
                        count_of(checked, Status::compile_error), count_of(checked, Status::resource_limit));
    for (const Status status : {Status::compile_error, Status::resource_limit}) {
        std::size_t shown = 0;
        for (const CheckedVariant& variant : checked.sample)
            if (variant.status == status && shown++ < most_shown)
                text +=
                    fmt::format("  {}\n      {}\n", wrapped(assignments(variant.config, checked.knobs), 2),
                                main_error(variant.detail));
        if (shown > most_shown)
            text += fmt::format("  and {} more; --json lists them all\n", shown - most_shown);
    }
    return text;
}

void check_problems(const CommandLine& line) {
    const std::vector<Problem> problems = load_problems(line);
    if (line.has("source")) {
        refuse_options(line, {"budget"}, "does not go with --source, which prints one variant");
        if (problems.size() > 1) throw InputError("--source takes one --size");
        return print_source(line, read_check_request(line, problems.front()));
    }
    refuse_options(line, {"config"}, "goes with --source");
    const std::size_t budget = line.text("budget") == "all"
                                   ? most_checked
                                   : line.number("budget", 0, most_checked).value_or(default_check_budget);
    nlohmann::json results = nlohmann::json::array();
    for (const Problem& problem : problems) {
        const CheckResult checked = check(read_check_request(line, problem), budget);
        if (line.has("json"))
            results.push_back(check_json(checked));
        else
            fmt::print("{}", check_text(checked));
    }
    if (line.has("json")) print_json(problems.size() == 1 ? results.front() : results);
}

}  // namespace

Command check_command() {
    const Options own{
        {"arch", "ARCH", "the architecture whose variants and limits to use; default: sm_90"},
        {"budget", "N",
         fmt::format("how many variants to compile, or all; default: {}", default_check_budget)},
        {"source", "", "print one configuration's source instead"},
        {"config", "KNOB=V,...", "which one; a knob that is not named takes its first value"}};
    return {"check", "PROBLEM", "Validate a problem and compile some of its variants, with no GPU",
            own + problem_options() + Options{json_option}, check_problems};
}

}  // namespace warptune
