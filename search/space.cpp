#include "search/space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/expression/node.hpp"
#include "core/input_error.hpp"
#include "core/random.hpp"
#include "search/space/group.hpp"

namespace warptune {

struct Space::State {
    Constraint::Knobs knobs;
    Scope constants;
    Constraints constraints;
    std::vector<std::shared_ptr<const KnobGroup>> groups;
    std::optional<std::vector<Config>> listed;  // sorted; these meet the constraints

    const Constraint* first_broken(const Config& config) const;
    bool mend(Config& config, std::vector<bool>& fixed, std::size_t changes, std::mt19937_64& random,
              int& checks_left) const;
};

namespace {

void validate_knobs(const std::vector<Knob>& knobs) {
    constexpr std::size_t most_knobs = 1000;
    constexpr std::size_t most_values = 65535;
    if (knobs.size() > most_knobs) {
        throw InputError(
            fmt::format("{} parameters are too many; the limit is {}", knobs.size(), most_knobs));
    }
    std::set<std::string_view> names;
    for (const Knob& knob : knobs) {
        if (knob.name.empty()) throw InputError("a parameter has no name");
        if (!names.insert(knob.name).second)
            throw InputError(fmt::format("parameter '{}' is given twice", knob.name));
        if (knob.values.empty() || knob.values.size() > most_values) {
            throw InputError(fmt::format("parameter '{}' has {} values; give it 1 to {}", knob.name,
                                         knob.values.size(), most_values));
        }
    }
}

// Grouping them takes a time that grows with the square of their number.
void add_constraint(const Expression& constraint, const Constraint::Knobs& knobs, const Scope& constants,
                    Constraints& constraints) {
    constexpr std::size_t most_conditions = 4096;
    std::ranges::move(Constraint::split(constraint, knobs, constants), std::back_inserter(constraints));
    if (constraints.size() > most_conditions) {
        fail_at(constraint.where(), {},
                fmt::format("the constraints have over {} conditions in all", most_conditions));
    }
}

// The other values of a knob with `count` of them, those next to `from` in the list first.
std::vector<std::uint16_t> values_outward(std::size_t from, std::size_t count, bool up_first) {
    std::vector<std::uint16_t> values;
    for (std::size_t step = 1; step < count; step++) {
        for (const bool up : {up_first, !up_first}) {
            if (up ? from + step < count : step <= from) {
                values.push_back(static_cast<std::uint16_t>(up ? from + step : from - step));
            }
        }
    }
    return values;
}

}  // namespace

std::size_t ConfigHash::operator()(const Config& config) const {
    std::uint64_t hash = 0;
    for (const std::uint16_t value : config) hash = (hash ^ (hash >> 29) ^ value) * 0x9E3779B97F4A7C15 + 1;
    return hash;
}

Space::Space(std::vector<Knob> knobs, const std::vector<Expression>& constraints, const Scope& constants) {
    validate_knobs(knobs);
    State state{.knobs = std::make_shared<const std::vector<Knob>>(std::move(knobs)), .constants = constants};
    for (const Expression& constraint : constraints)
        add_constraint(constraint, state.knobs, constants, state.constraints);
    state.groups = KnobGroup::partition(*state.knobs, state.constraints);
    state_ = std::make_shared<const State>(std::move(state));
}

Space Space::where(const Expression& constraint) const {
    State state{.knobs = state_->knobs, .constants = state_->constants, .constraints = state_->constraints};
    add_constraint(constraint, state.knobs, state.constants, state.constraints);
    state.groups = KnobGroup::partition(*state.knobs, state.constraints);
    Space part = *this;
    part.state_ = std::make_shared<const State>(std::move(state));
    return state_->listed ? part.only(*state_->listed) : part;
}

Space Space::only(std::vector<Config> configs) const {
    std::erase_if(configs, [this](const Config& config) { return !contains(config); });
    std::ranges::sort(configs);
    configs.erase(std::unique(configs.begin(), configs.end()), configs.end());
    Space part = *this;
    part.state_ = std::make_shared<const State>(State{.knobs = state_->knobs,
                                                      .constants = state_->constants,
                                                      .constraints = state_->constraints,
                                                      .listed = std::move(configs)});
    return part;
}

const std::vector<Knob>& Space::knobs() const {
    return *state_->knobs;
}

bool Space::well_formed(const Config& config) const {
    return std::ranges::equal(
        config, knobs(), [](std::uint16_t value, const Knob& knob) { return value < knob.values.size(); });
}

bool Space::contains(const Config& config) const {
    if (state_->listed) return std::ranges::binary_search(*state_->listed, config);
    if (!well_formed(config)) return false;
    const Constraint* faulty = nullptr;
    std::uint64_t steps = 0;
    for (const auto& constraint : state_->constraints) {
        const Verdict verdict = constraint->check(config, steps);
        if (verdict == Verdict::broken) return false;
        if (verdict == Verdict::faulty && !faulty) faulty = constraint.get();
    }
    if (faulty) faulty->explain(config, describe(config));
    return true;
}

std::optional<Expression> Space::broken_constraint(const Config& config) const {
    const Constraint* broken = state_->first_broken(config);
    return broken ? std::optional(broken->expression()) : std::nullopt;
}

Space::Size Space::size() const {
    if (state_->listed) return {static_cast<double>(state_->listed->size())};
    std::mt19937_64 random(knobs().size());
    std::optional<Config> example = sample(random);
    if (!example) {
        return {0, std::ranges::any_of(state_->groups, [](const auto& group) {
                    return group->census() && group->census()->count == 0;
                })};
    }
    Size size{1};
    for (const auto& group : state_->groups) {
        const auto& members = group->census();
        size.count *= members ? static_cast<double>(members->count)
                              : std::max(1.0, std::round(group->estimated_count()));
        size.exact = size.exact && members;
        if (members && members->faulty) group->put(*members, *members->faulty, *example);
    }
    contains(*example);  // throws if a fault was put into it
    return size;
}

std::optional<std::vector<Config>> Space::list(std::size_t limit) const {
    if (state_->listed) return state_->listed->size() <= limit ? state_->listed : std::nullopt;
    double estimate = 1;
    for (const auto& group : state_->groups) estimate *= group->estimated_count();
    if (estimate > 4 * static_cast<double>(limit) + 1000) return std::nullopt;

    std::vector<std::optional<KnobGroup::Members>> lists;
    for (const auto& group : state_->groups) {
        lists.push_back(group->list(limit));
        if (lists.back() && lists.back()->count == 0) return std::vector<Config>();
    }
    std::size_t total = 1;
    bool faulty = false;
    for (const auto& members : lists) {
        if (!members || __builtin_mul_overflow(total, members->count, &total)) return std::nullopt;
        faulty = faulty || members->faulty;
    }
    if (total > limit) return std::nullopt;

    std::vector<Config> configs(total, Config(knobs().size()));
    for (std::size_t n = 0; n < total; n++) {
        for (std::size_t g = lists.size(), rest = n; g-- > 0; rest /= lists[g]->count) {
            state_->groups[g]->put(*lists[g], rest % lists[g]->count, configs[n]);
        }
        if (faulty) contains(configs[n]);  // throws at the fault
    }
    return configs;
}

std::optional<Config> Space::sample(std::mt19937_64& random) const {
    if (state_->listed) {
        if (state_->listed->empty()) return std::nullopt;
        return random_item(random, *state_->listed);
    }
    Config config(knobs().size());
    for (const auto& group : state_->groups) {
        if (!group->sample(random, config)) return std::nullopt;
    }
    contains(config);  // throws if a constraint is faulty
    return config;
}

std::vector<Config> Space::neighbours(const Config& config) const {
    std::vector<Config> found;
    Config other = config;
    for (std::size_t i = 0; i < config.size(); i++) {
        for (std::size_t value = 0; value < knobs()[i].values.size(); value++) {
            other[i] = static_cast<std::uint16_t>(value);
            if (value != config[i] && contains(other)) found.push_back(other);
        }
        other[i] = config[i];
    }
    return found;
}

const Constraint* Space::State::first_broken(const Config& config) const {
    std::uint64_t steps = 0;
    for (const auto& constraint : constraints) {
        if (constraint->check(config, steps) == Verdict::broken) return constraint.get();
    }
    return nullptr;
}

// Changes knobs of the first broken constraint, and goes on to the next once it is met. Up to
// `changes` changes may leave it broken still. A list does not say which knobs are at fault.
bool Space::State::mend(Config& config, std::vector<bool>& fixed, std::size_t changes,
                        std::mt19937_64& random, int& checks_left) const {
    if (--checks_left < 0) return false;
    const Constraint* broken = first_broken(config);
    if (!broken && (!listed || std::ranges::binary_search(*listed, config))) return true;
    if (changes == 0) return false;

    std::vector<std::size_t> suspects(config.size());
    std::iota(suspects.begin(), suspects.end(), 0);
    if (broken) suspects = broken->named();
    std::erase_if(suspects, [&](std::size_t i) { return fixed[i]; });
    shuffle_items(random, suspects);
    for (const std::size_t i : suspects) {
        const std::uint16_t before = config[i];
        fixed[i] = true;
        for (const std::uint16_t value :
             values_outward(before, (*knobs)[i].values.size(), random() % 2 == 0)) {
            config[i] = value;
            std::uint64_t steps = 0;
            const bool met = broken && broken->check(config, steps) != Verdict::broken;
            if (mend(config, fixed, met ? changes : changes - 1, random, checks_left)) return true;
            if (checks_left < 0) break;
        }
        config[i] = before;
        fixed[i] = false;
    }
    return false;
}

std::optional<Config> Space::repair(Config config, std::size_t keep, std::mt19937_64& random) const {
    std::vector<bool> fixed(config.size());
    fixed[keep] = true;
    int checks_left = 400;
    for (std::size_t changes = 1; changes <= 3; changes++) {
        if (state_->mend(config, fixed, changes, random, checks_left) && contains(config)) return config;
    }
    return std::nullopt;
}

std::optional<Config> Space::settle(Config config, const std::vector<bool>& kept) const {
    while (const Constraint* broken = state_->first_broken(config)) {
        std::vector<std::size_t> suspects = broken->named();
        std::erase_if(suspects, [&](std::size_t i) { return kept[i] || config[i] == 0; });
        if (suspects.empty()) return std::nullopt;
        const auto is_enough = [&](std::size_t i) {
            Config other = config;
            other[i] = 0;
            std::uint64_t steps = 0;
            return broken->check(other, steps) != Verdict::broken;
        };
        if (const auto one = std::ranges::find_if(suspects, is_enough); one != suspects.end())
            config[*one] = 0;
        else
            for (const std::size_t i : suspects) config[i] = 0;
    }
    return contains(config) ? std::optional(std::move(config)) : std::nullopt;
}

std::string Space::describe(const Config& config) const {
    std::string text;
    for (std::size_t i = 0; i < config.size(); i++) {
        text +=
            fmt::format("{}{}={}", i > 0 ? ", " : "", knobs()[i].name, knobs()[i].values[config[i]].text());
    }
    return text;
}

Scope Space::values(const Config& config) const {
    Scope scope;
    for (std::size_t i = 0; i < config.size(); i++)
        scope.emplace(knobs().at(i).name, knobs()[i].values.at(config[i]));
    return scope;
}

std::optional<Config> Space::find(const Scope& values) const {
    Config config;
    for (const Knob& knob : knobs()) {
        const auto given = values.find(knob.name);
        if (given == values.end()) return std::nullopt;
        const auto found = std::ranges::find(knob.values, given->second);
        if (found == knob.values.end()) return std::nullopt;
        config.push_back(static_cast<std::uint16_t>(found - knob.values.begin()));
    }
    return config;
}

}  // namespace warptune
