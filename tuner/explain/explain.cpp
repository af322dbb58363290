#include "tuner/explain/explain.hpp"

#include "tuner/explain/row_lengths.hpp"

namespace warptune {

Observation observe(const Generator&, Bench&) {
    return nullptr;
}

std::optional<Explanation> explain(const Observation&, const Generator&, const std::vector<Winner>&,
                                   std::vector<std::string>&) {
    return std::nullopt;
}

std::map<std::string, std::int64_t> row_lengths(const Generator&, Bench&) {
    return {};
}

}  // namespace warptune
