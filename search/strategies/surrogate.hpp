// A Gaussian process that keeps its predictions for a pool of candidates up to date as tries are added.
#pragma once

#include <span>
#include <vector>

#include "search/strategies/cholesky.hpp"
#include "search/strategies/covariance.hpp"

namespace warptune {

// A try whose result is still out narrows the uncertainty around it and leaves the mean alone, which
// spreads out a batch of proposals. Adding a try, or setting the scores, costs tries x candidates.
class Surrogate {
public:
    explicit Surrogate(Covariance covariance) : covariance_(std::move(covariance)) {}

    const Covariance& covariance() const { return covariance_; }
    std::size_t tries() const { return points_.size(); }
    // Tries are numbered from 0.
    void add_try(Point point);
    // Its result has come.
    void observe(std::size_t number);
    // One for each observed try, in the order of observation.
    void set_scores(const std::vector<double>& scores);

    // Gives the number of the first; the others follow on. They are predicted from the last scores set.
    std::size_t add_candidates(std::span<const Point> points);

    float mean(std::size_t candidate) const {
        return blocks_[candidate / lane_count].mean[candidate % lane_count];
    }
    float variance(std::size_t candidate) const {
        return blocks_[candidate / lane_count].variance[candidate % lane_count];
    }

private:
    struct Block {
        std::vector<Lanes> coordinates;  // by feature
        std::vector<Lanes> whitened;     // by try: the covariances with the tries, times the inverse of L
        Lanes mean{};
        Lanes variance{};
    };

    void extend(Block& block) const;
    void predict(Block& block) const;

    Covariance covariance_;
    std::vector<Point> points_;
    Cholesky all_;
    std::vector<std::vector<float>> rows_;  // of all_, in single precision
    std::vector<std::size_t> observed_;
    Cholesky observed_factor_;
    std::vector<float> loadings_;  // of the whitened covariances in the mean
    std::vector<Block> blocks_;
};

}  // namespace warptune
