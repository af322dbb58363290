// `warptune check`
#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "db/json.hpp"
#include "search/strategy.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/device/bench.hpp"

namespace warptune {
namespace {

constexpr std::size_t default_check_budget = 32;
constexpr std::size_t most_checked = 1'000'000;
constexpr std::size_t check_batch = 8;
constexpr std::size_t most_shown = 10;

// Lets a new NVRTC check the source that an old board would get.
class NewerArch final : public Compiler {
public:
    NewerArch(Compiler& compiler, int arch) : compiler_(compiler), arch_(arch) {}
    const CompilerInfo& info() override { return compiler_.info(); }
    Binary compile(const CompileRequest& request) override {
        CompileRequest changed = request;
        changed.arch = arch_;
        return compiler_.compile(changed);
    }

private:
    Compiler& compiler_;
    int arch_;
};

int read_arch(const CommandLine& line, const CompilerInfo& info) {
    const std::optional<std::string> given = line.text("arch");
    if (!given) return default_arch(info);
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

// Without their machine code, so that a large budget needs little memory.
std::vector<Candidate> compile_sample(const Generator& generator, Builder& builder, std::size_t budget,
                                      std::size_t lanes) {
    const Space& space = generator.space();
    const std::vector<Config> configs =
        make_strategy("random", space, {.hints = {Config(space.knobs().size(), 0)}})->ask(budget);
    std::vector<Candidate> results(configs.size());
    std::atomic<std::size_t> next = 0;
    const auto compile_batches = [&] {
        for (std::size_t first = 0; (first = next.fetch_add(check_batch)) < configs.size();) {
            const auto batch =
                std::span(configs).subspan(first, std::min(check_batch, configs.size() - first));
            for (const Candidate& candidate :
                 make_candidates(generator, builder, {batch.begin(), batch.end()}))
                results[first++] = {candidate.config, candidate.status, candidate.detail};
        }
    };
    std::vector<std::future<void>> threads(lanes);
    for (auto& thread : threads) thread = std::async(std::launch::async, compile_batches);
    for (auto& thread : threads) thread.get();
    return results;
}

struct Checked {
    const Generator& generator;
    std::vector<std::string> notes;
    std::vector<Candidate> sample;

    auto count(Status status) const { return std::ranges::count(sample, status, &Candidate::status); }
};

nlohmann::json check_json(const Checked& checked) {
    const Space& space = checked.generator.space();
    const Space::Size size = space.size();
    nlohmann::json out{
        {"name", checked.generator.problem().name},
        {"arch", fmt::format("sm_{}", checked.generator.target().arch)},
        {"space", size.count < 1e18 ? nlohmann::json(std::llround(size.count)) : nlohmann::json(size.count)},
        {"space_is_exact", size.exact},
        {"params", nlohmann::json::object()},
        {"compiled", checked.count(Status::ok)},
        {"failed", checked.count(Status::compile_error)},
        {"skipped", checked.count(Status::resource_limit)},
        {"failures", nlohmann::json::array()},
        {"notes", checked.notes}};
    for (const Knob& param : space.knobs()) out["params"][param.name] = param.values;
    for (const Candidate& candidate : checked.sample)
        if (candidate.status != Status::ok)
            out["failures"].push_back({{"config", candidate.config},
                                       {"status", to_string(candidate.status)},
                                       {"detail", candidate.detail}});
    return out;
}

std::string check_text(const Checked& checked) {
    const Generator& generator = checked.generator;
    const std::vector<Knob>& params = generator.space().knobs();
    std::string text =
        fmt::format("{} for sm_{}: {} configurations\n{}", generator.problem().name, generator.target().arch,
                    count_text(generator.space().size()), params_text(params));
    for (const std::string& note : checked.notes) text += fmt::format("note: {}\n", note);
    text += fmt::format("\nOf {} tried, {} compiled, {} failed to, and {} are past a limit of the device.\n",
                        checked.sample.size(), checked.count(Status::ok),
                        checked.count(Status::compile_error), checked.count(Status::resource_limit));
    for (const Status status : {Status::compile_error, Status::resource_limit}) {
        std::size_t shown = 0;
        for (const Candidate& candidate : checked.sample)
            if (candidate.status == status && shown++ < most_shown)
                text += fmt::format("  {}\n      {}\n", wrapped(assignments(candidate.config, params), 2),
                                    first_error(candidate.detail));
        if (shown > most_shown)
            text += fmt::format("  and {} more; --json lists them all\n", shown - most_shown);
    }
    return text;
}

void check_problems(const CommandLine& line) {
    const std::vector<Problem> problems = load_problems(line);
    const std::size_t budget = line.text("budget") == "all"
                                   ? most_checked
                                   : line.number("budget", 0, most_checked).value_or(default_check_budget);
    const std::unique_ptr<CompilePool> pool = open_pool(line);
    const CompilerInfo& info = pool->info();
    const int arch = read_arch(line, info);
    const int compiled_arch = std::max(arch, info.archs.front());
    require_arch(info, compiled_arch);
    NewerArch compiler(*pool, compiled_arch);
    DiskCache cache(default_cache_folder(), default_cache_bytes);

    nlohmann::json results = nlohmann::json::array();
    for (const Problem& problem : problems) {
        const Generator generator(problem, target_for(arch), compiler, generator_options(line));
        Builder builder(compiler, cache, compiled_arch, problem.options);
        make_setup(generator, builder);  // the fills must compile too
        Checked checked{generator, generator.notes(),
                        compile_sample(generator, builder, budget, pool->size())};
        if (compiled_arch != arch)
            checked.notes.push_back(fmt::format(
                "NVRTC {} has no sm_{}: these are sm_{}'s variants and limits, compiled for sm_{}",
                version_text(info.version), arch, arch, compiled_arch));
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
         fmt::format("how many variants to compile, or all; default: {}", default_check_budget)}};
    return {"check", "PROBLEM", "Validate a problem and compile some of its variants, with no GPU",
            own + problem_options() + Options{json_option}, check_problems};
}

}  // namespace warptune
