#include "tests/templates/sample.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace warptune::testing {
namespace {

constexpr int pool_draws = 500;

// Two knobs and their values' indices. A single value is a pair with itself.
using Feature = std::array<std::size_t, 4>;

// A knob that chooses between pieces of the template's code. Loads and stores do not.
bool is_mode(const Knob& param) {
    if (param.name.starts_with("LOAD") || param.name == "STORE") return false;
    return param.values.front().is_string() || param.name == "VECTOR";
}

std::vector<Feature> features_of(const Space& space, const Config& config) {
    std::vector<Feature> features;
    for (std::size_t a = 0; a < config.size(); a++)
        for (std::size_t b = a; b < config.size(); b++)
            if (a == b || (is_mode(space.knobs()[a]) && is_mode(space.knobs()[b])))
                features.push_back({a, config[a], b, config[b]});
    return features;
}

// Even draws seldom meet a value that only a corner of the space allows, so ask for each value too.
std::vector<Config> draw_pool(const Space& space) {
    std::mt19937_64 random(1);
    std::vector<Config> pool;
    const auto draw = [&](const Space& from, int count) {
        for (int k = 0; k < count; k++)
            if (const auto config = from.sample(random)) pool.push_back(*config);
    };
    draw(space, pool_draws);
    for (const Knob& param : space.knobs())
        for (const Value& value : param.values)
            draw(space.where(Expression::parse(param.name + " == " + value.repr())), is_mode(param) ? 20 : 2);
    return pool;
}

}  // namespace

std::vector<Scope> covering_sample(const Space& space) {
    const std::vector<Config> pool = draw_pool(space);
    std::vector<std::vector<Feature>> uncovered;
    uncovered.reserve(pool.size());
    for (const Config& config : pool) uncovered.push_back(features_of(space, config));

    std::vector<Scope> sample;
    while (true) {
        const auto best = std::ranges::max_element(uncovered, {}, &std::vector<Feature>::size);
        if (best == uncovered.end() || best->empty()) return sample;
        sample.push_back(space.values(pool[best - uncovered.begin()]));
        const std::set<Feature> covered(best->begin(), best->end());
        for (std::vector<Feature>& features : uncovered)
            std::erase_if(features, [&](const Feature& feature) { return covered.contains(feature); });
    }
}

std::string scope_text(const Scope& scope) {
    std::string text;
    for (const auto& [name, value] : scope) text += (text.empty() ? "" : " ") + name + "=" + value.text();
    return text;
}

}  // namespace warptune::testing
