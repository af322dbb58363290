// Quick ways to make spaces.
#pragma once

#include "search/space.hpp"
#include "tests/core/support.hpp"

namespace warptune::testing {

inline Knob param(const std::string& name, const std::string& values) {
    return {name, Expression::parse(values).evaluate({}).as_list()};
}

// p0, p1, ..., each from 0 to 9.
inline std::vector<Knob> digits(int count) {
    std::vector<Knob> params;
    params.reserve(count);
    for (int i = 0; i < count; i++) params.push_back(param(fmt::format("p{}", i), "range(10)"));
    return params;
}

inline Space make_space(std::vector<Knob> params, const std::vector<std::string>& constraints = {}) {
    std::vector<Expression> parsed;
    parsed.reserve(constraints.size());
    for (const std::string& constraint : constraints)
        parsed.push_back(Expression::parse(constraint, "a.toml:3"));
    return Space(std::move(params), parsed, {{"arch", 90}});
}

// As in a template: each mode has knobs of its own, which the other modes pin.
inline Space modal_space() {
    return make_space({param("MODE", "['direct', 'staged']"), param("BLOCK", "[32, 64, 128, 256]"),
                       param("LOAD", "['plain', 'ldg', 'texture']"), param("ITEMS", "[1, 2, 4, 8]"),
                       param("TILE", "[0, 16, 32, 64]"), param("PAD", "[0, 1]")},
                      {"MODE == 'direct' or ITEMS == 1", "(TILE > 0) == (MODE == 'staged')",
                       "MODE == 'staged' or PAD == 0"});
}

}  // namespace warptune::testing
