#include "search/strategies/surrogate.hpp"

#include <cstring>

namespace warptune {
namespace {

// Most of the search's time goes here. Left to themselves, compilers vectorise across the terms.
Lanes weighted_sum(const float* weights, const Lanes* terms, std::size_t count) {
    using Four = float __attribute__((vector_size(4 * sizeof(float))));
    Four sums[lane_count / 4] = {};
    for (std::size_t i = 0; i < count; i++) {
        for (std::size_t part = 0; part < std::size(sums); part++) {
            Four term;
            std::memcpy(&term, terms[i].data() + 4 * part, sizeof term);
            sums[part] += weights[i] * term;
        }
    }
    Lanes sum;
    std::memcpy(sum.data(), sums, sizeof sum);
    return sum;
}

}  // namespace

void Surrogate::add_try(Point point) {
    std::vector<double> row;
    row.reserve(tries() + 1);
    for (const Point& other : points_) row.push_back(covariance_.between(point, other));
    all_.append(std::move(row), 1 + covariance_.noise());
    rows_.emplace_back(all_.row(tries()).begin(), all_.row(tries()).end());
    points_.push_back(std::move(point));
    for (Block& block : blocks_) extend(block);
}

void Surrogate::observe(std::size_t number) {
    std::vector<double> row;
    row.reserve(observed_.size() + 1);
    for (const std::size_t other : observed_)
        row.push_back(covariance_.between(points_[number], points_[other]));
    observed_factor_.append(std::move(row), 1 + covariance_.noise());
    observed_.push_back(number);
}

void Surrogate::set_scores(const std::vector<double>& scores) {
    const std::vector<double> pull = observed_factor_.solve(scores);
    std::vector<double> loadings(tries());
    for (std::size_t i = 0; i < observed_.size(); i++) {
        const std::vector<double>& row = all_.row(observed_[i]);
        for (std::size_t j = 0; j < row.size(); j++) loadings[j] += pull[i] * row[j];
    }
    loadings_.assign(loadings.begin(), loadings.end());
    for (Block& block : blocks_) predict(block);
}

std::size_t Surrogate::add_candidates(std::span<const Point> points) {
    const std::size_t first = blocks_.size() * lane_count;
    for (std::size_t start = 0; start < points.size(); start += lane_count) {
        Block& block = blocks_.emplace_back();
        block.coordinates.resize(points[start].size());
        for (std::size_t lane = 0; lane < lane_count && start + lane < points.size(); lane++) {
            const Point& point = points[start + lane];
            for (std::size_t feature = 0; feature < point.size(); feature++)
                block.coordinates[feature][lane] = point[feature];
        }
        block.variance.fill(1);
        extend(block);
        predict(block);
    }
    return first;
}

// Forward substitution, from the first try that the block has not seen.
void Surrogate::extend(Block& block) const {
    for (std::size_t i = block.whitened.size(); i < tries(); i++) {
        Lanes next = covariance_.between(points_[i], block.coordinates);
        const Lanes explained = weighted_sum(rows_[i].data(), block.whitened.data(), i);
        const float inverse = 1 / rows_[i][i];
        for (std::size_t lane = 0; lane < lane_count; lane++) {
            next[lane] = (next[lane] - explained[lane]) * inverse;
            block.variance[lane] -= next[lane] * next[lane];
        }
        block.whitened.push_back(next);
    }
}

void Surrogate::predict(Block& block) const {
    block.mean = weighted_sum(loadings_.data(), block.whitened.data(), loadings_.size());
}

}  // namespace warptune
