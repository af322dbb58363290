#include "db/library/router.hpp"

#include <algorithm>
#include <utility>

#include "core/input_error.hpp"

namespace warptune::library {
namespace {

constexpr std::size_t most_known = 1024;

bool condition_holds(const Check& check, const Scope& scope) try {
    return check.condition.evaluate(scope).truthy();
} catch (const InputError&) {
    return false;
}

// A value that no expression can hold is left out, and so fails the conditions that name it.
void set_value(Scope& scope, const Setting& setting, std::uint64_t bits) try {
    scope.insert_or_assign(setting.name, decode(setting.scalar, &bits));
} catch (const InputError&) {
    scope.erase(setting.name);
}

}  // namespace

Router::Router(const Plan& plan, Scope stated, int device)
    : plan_(plan), reader_(plan, std::move(stated)), module_(plan, device) {
    const ContextScope scope(module_.context());
    for (const Route& route : plan.routes) routes_.emplace_back(plan, route, module_, reader_.guards());
    if (plan.layouts.empty() || routes_.empty())
        routes_.emplace_back(plan, plan.original, module_, reader_.guards());
}

Router::Router(const Plan& plan, FindAllocation find, int device)
    : plan_(plan), reader_(plan, find), module_(plan, device), changed_(reader_.guards().size()) {
    const ContextScope scope(module_.context());
    const std::vector<const Setting*>& guards = reader_.guards();
    for (const Route& route : plan.routes)
        for (const Check& check : routes_.emplace_back(plan, route, module_, guards).guard_checks()) {
            GuardCheck& guarded = guard_checks_.emplace_back(GuardCheck{routes_.size() - 1, &check});
            for (std::size_t k = 0; k < guards.size(); k++)
                if (check.condition.names().contains(guards[k]->name)) guarded.guards.push_back(k);
        }
}

// What is known of a call depends on its numbers alone, so any addresses will do.
void Router::expect_tuned_call() {
    const Call& tuned = plan_.call;
    std::vector<std::vector<char>> bytes;
    std::vector<const void*> arguments;
    bytes.reserve(tuned.parameters.size());
    arguments.reserve(tuned.parameters.size());
    for (const Parameter& parameter : tuned.parameters)
        arguments.push_back(bytes.emplace_back(parameter.type.size_bytes).data());
    for (const Setting& setting : tuned.settings) {
        const std::uint64_t bits = encode(setting.scalar, setting.value.evaluate(tuned.sizes));
        std::memcpy(&bytes[setting.parameter][setting.offset_bytes], &bits, size_bytes(setting.scalar));
    }
    places_ = reader_.tuned_places();
    look_up(call_of(evaluate(tuned.launch, tuned.sizes), arguments.data(), arguments.size()));
}

void Router::read(const warptune_call& call) {
    calls_++;
    reader_.read_places(call, places_);
    look_up(call);
}

void Router::look_up(const warptune_call& call) {
    reader_.read_numbers(call, places_, numbers_);
    if (!latest_ || latest_->first != numbers_) {
        latest_ = nullptr;
        auto found = known_.find(numbers_);
        if (found == known_.end()) {
            new_calls_++;
            Known made;
            Scope scope = reader_.scope(call, places_);
            for (const LoadedRoute& route : routes_) made.fits.push_back(route.fit(scope));
            if (!guard_checks_.empty()) made.scope = std::move(scope);
            if (known_.size() >= most_known) known_.clear();
            found = known_.emplace(numbers_, std::move(made)).first;
        }
        latest_ = &*found;
    }
    if (!guard_checks_.empty()) update_guards(call, latest_->second);
}

void Router::update_guards(const warptune_call& call, Known& known) {
    const std::vector<const Setting*>& guards = reader_.guards();
    const bool is_new = known.holds.empty();
    if (is_new) {
        known.guard_bits.resize(guards.size());
        known.holds.resize(guard_checks_.size());
    }
    bool has_changed = false;
    for (std::size_t k = 0; k < guards.size(); k++) {
        const std::uint64_t bits = reader_.guard_bits(call, k);
        const bool changed = std::exchange(known.guard_bits[k], bits) != bits || is_new;
        if (changed) set_value(known.scope, *guards[k], bits);
        changed_[k] = static_cast<char>(changed);
        has_changed |= changed;
    }
    for (std::size_t k = 0; has_changed && k < guard_checks_.size(); k++)
        if (std::ranges::any_of(guard_checks_[k].guards,
                                [&](std::size_t guard) { return changed_[guard] != 0; }))
            known.holds[k] = static_cast<char>(condition_holds(*guard_checks_[k].check, known.scope));
}

const Check* Router::broken_guard(std::size_t route) const {
    for (std::size_t k = 0; k < guard_checks_.size(); k++)
        if (!latest_->second.holds[k] && guard_checks_[k].route == route) return guard_checks_[k].check;
    return nullptr;
}

}  // namespace warptune::library
