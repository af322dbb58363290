#include "search/space/group.hpp"

#include <algorithm>
#include <numeric>

#include "core/random.hpp"

namespace warptune {
namespace {

// Effort is counted in steps of some tens of nanoseconds, never in time, so that a seed gives the same result
// anywhere.
constexpr std::uint64_t listing_steps = 40'000'000;
constexpr std::uint64_t estimating_steps = 2'000'000;
constexpr std::uint64_t descent_steps = 20'000;
constexpr std::uint64_t anchoring_steps = 50'000'000;

constexpr std::size_t census_limit = std::size_t{1} << 20;

}  // namespace

struct KnobGroup::Walk {
    Config& config;
    std::uint64_t max_steps;
    std::mt19937_64* random;                 // null: values are taken in order
    std::function<bool(bool faulty)> visit;  // false ends the walk
    std::uint64_t steps = 0;
};

std::vector<std::shared_ptr<const KnobGroup>> KnobGroup::partition(const std::vector<Knob>& knobs,
                                                                   const Constraints& constraints) {
    // The extra label is for constraints that name no knob.
    std::vector<std::size_t> labels(knobs.size() + 1);
    std::iota(labels.begin(), labels.end(), 0);
    const auto label_of = [&](const Constraint& constraint) {
        return labels[constraint.named().empty() ? knobs.size() : constraint.named()[0]];
    };
    for (const auto& constraint : constraints) {
        for (const std::size_t i : constraint->named()) {
            std::ranges::replace(labels, std::size_t{labels[i]}, label_of(*constraint));
        }
    }
    std::vector<std::shared_ptr<const KnobGroup>> groups;
    for (std::size_t label = 0; label < labels.size(); label++) {
        std::vector<std::size_t> indices;
        for (std::size_t i = 0; i < knobs.size(); i++) {
            if (labels[i] == label) indices.push_back(i);
        }
        Constraints own;
        std::ranges::copy_if(constraints, std::back_inserter(own),
                             [&](const auto& c) { return label_of(*c) == label; });
        if (indices.empty() && own.empty()) continue;
        groups.push_back(std::make_shared<const KnobGroup>(knobs, std::move(own), indices));
    }
    return groups;
}

KnobGroup::KnobGroup(const std::vector<Knob>& knobs, Constraints constraints,
                     const std::vector<std::size_t>& indices)
    : width_(knobs.size()), ready_(indices.size() + 1) {
    std::vector<bool> assigned(knobs.size());
    const auto open_combinations = [&](const auto& constraint) {
        double combinations = 1;
        for (const std::size_t i : constraint->named()) {
            if (!assigned[i]) combinations *= static_cast<double>(knobs[i].values.size());
        }
        return combinations;
    };
    const auto assign = [&](const std::vector<std::size_t>& wanted) {
        for (const std::size_t i : wanted) {
            if (assigned[i]) continue;
            assigned[i] = true;
            order_.push_back(i);
            counts_.push_back(knobs[i].values.size());
        }
    };
    // The constraint that is cheapest to reach comes next, so that dead ends show early.
    while (!constraints.empty()) {
        const auto next = std::ranges::min_element(constraints, {}, open_combinations);
        assign((*next)->named());
        ready_[order_.size()].push_back(*next);
        constraints.erase(next);
    }
    assign(indices);
}

Verdict KnobGroup::check_level(std::size_t level, const Config& config, std::uint64_t& steps) const {
    Verdict all = Verdict::met;
    steps++;
    for (const auto& constraint : ready_[level]) {
        const Verdict verdict = constraint->check(config, steps);
        if (verdict == Verdict::broken) return verdict;
        if (verdict == Verdict::faulty) all = verdict;
    }
    return all;
}

// Depth first, with `level` knobs assigned. False if the walk was cut short.
bool KnobGroup::walk_from(std::size_t level, bool faulty, Walk& walk) const {
    if (walk.steps > walk.max_steps) return false;
    const Verdict verdict = check_level(level, walk.config, walk.steps);
    if (verdict == Verdict::broken) return true;
    faulty = faulty || verdict == Verdict::faulty;
    if (level == order_.size()) return walk.visit(faulty);

    const std::size_t count = counts_[level];
    std::size_t value = 0;
    std::size_t stride = 1;
    if (walk.random) {
        value = random_below(*walk.random, count);
        do {
            stride = 1 + random_below(*walk.random, count);
        } while (std::gcd(stride, count) != 1);
    }
    for (std::size_t i = 0; i < count; i++, value = (value + stride) % count) {
        walk.config[order_[level]] = static_cast<std::uint16_t>(value);
        if (!walk_from(level + 1, faulty, walk)) return false;
    }
    return true;
}

std::optional<KnobGroup::Members> KnobGroup::list(std::size_t limit) const {
    if (order_.size() > 1 &&
        (estimated_count() > 2 * static_cast<double>(limit) + 1000 || estimated_steps_ > 2 * listing_steps)) {
        return std::nullopt;
    }
    Members members;
    Config config(width_);
    Walk walk{config, listing_steps, nullptr, [&](bool faulty) {
                  if (faulty && !members.faulty) members.faulty = members.count;
                  for (const std::size_t i : order_) members.values.push_back(config[i]);
                  return ++members.count <= limit;
              }};
    if (!walk_from(0, false, walk)) return std::nullopt;
    return members;
}

const std::optional<KnobGroup::Members>& KnobGroup::census() const {
    std::call_once(counted_, [this] { census_ = list(census_limit); });
    return census_;
}

// One random path from the root. The product of the choices that it had is an unbiased estimate of
// the number of members (Knuth, 1975), and likewise of the steps that listing them would take.
double KnobGroup::probe(std::mt19937_64& random, std::uint64_t& steps) const {
    Config config(width_);
    std::vector<std::uint16_t> allowed;
    double product = 1;
    for (std::size_t level = 0; level < order_.size(); level++) {
        allowed.clear();
        const std::uint64_t before = steps;
        for (std::size_t value = 0; value < counts_[level] && steps < listing_steps; value++) {
            config[order_[level]] = static_cast<std::uint16_t>(value);
            if (check_level(level + 1, config, steps) != Verdict::broken)
                allowed.push_back(config[order_[level]]);
        }
        estimated_steps_ += product * static_cast<double>(steps - before);
        if (allowed.empty()) return 0;
        config[order_[level]] = random_item(random, allowed);
        product *= static_cast<double>(allowed.size());
    }
    return product;
}

double KnobGroup::estimated_count() const {
    std::call_once(estimated_, [this] {
        std::uint64_t steps = 0;
        if (check_level(0, Config(width_), steps) == Verdict::broken) return;
        const double points = std::accumulate(counts_.begin(), counts_.end(), 1.0, std::multiplies<>());
        const double most_probes = std::min(points, 4000.0);
        std::mt19937_64 random(width_);
        double probes = 0;
        for (; probes < most_probes && steps < estimating_steps; probes++) {
            estimate_ += probe(random, steps);
        }
        estimate_ /= probes;
        estimated_steps_ /= probes;
    });
    return estimate_;
}

void KnobGroup::put(const Members& members, std::size_t member, Config& config) const {
    for (std::size_t i = 0; i < order_.size(); i++)
        config[order_[i]] = members.values[member * order_.size() + i];
}

void KnobGroup::draw_value(std::mt19937_64& random, std::size_t level, Config& config) const {
    config[order_[level]] = static_cast<std::uint16_t>(random_below(random, counts_[level]));
}

bool KnobGroup::draw_evenly(std::mt19937_64& random, Config& config) const {
    for (std::uint64_t steps = 0; steps < descent_steps / 4;) {
        std::size_t level = 0;
        while (check_level(level, config, steps) != Verdict::broken) {
            if (level == order_.size()) return true;
            draw_value(random, level++, config);
        }
    }
    return false;
}

// Backtracking in random order, started afresh now and then because an early choice can be hopeless.
bool KnobGroup::descend(std::mt19937_64& random, std::uint64_t steps, Config& config) const {
    bool found = false;
    for (std::uint64_t spent = 0, round = 1; !found && spent < steps; round++) {
        const std::uint64_t patience = descent_steps / 10 * (round & -round);
        Walk walk{config, patience, &random, [&found](bool) { return !(found = true); }};
        if (walk_from(0, false, walk)) return false;
        spent += walk.steps;
    }
    return found;
}

// From a random start, keeps each single change that brings the constraints no further from being met.
bool KnobGroup::climb(std::mt19937_64& random, std::uint64_t max_steps, Config& config) const {
    std::uint64_t steps = 0;
    const auto shortfall = [&] {
        double sum = 0;
        for (const Constraints& level : ready_) {
            for (const auto& constraint : level) sum += constraint->shortfall(config, steps);
        }
        return sum;
    };
    while (steps < max_steps) {
        for (std::size_t level = 0; level < order_.size(); level++) draw_value(random, level, config);
        double least = shortfall();
        for (std::size_t move = 0; least > 0 && move < 50 * order_.size() && steps < max_steps; move++) {
            Config before = config;
            draw_value(random, random_below(random, order_.size()), config);
            const double now = shortfall();
            if (now <= least)
                least = now;
            else
                config = std::move(before);
        }
        if (least == 0) return true;
    }
    return false;
}

const std::optional<Config>& KnobGroup::anchor() const {
    std::call_once(anchored_, [this] {
        std::mt19937_64 random(width_);
        Config config(width_);
        if (climb(random, anchoring_steps, config) || descend(random, anchoring_steps, config))
            anchor_ = config;
    });
    return anchor_;
}

// A random walk from member to member, by up to three changes at a time.
void KnobGroup::wander(std::mt19937_64& random, Config& config) const {
    Config next;
    for (std::uint64_t steps = 0; steps < 2 * descent_steps;) {
        next = config;
        for (std::size_t changes = 1 + random_below(random, 3); changes > 0; changes--) {
            draw_value(random, random_below(random, order_.size()), next);
        }
        std::size_t level = 0;
        while (level < ready_.size() && check_level(level, next, steps) != Verdict::broken) level++;
        if (level == ready_.size()) config.swap(next);
    }
}

// Even where the constraints are loose or the members few; otherwise any member is better than none.
bool KnobGroup::sample(std::mt19937_64& random, Config& config) const {
    if (draw_evenly(random, config)) return true;
    if (const auto& members = census()) {
        if (members->count > 0) put(*members, random_below(random, members->count), config);
        return members->count > 0;
    }
    if (climb(random, descent_steps, config) || descend(random, descent_steps, config)) return true;
    if (!anchor()) return false;
    for (const std::size_t i : order_) config[i] = (*anchor())[i];
    wander(random, config);
    return true;
}

}  // namespace warptune
