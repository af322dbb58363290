// A plan's code on a GPU, and what each of its routes makes of a call. Only new numbers cost any work.
#pragma once

#include <deque>

#include "db/library/loaded_route.hpp"

namespace warptune::library {

// For one thread at a time. The plan must outlive it.
class Router {
public:
    // With the original as the last route, unless the data is re-laid. `stated` are the query's sizes.
    Router(const Plan& plan, Scope stated, int device);
    // For a caller that has the original: see CallReader.
    Router(const Plan& plan, FindAllocation find, int device);

    const CallReader& reader() const { return reader_; }
    DeviceModule& module() { return module_; }
    std::deque<LoadedRoute>& routes() { return routes_; }

    // Whether the numbers of most calls have been new, which takes some microseconds each time.
    bool is_mostly_new() const { return new_calls_ > 64 && 2 * new_calls_ > calls_; }
    // For calls that the caller knew, and did not hand to `read`.
    void count_known(std::uint64_t calls) { calls_ += calls; }

    // Does now the work that the tuned call would cost when it first comes. Throws InputError.
    void expect_tuned_call();

    // The rest are of the call that this was given last. The module's context must be current.
    void read(const warptune_call& call);
    const std::vector<Place>& places() const { return places_; }
    const Fit& fit(std::size_t route) const { return latest_->second.fits[route]; }
    // The route's first condition on a guard that does not hold. Null if all do.
    const Check* broken_guard(std::size_t route) const;

private:
    struct GuardCheck {
        std::size_t route = 0;
        const Check* check = nullptr;
        std::vector<std::size_t> guards;  // that it names
    };

    // For one set of numbers.
    struct Known {
        std::vector<Fit> fits;  // by route
        Scope scope;            // kept only where there are guards
        std::vector<std::uint64_t> guard_bits;
        std::vector<char> holds;  // by GuardCheck
    };
    using KnownByNumbers = std::map<std::vector<std::uint64_t>, Known>;

    void look_up(const warptune_call& call);
    void update_guards(const warptune_call& call, Known& known);

    const Plan& plan_;
    const CallReader reader_;
    DeviceModule module_;
    std::deque<LoadedRoute> routes_;
    std::vector<GuardCheck> guard_checks_;

    std::vector<Place> places_;
    std::vector<std::uint64_t> numbers_;
    std::vector<char> changed_;  // by guard
    std::uint64_t calls_ = 0;
    std::uint64_t new_calls_ = 0;
    KnownByNumbers known_;
    KnownByNumbers::value_type* latest_ = nullptr;
};

}  // namespace warptune::library
