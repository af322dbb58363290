// How alike two configurations' times are expected to be.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "search/space.hpp"

namespace warptune {

// A configuration's coordinates. Along each, two points differ by their distance, up to 1.
using Point = std::vector<float>;

// The model works on this many points at once, in loops that the compiler vectorises. No sum runs across
// lanes, so the results do not depend on the width of the machine's vectors.
inline constexpr std::size_t lane_count = 32;
using Lanes = std::array<float, lane_count>;

class Covariance {
public:
    explicit Covariance(const std::vector<Knob>& knobs);

    Point point(const Config& config) const;
    // The score expected of a configuration before anything is measured.
    float prior_score(const Config& config) const;

    float between(const Point& a, const Point& b) const;
    Lanes between(const Point& a, std::span<const Lanes> coordinates) const;
    // The variance of a score's noise. That of the signal is 1.
    float noise() const { return weights_.back(); }

    // Moves the weights of the features, and the noise, towards what best explains these scores.
    void fit(const std::vector<Point>& points, const std::vector<double>& scores);

private:
    struct Feature {
        std::size_t knob;
        std::vector<float> coordinates;  // by value
    };

    void add_feature(std::size_t knob, std::vector<float> coordinates, float weight);
    void add_numeric_features(std::size_t knob, const std::vector<Value>& values);
    float distance(const Point& a, const Point& b) const;
    std::vector<double> likelihood_slopes(const std::vector<Point>& points,
                                          const std::vector<double>& scores) const;

    std::vector<Feature> features_;
    std::vector<Feature> round_;  // which values are powers of two
    std::vector<float> weights_;  // of each feature, then the noise
    std::vector<float> prior_weights_;
};

}  // namespace warptune
