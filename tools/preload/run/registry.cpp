#include "tools/preload/run/registry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "core/lasting_symbol.hpp"
#include "db/sqlite.hpp"
#include "tools/preload/run/options.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune::run {
namespace {

struct Registered {
    std::unique_ptr<TunedKernel> tuned;
    const hooks::Kernel* kernel = nullptr;  // the latest that it served, if any
    std::string code;                       // empty if the database has nothing for its symbol
};

struct Registry {
    std::mutex mutex;
    bool has_read = false;
    bool has_nothing_to_do = false;
    std::optional<ProgramIndex> index;
    std::map<std::pair<std::string, std::string>, std::vector<ProgramWinner>>
        read_ahead;  // by symbol and code
    std::multimap<std::string, Registered> by_symbol;
    std::set<std::string> said;

    void say_once(const std::string& text) {
        if (said.insert(text).second) say(text);
    }

    void read_index() {
        if (!index) index.emplace(options().database, options().energy ? Objective::energy : Objective::time);
    }

    std::vector<ProgramWinner> winners(const std::string& symbol, const std::string& code) {
        auto early = read_ahead.extract({lasting_symbol(symbol), code});
        return early ? std::move(early.mapped()) : index.value().winners(symbol, code, true);
    }

    void read_once() {
        try {
            if (!std::exchange(has_read, true)) read_index();
        } catch (const std::exception& error) {
            say(fmt::format("{}; the program runs as built", error.what()));
        }
    }
};

Registry& registry() {
    static auto* const only = new Registry;
    return *only;
}

std::unique_ptr<TunedKernel> look_up(Registry& all, const hooks::Kernel& kernel) {
    const std::string name = function_name(kernel.symbol);
    const auto untuned = [&](const std::string& why) {
        return std::make_unique<TunedKernel>(name, std::vector<ProgramWinner>(), why);
    };
    try {
        if (!all.index) return untuned("the database cannot be read");
        if (options().energy && !all.index->has(kernel.symbol)) {
            all.say_once("kernels that were not tuned with --objective energy run as built");
            return untuned("it is not tuned for energy");
        }
        if (!all.index->has(kernel.symbol)) return untuned("it is not tuned");
        if (kernel.code().empty()) {
            all.say_once(name +
                         " runs as built, since the code that the program loaded for it cannot be found");
            return untuned("its code cannot be found");
        }
        std::vector<ProgramWinner> winners = all.winners(kernel.symbol, kernel.code());
        if (!winners.empty()) return std::make_unique<TunedKernel>(name, std::move(winners), "");
        all.say_once(name + " is not the code that was tuned, and runs as built; tune it again");
        return untuned("it is not the code that was tuned");
    } catch (const std::exception& error) {
        all.say_once(fmt::format("{}; {} runs as built", error.what(), name));
        return untuned("the database cannot be read");
    }
}

// A module that is loaded again takes over the winners of its last life, so that they do not pile up.
TunedKernel& first_sight(const hooks::Kernel& kernel) {
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    if (void* known = kernel.run_state) return *static_cast<TunedKernel*>(known);
    all.read_once();
    const std::string code = all.index && all.index->has(kernel.symbol) ? kernel.code() : "";
    Registered* found = nullptr;
    for (auto [at, end] = all.by_symbol.equal_range(kernel.symbol); at != end && !found; ++at)
        if (const hooks::Kernel* served = at->second.kernel;
            (!served || served->is_unloaded) && at->second.code == code)
            found = &at->second;
    if (!found)
        found =
            &all.by_symbol.emplace(kernel.symbol, Registered{look_up(all, kernel), nullptr, code})->second;
    found->kernel = &kernel;
    kernel.run_state = found->tuned.get();
    return *found->tuned;
}

}  // namespace

TunedKernel& tuned_kernel(const hooks::Kernel& kernel) {
    void* known = kernel.run_state.load(std::memory_order_acquire);
    return known ? *static_cast<TunedKernel*>(known) : first_sight(kernel);
}

// A damaged winner is left for the kernel's first launch to name.
TunedKernel* expected_kernel(const std::string& symbol, const fatbin::CodeDigest& image) try {
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    all.read_once();
    if (!all.index || !all.index->has(symbol)) return nullptr;
    const std::string code = image.code_of(symbol);
    for (auto [at, end] = all.by_symbol.equal_range(symbol); at != end; ++at)
        if (at->second.code == code)
            return at->second.tuned->has_winners() ? at->second.tuned.get() : nullptr;
    std::vector<ProgramWinner> winners = all.winners(symbol, code);
    if (winners.empty()) {
        all.has_nothing_to_do = false;
        return nullptr;
    }
    auto tuned = std::make_unique<TunedKernel>(function_name(symbol), std::move(winners), "");
    return all.by_symbol.emplace(symbol, Registered{std::move(tuned), nullptr, code})->second.tuned.get();
} catch (const std::exception&) {
    const std::lock_guard lock(registry().mutex);
    registry().has_nothing_to_do = false;
    return nullptr;
}

bool has_any_winner() {
    Registry& all = registry();
    const std::lock_guard lock(all.mutex);
    all.read_once();
    return all.index && !all.index->is_empty();
}

// What fails here fails again when it is needed, and is said then.
void read_ahead() noexcept {
    constexpr std::size_t most_kernels = 16;
    hooks::quietly([] {
        Registry& all = registry();
        const std::lock_guard lock(all.mutex);
        if (all.has_read) return;
        sql::wait_for_no_lock();
        all.read_index();
        const auto kernels = all.index.value().kernels();
        if (kernels.size() > most_kernels) return;
        bool may_serve = false;
        for (const auto& kernel : kernels) {
            std::vector<ProgramWinner> winners = all.index.value().winners(kernel.first, kernel.second, true);
            for (const ProgramWinner& stored : winners) may_serve = may_serve || why_unused(stored).empty();
            all.read_ahead.emplace(kernel, std::move(winners));
        }
        all.has_nothing_to_do = !may_serve;
    });
}

bool has_nothing_to_do() {
    const std::lock_guard lock(registry().mutex);
    return registry().has_nothing_to_do;
}

void abandon_context(cu::Context context) {
    const std::lock_guard lock(registry().mutex);
    for (const auto& [symbol, registered] : registry().by_symbol) registered.tuned->abandon(context);
}

void print_report() {
    if (!options().routes) return;
    const std::lock_guard lock(registry().mutex);
    std::map<std::array<std::string, 3>, std::uint64_t> rows;
    std::size_t name_width = 6, route_width = 5;
    for (const auto& [symbol, registered] : registry().by_symbol)
        for (const auto& [fate, launches] : registered.tuned->counts()) {
            rows[{registered.tuned->name(), fate.first, fate.second}] += launches;
            name_width = std::clamp<std::size_t>(registered.tuned->name().size(), name_width, 48);
            route_width = std::max(route_width, fate.first.size());
        }
    if (rows.empty()) return;
    std::string text = "warptune: the routes that launches took\n";
    const auto add_line = [&](const std::array<std::string, 3>& row, const auto& launches) {
        text += fmt::format("  {:<{}}  {:<{}}  {:>8}{}{}\n", row[0], name_width, row[1], route_width,
                            launches, row[2].empty() ? "" : "  ", row[2]);
    };
    add_line({"kernel", "route", "why not the first"}, "launches");
    for (const auto& [row, launches] : rows) add_line(row, launches);
    std::fputs(text.c_str(), stderr);
}

}  // namespace warptune::run
