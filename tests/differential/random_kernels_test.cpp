// Holds the library and exported launchers to the original, on random kernels, winners and calls.
#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "core/text.hpp"
#include "tests/differential/configs.hpp"
#include "tests/differential/draft.hpp"
#include "tests/differential/platform.hpp"
#include "tests/differential/staged_call.hpp"

namespace warptune::differential {
namespace {

// The test driver has time for few kernels, and those from here on include some whose rounding is delicate.
constexpr std::uint64_t default_seed = 20;
constexpr std::size_t winners_per_kernel = 3;
constexpr int calls_per_winner = 24;

std::optional<std::uint64_t> chosen(const char* variable) {
    const char* text = std::getenv(variable);
    return text ? std::optional(std::stoull(text)) : std::nullopt;
}

std::filesystem::path write_problem(const RandomKernel& kernel, const std::filesystem::path& folder) {
    std::ofstream(folder / "k.cu") << kernel.device_code << kernel.host_code;
    std::ofstream(folder / "k.toml") << kernel.problem;
    return folder / "k.toml";
}

std::string kernel_text(const RandomKernel& kernel) {
    return fmt::format(
        "The kernel of seed {}{}:\n{}{}{}", kernel.seed, kernel.rounds ? ", bit-identical" : "",
        kernel.device_code.substr(kernel.device_code.rfind("}\n\n") + 3), kernel.host_code, kernel.problem);
}

// The kernels of a test, and the changes that its winners should have.
struct Focus {
    void (*add_parts)(Draft&) = differential::add_parts;
    std::array<std::string, winners_per_kernel>
        wanted;  // each some of what changed_knobs gives, with spaces between
};

bool has_changes(const Space& space, const Config& config, const std::string& changes) {
    const std::string all = changed_knobs(space, config);
    return std::ranges::all_of(words_of(changes),
                               [&](const auto& one) { return all.find(one) != std::string::npos; });
}

// Any other, where the space has none with that change.
Config config_with(const Space& space, Dice& dice, const std::string& change) {
    constexpr int most_draws = 1000;
    const bool is_relaid = change.empty() ? dice.percent(25) : change.starts_with("layout.");
    Config config = random_config(space, dice, is_relaid);
    for (int draw = 1; draw < most_draws && !has_changes(space, config, change); draw++)
        config = random_config(space, dice, is_relaid);
    return config;
}

// What a kernel's winners share.
struct ExaminedKernel {
    ExaminedKernel(Harness& harness, const RandomKernel& random)
        : kernel(random),
          pristine(harness, kernel),
          generator(load_problem(write_problem(kernel, harness.folder(std::to_string(kernel.seed)))),
                    harness.gpu().info().target, harness.compiler(), {.bit_identical = kernel.rounds}) {}

    const RandomKernel& kernel;
    PristineKernel pristine;
    Generator generator;
};

// One winner's calls. They depend on the kernel's seed and the winner's number, and on nothing else.
class WinnerTrial {
public:
    WinnerTrial(Harness& harness, const ExaminedKernel& examined, std::size_t number, const Focus& focus)
        : harness_(harness),
          examined_(examined),
          kernel_(examined.kernel),
          number_(number),
          dice_(~(kernel_.seed * winners_per_kernel + number)),
          wanted_(focus.wanted[number]),
          config_(config_with(examined.generator.space(), dice_, wanted_)) {}

    std::string text() const {
        return fmt::format("Winner {}: {}\n{}", number_, changed_knobs(examined_.generator.space(), config_),
                           kernel_text(kernel_));
    }

    void run(bool exported) {
        winner_ = force_winner(harness_, examined_.generator, config_,
                               harness_.folder(fmt::format("{}/{}", kernel_.seed, number_)));
        if (!winner_.why_not.empty()) {
            fmt::print("Seed {}, winner {} is ruled out: {}\n", kernel_.seed, number_, winner_.why_not);
            return harness_.count("configurations ruled out");
        }
        harness_.count("winners");
        if (!wanted_.empty() && has_changes(examined_.generator.space(), config_, wanted_))
            harness_.count("winners with " + wanted_);
        if (winner_.is_relaid()) harness_.count("re-laid winners");
        callers_.push_back({load_from_library(winner_)});
        if (exported) {
            callers_.push_back({build_export(harness_, winner_)});
            harness_.count("exports");
        }
        for (int call = 0; call < calls_per_winner && !callers_.empty(); call++) make_call(call);
    }

private:
    struct Caller {
        std::unique_ptr<Runner> runner;
        bool has_current_symbols = false;
        bool has_failed = false;
    };

    // What a call leaves to the application.
    struct Manner {
        bool tells_lengths = false;
        bool has_own_stream = false;
        bool follows_handled_error = false;
        bool symbols_on_device = false;
        bool forgets_symbols = false;  // before any were set, so the call must be refused

        std::string text() const {
            return fmt::format("lengths told: {}, own stream: {}, after a handled error: {}, symbols: {}",
                               tells_lengths, has_own_stream, follows_handled_error,
                               forgets_symbols     ? "forgotten"
                               : symbols_on_device ? "on the device"
                                                   : "on the host");
        }
    };

    void make_call(int index) {
        std::set<std::string> relaid;
        for (const Layout& layout : winner_.plan().layouts) relaid.insert(layout.buffer);
        const RandomCall call = random_call(kernel_, relaid, dice_);
        const Manner manner{dice_.percent(45), dice_.percent(50), dice_.percent(20), dice_.percent(30),
                            index == 0 && !kernel_.variables.empty() && dice_.percent(60)};
        if (index == 0 || dice_.percent(50)) change_symbols();
        const auto described = [&](const std::string& who) {
            return [&, who] {
                return fmt::format("Call {} through {}: {}  {}\n{}", index, who, call_text(kernel_, call),
                                   manner.text(), text());
            };
        };

        std::optional<StagedCall> staged;
        std::vector<std::string> wanted;
        const bool has_reference = harness_.check(described("the original"), [&] {
            Invocation invocation = staged.emplace(kernel_, winner_.plan().call, call).invocation();
            invocation.symbols = symbols_;
            examined_.pristine.launch(invocation);
            wanted = staged->contents();
        });
        if (!has_reference) return callers_.clear();
        harness_.count("calls");
        for (Caller& caller : callers_)
            caller.has_failed = !harness_.check(described("the " + caller.runner->name()),
                                                [&] { compare(caller, call, manner, *staged, wanted); });
        std::erase_if(callers_, [](const Caller& caller) { return caller.has_failed; });
    }

    void change_symbols() {
        for (const Variable& variable : kernel_.variables)
            symbols_[variable.name] = random_bytes(dice_, variable.words * sizeof(unsigned));
        for (Caller& caller : callers_) caller.has_current_symbols = false;
    }

    // An application can set only the variables that the plan has.
    Invocation invocation_for(const Caller& caller, const Manner& manner, const StagedCall& staged) const {
        Invocation invocation = staged.invocation();
        invocation.tells_lengths = manner.tells_lengths;
        invocation.follows_handled_error = manner.follows_handled_error;
        invocation.symbols_on_device = manner.symbols_on_device;
        invocation.stream = manner.has_own_stream ? harness_.gpu().stream() : nullptr;
        for (const Buffer& buffer : winner_.plan().call.buffers)
            if (symbols_.contains(buffer.name) && !caller.has_current_symbols && !manner.forgets_symbols)
                invocation.symbols[buffer.name] = symbols_.at(buffer.name);
        return invocation;
    }

    void compare(Caller& caller, const RandomCall& call, const Manner& manner, const StagedCall& staged,
                 const std::vector<std::string>& wanted) {
        staged.restore();
        std::string route = "refused";
        try {
            route =
                convert_and_launch(*caller.runner, winner_.plan(), invocation_for(caller, manner, staged));
            staged.require_contents(wanted, "By the route " + route);
            caller.has_current_symbols = !manner.forgets_symbols;
            if (winner_.is_relaid()) harness_.count("launches on re-laid data");
        } catch (const Refusal& refusal) {
            if (!winner_.is_relaid() && !manner.forgets_symbols) throw;
            staged.require_contents(call.allocations, fmt::format("After a refusal ({})", refusal.what()));
        }
        harness_.count_call(caller.runner->name(), route);
    }

    Harness& harness_;
    const ExaminedKernel& examined_;
    const RandomKernel& kernel_;
    std::size_t number_;
    Dice dice_;
    std::string wanted_;
    Config config_;
    ForcedWinner winner_;
    std::vector<Caller> callers_;
    std::map<std::string, std::string> symbols_;  // the application's values
};

class Differential : public DifferentialTest {
protected:
    void run_kernels(std::uint64_t first_seed, std::size_t count, std::size_t export_every,
                     const Focus& focus = {}) {
        std::vector<RandomKernel> kernels;
        for (std::size_t k = 0; k < count; k++)
            kernels.push_back(random_kernel(first_seed + k, focus.add_parts));
        std::vector<std::unique_ptr<ExaminedKernel>> examined(count);
        harness->for_each(
            count, [&](std::size_t k) { return kernel_text(kernels[k]); },
            [&](std::size_t k) {
                examined[k] = std::make_unique<ExaminedKernel>(*harness, kernels[k]);
                harness->count("kernels");
            });
        std::erase(examined, nullptr);

        const auto trial = [&](std::size_t k) {
            return WinnerTrial(*harness, *examined[k / winners_per_kernel], k % winners_per_kernel, focus);
        };
        harness->for_each(
            examined.size() * winners_per_kernel, [&](std::size_t k) { return trial(k).text(); },
            [&](std::size_t k) { trial(k).run(k % export_every == 0); });
    }

    void run_focused(const Focus& focus, std::size_t count) {
        const bool on_gpu = platform().on_gpu();
        run_kernels(
            chosen("WARPTUNE_DIFFERENTIAL_SEED").value_or(default_seed),
            chosen("WARPTUNE_DIFFERENTIAL_KERNELS").value_or(on_gpu ? 16 * count : count),
            std::max<std::uint64_t>(chosen("WARPTUNE_DIFFERENTIAL_EXPORTS").value_or(on_gpu ? 7 : 100), 1),
            focus);
        harness->print_totals();
        for (const std::string& change : focus.wanted)
            EXPECT_GT(harness->counted("winners with " + change), 0) << change;
        EXPECT_GT(harness->calls(library_name, "tuned"), 0);
    }
};

TEST_F(Differential, RandomWinnersGiveTheOriginalsOutputOnRandomCalls) {
    const bool on_gpu = platform().on_gpu();
    const std::optional<std::uint64_t> kernels = chosen("WARPTUNE_DIFFERENTIAL_KERNELS");
    const std::optional<std::uint64_t> export_every = chosen("WARPTUNE_DIFFERENTIAL_EXPORTS");
    run_kernels(chosen("WARPTUNE_DIFFERENTIAL_SEED").value_or(default_seed),
                kernels.value_or(on_gpu ? 96 : 16),
                std::max<std::uint64_t>(export_every.value_or(on_gpu ? 2 : 7), 1));
    harness->print_totals();

    EXPECT_GT(harness->calls(library_name), 0);
    // A few kernels on their own may have no such shares.
    if (harness->counted("kernels") < 10) return;
    EXPECT_LT(2 * harness->counted("configurations ruled out"), harness->counted("winners"));
    EXPECT_GT(harness->counted("launches on re-laid data"), 0);
    EXPECT_GT(harness->calls(library_name, "general"), 0);
    for (const char* runner : {library_name, export_name}) {
        const int calls = harness->calls(runner);
        EXPECT_GT(3 * (harness->calls(runner, "tuned") + harness->calls(runner, "general")), calls) << runner;
        EXPECT_GT(harness->calls(runner, "original"), 0) << runner;
        EXPECT_GE(calls, on_gpu && !kernels && !export_every ? 2000 : 1) << runner;
    }
}

TEST_F(Differential, WideAccessesGiveTheOriginalsOutput) {
    run_focused({add_wide_parts, {"items.wide", "items.wide", "items.wide"}}, 2);
}

TEST_F(Differential, StagedAndSplitRecordsGiveTheOriginalsOutput) {
    run_focused({add_record_parts,
                 {"layout.cells2=arrays", "stage.cells1 staging.loads", "layout.cells2=tiles stage.cells2"}},
                2);
}

}  // namespace
}  // namespace warptune::differential
