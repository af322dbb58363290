#include "tuner/program/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/units.hpp"
#include "tuner/program/timer_trial.hpp"

namespace warptune::program {
namespace {

using Runs = std::vector<capture::ProgramTimes>;

constexpr double least_speedup = 1.01;
// What `run` may add to the host's time for a launch, which the GPU's times do not show.
constexpr double routing_us = 0.5;

struct Tally {
    double launches = 0;
    double replaced_launches = 0;
    double routed_launches = 0;
    double time_us = 0;
};

// Of one kernel, or of all.
std::vector<Tally> tallies_of(const Runs& runs, const KernelOnTrial* kernel) {
    std::vector<Tally> tallies;
    for (const capture::ProgramTimes& run : runs) {
        Tally& tally = tallies.emplace_back();
        for (const capture::TimedKernel& timed : run.kernels) {
            if (kernel && (timed.symbol != kernel->symbol || timed.code != kernel->code)) continue;
            tally.launches += static_cast<double>(timed.launches);
            tally.replaced_launches += static_cast<double>(timed.replaced_launches);
            tally.routed_launches += static_cast<double>(timed.routed_launches);
            tally.time_us += static_cast<double>(timed.total_ns) / 1000;
        }
        if (!kernel) tally.time_us += static_cast<double>(run.pauses_ns) / 1000;
    }
    return tallies;
}

template <class Figure>
Estimate median_of(const std::vector<Tally>& tallies, Figure figure) {
    std::vector<double> values(tallies.size());
    std::ranges::transform(tallies, values.begin(), figure);
    return median(values);
}

struct Weighed {
    Estimate original_us, tuned_us;
    double launches = 0;
    double replaced_launches = 0;
    double routed_launches = 0;
    bool is_replaced = false;
    bool launches_differ = false;

    Comparison times() const { return {original_us.value, tuned_us.value}; }
};

std::string ending_text(const capture::ProgramTimes& run) {
    return run.ending.empty() ? "success" : run.ending;
}

// Nothing if kernels may have run for long while the host was elsewhere.
std::optional<double> host_us_of(const capture::ProgramTimes& run) {
    constexpr std::uint64_t least_host_per_elsewhere = 20;
    if (run.host_ns < least_host_per_elsewhere * run.elsewhere_ns) return std::nullopt;
    return static_cast<double>(run.host_ns) / 1000;
}

class Judge {
public:
    explicit Judge(const Trial& trial) : trial_(trial), kernels_(trial.kernels) {}

    Verdict run() {
        do measure();
        while (!tuned_.empty() && withdraw_some() && !is_interrupted_);
        Verdict verdict{.kernels = std::vector<KernelVerdict>(kernels_.size()), .warnings = warnings_};
        if (!any_winner()) tuned_ = original_;
        if (tuned_.empty()) {
            verdict.warnings.emplace_back(
                "the program was interrupted before it had been timed with its winners; tune again to do "
                "that");
            return verdict;
        }
        verdict.rounds = tuned_.size();
        for (std::size_t index = 0; index < kernels_.size(); index++)
            if (const auto weighed = weigh(&kernels_[index]))
                verdict.kernels[index] = {weighed->times(), weighed->is_replaced};
        const std::optional<Weighed> total = weigh(nullptr);
        if (total) verdict.total = total->times();
        if (total && total->launches_differ)
            verdict.warnings.emplace_back(
                "the number of launches differs from run to run, so each time is scaled to the same number");
        verdict.host = host_.times;
        verdict.own = own_;
        if (!host_.warning.empty()) verdict.warnings.push_back(host_.warning);
        return verdict;
    }

private:
    bool any_winner() const { return std::ranges::any_of(kernels_, &KernelOnTrial::has_winner); }

    void run_once(bool with_winners) {
        if (is_interrupted_) return;
        std::optional<capture::ProgramTimes> times = trial_.run(with_winners);
        is_interrupted_ = !times;
        if (times) (with_winners ? tuned_ : original_).push_back(std::move(*times));
    }

    void measure() {
        if (!any_winner() && original_.empty()) run_once(false);
        for (std::size_t round = 0; round < trial_.rounds && any_winner() && !odd_ending(); round++) {
            if (original_.size() <= round) run_once(false);
            run_once(true);
        }
    }

    // Whether a run with winners failed as none did without.
    bool is_odd(const std::string& ending) const {
        return !ending.empty() && std::ranges::count(original_, ending, &capture::ProgramTimes::ending) == 0;
    }

    const capture::ProgramTimes* odd_ending() const {
        const auto odd = std::ranges::find_if(tuned_, [&](const auto& run) { return is_odd(run.ending); });
        return odd == tuned_.end() ? nullptr : &*odd;
    }

    void warn(const std::string& text) {
        if (std::ranges::count(warnings_, text) == 0) warnings_.push_back(text);
    }

    std::string warn_of_ending(const std::string& ending) {
        std::string why = fmt::format("the program ended with {} with the winners, and with {} without",
                                      ending, ending_text(original_.front()));
        warn(why);
        return why;
    }

    std::optional<Weighed> weigh(const KernelOnTrial* kernel) const {
        std::vector<Tally> original = tallies_of(original_, kernel), tuned = tallies_of(tuned_, kernel);
        for (std::vector<Tally>* side : {&original, &tuned})
            if (std::erase_if(*side, [](const Tally& one) { return one.launches == 0; }); side->empty())
                return std::nullopt;
        const double launches = median_of(original, &Tally::launches).value;
        const auto scaled = [&](const Tally& one) { return one.time_us * launches / one.launches; };
        const auto routed = [&](const Tally& one) { return one.routed_launches * launches / one.launches; };
        const auto differs = [&](const Tally& one) { return std::abs(one.launches / launches - 1) > 0.001; };
        return Weighed{
            .original_us = median_of(original, scaled),
            .tuned_us = median_of(tuned, scaled),
            .launches = launches,
            .replaced_launches = median_of(tuned, &Tally::replaced_launches).value,
            .routed_launches = median_of(tuned, routed).value,
            .is_replaced =
                std::ranges::any_of(tuned, [](const Tally& one) { return one.replaced_launches > 0; }),
            .launches_differ = std::ranges::any_of(original, differs) || std::ranges::any_of(tuned, differs)};
    }

    std::string objection_to(const KernelOnTrial& kernel) const {
        const std::optional<Weighed> weighed = weigh(&kernel);
        if (!weighed) return "";
        if (!weighed->is_replaced)
            return kernel.has_new_winner ? "none of the program's launches went to its winner" : "";
        const auto [original_us, tuned_us] = weighed->times();
        const double routed_us = routing_us * weighed->routed_launches;
        if (!kernel.has_new_winner &&
            (tuned_us + routed_us) * kernel.power_ratio <= original_us * most_slowdown)
            return "";
        const bool gains = original_us >= tuned_us * least_speedup * kernel.power_ratio;
        const bool pays = original_us / kernel.power_ratio - tuned_us >= routed_us;
        if (gains && pays) return "";
        return fmt::format("in the program it took {} with its winner, and {} without{}", time_text(tuned_us),
                           time_text(original_us),
                           gains ? ", which saves less than it costs to route a launch" : "");
    }

    // Winners that each gain can still slow their neighbours, by what they leave in the cache.
    std::string objection_to_all() const {
        const std::optional<Weighed> total = weigh(nullptr);
        double power_ratio = 1;
        for (const KernelOnTrial& kernel : kernels_)
            if (kernel.has_winner) power_ratio = std::min(power_ratio, kernel.power_ratio);
        if (!total || power_ratio * total->tuned_us.value <= most_slowdown * total->original_us.value ||
            total->tuned_us.low <= total->original_us.high)
            return "";
        return fmt::format("the whole program took {} with the winners, and {} without",
                           time_text(total->tuned_us.value), time_text(total->original_us.value));
    }

    // Whether a run beyond the GPU's can be used. One that fails only with the winners gives a `failure`.
    bool is_usable(const auto& run, bool with_winners, std::string& failure) {
        is_interrupted_ = !run;
        if (!run) return false;
        if (!is_odd(run->ending)) return true;
        if (with_winners)
            failure = warn_of_ending(run->ending);
        else
            warn(fmt::format("timing the program ended early, since a run without winners ended with {}",
                             run->ending));
        return false;
    }

    // The GPU's times leave out what the winners cost the host.
    std::string hosts_objection() {
        const std::optional<Weighed> total = weigh(nullptr);
        if (!total || !total->is_replaced || is_interrupted_) return "";
        HostTrial trial{total->times(), total->launches, total->replaced_launches, total->routed_launches,
                        trial_.rounds};
        std::string failure;
        if (trial_.run_by_hosts_clock && !total->launches_differ)
            trial.time_us = [&](bool with_winners) -> std::optional<double> {
                const std::optional<capture::ProgramTimes> run = trial_.run_by_hosts_clock(with_winners);
                if (!is_usable(run, with_winners, failure)) return std::nullopt;
                return host_us_of(run.value());
            };
        host_ = hold_host_trial(trial);
        if (is_interrupted_)
            host_.warning =
                "the program was interrupted before the host's clock had timed it; tune again to do that";
        return failure.empty() ? host_.objection : failure;
    }

    // What the timers measure is not known, so only a failure counts against the winners.
    std::string objection_in_plain_runs() {
        const std::optional<Weighed> total = weigh(nullptr);
        if (!trial_.run_plainly || !total || !total->is_replaced || is_interrupted_) return "";
        std::string failure;
        const auto output_of = [&](bool with_winners) -> std::optional<std::string> {
            std::optional<capture::PlainRun> run = trial_.run_plainly(with_winners);
            if (!is_usable(run, with_winners, failure)) return std::nullopt;
            return std::move(run.value().output);
        };
        own_ = hold_timer_trial(output_of, trial_.has_time_for_round);
        return failure;
    }

    // Whether it withdrew any, after which the runs with winners no longer count.
    bool withdraw_some() {
        const auto withdraw_where = [&](const auto& objection) {
            bool any = false;
            for (std::size_t index = 0; index < kernels_.size(); index++) {
                if (!kernels_[index].has_winner) continue;
                const std::string why = objection(kernels_[index]);
                if (why.empty()) continue;
                kernels_[index].has_winner = trial_.withdraw(index, why);
                kernels_[index].has_new_winner = false;
                any = true;
            }
            return any;
        };
        const auto withdraw_all = [&](const std::string& why) {
            return withdraw_where([&](const KernelOnTrial&) { return std::string(why); });
        };
        bool any = false;
        if (const capture::ProgramTimes* odd = odd_ending()) {
            any = withdraw_all(warn_of_ending(odd->ending));
        } else {
            any = withdraw_where([&](const KernelOnTrial& kernel) { return objection_to(kernel); }) ||
                  withdraw_all(objection_to_all()) || withdraw_all(hosts_objection()) ||
                  withdraw_all(objection_in_plain_runs());
        }
        if (any) {
            tuned_.clear();
            host_ = {};
            own_ = {};
        }
        return any;
    }

    const Trial& trial_;
    std::vector<KernelOnTrial> kernels_;
    Runs original_, tuned_;
    HostVerdict host_;
    OwnTimers own_;
    bool is_interrupted_ = false;
    std::vector<std::string> warnings_;
};

}  // namespace

Verdict hold_trial(const Trial& trial) {
    return Judge(trial).run();
}

}  // namespace warptune::program
