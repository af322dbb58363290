// One condition on a few knobs, which remembers its verdicts.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/expression/operations.hpp"
#include "search/space.hpp"

namespace warptune {

enum class Verdict : std::uint8_t { unknown, met, broken, faulty };

class Constraint {
public:
    using Knobs = std::shared_ptr<const std::vector<Knob>>;

    // Cut into conditions on fewer knobs, which prune earlier and show what a repair must change.
    static std::vector<std::shared_ptr<const Constraint>> split(const Expression& expression,
                                                                const Knobs& knobs, const Scope& constants);
    // Every name is a knob's.
    Constraint(Expression expression, Knobs knobs);

    const Expression& expression() const { return expression_; }
    // The indices of the knobs that it names, rising. It reads no others.
    const std::vector<std::size_t>& named() const { return named_; }

    // Adds its cost to `steps`.
    Verdict check(const Config& config, std::uint64_t& steps) const;
    // 0 unless it is broken; then from 1 to 2, rising with the gap between the sides of a comparison.
    double shortfall(const Config& config, std::uint64_t& steps) const;
    // For a faulty verdict: throws its error, with the configuration.
    void explain(const Config& config, const std::string& description) const;

private:
    Value evaluate(const ExpressionNode& node, const Config& config, Work& work) const;
    Verdict judge(const Config& config, std::uint64_t& steps) const;

    Expression expression_;
    Knobs knobs_;
    std::vector<std::size_t> named_;
    mutable std::vector<std::atomic<Verdict>>
        verdicts_;  // by combination of values; empty if there are too many
};

using Constraints = std::vector<std::shared_ptr<const Constraint>>;

}  // namespace warptune
