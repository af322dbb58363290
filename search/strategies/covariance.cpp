#include "search/strategies/covariance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "search/strategies/cholesky.hpp"

namespace warptune {
namespace {

// What a difference along each kind of feature adds to the distance, until results show otherwise.
constexpr float choice_weight = 0.2F;     // another name, or the other of two values
constexpr float identity_weight = 0.1F;   // another number, however close
constexpr float position_weight = 0.24F;  // from the least number to the greatest
constexpr float roundness_weight = 0.09F;
constexpr float most_total_weight = 3;  // with many knobs, each is likely to matter less
constexpr float prior_noise = 0.01F;

// Warps, cache lines and usual problem sizes are powers of two, so such values are more often good.
constexpr float roundness_bonus = 0.3F;

// (1 + d / 8) ^ -8 is close to exp(-d), is a valid covariance too, and needs no library call.
constexpr float decay_order = 8;

float decay(float distance) {
    float value = 1 / (1 + distance / decay_order);
    value *= value;
    value *= value;
    return value * value;
}

float gap(float a, float b) {
    const float apart = std::fabs(a - b);
    return apart < 1 ? apart : 1;
}

bool is_power_of_two(double number) {
    int exponent = 0;
    return std::frexp(number, &exponent) == 0.5;
}

}  // namespace

Covariance::Covariance(const std::vector<Knob>& knobs) {
    for (std::size_t knob = 0; knob < knobs.size(); knob++) {
        const std::vector<Value>& values = knobs[knob].values;
        if (values.size() < 2) continue;
        const bool numeric = values.size() > 2 && std::ranges::all_of(values, [](const Value& value) {
                                 return value.is_number() && std::fabs(value.as_float()) < 1e100;
                             });
        std::vector<float> identity(values.size());
        std::iota(identity.begin(), identity.end(), 0.0F);
        add_feature(knob, std::move(identity), numeric ? identity_weight : choice_weight);
        if (numeric) add_numeric_features(knob, values);
    }
    const float total = std::accumulate(weights_.begin(), weights_.end(), 0.0F);
    for (float& weight : weights_) weight *= std::min(1.0F, most_total_weight / total);
    weights_.push_back(prior_noise);
    prior_weights_ = weights_;
}

void Covariance::add_feature(std::size_t knob, std::vector<float> coordinates, float weight) {
    features_.push_back({knob, std::move(coordinates)});
    weights_.push_back(weight);
}

// Sizes and counts act by their ratios.
void Covariance::add_numeric_features(std::size_t knob, const std::vector<Value>& values) {
    const auto [least, most] = std::minmax_element(values.begin(), values.end(), less_than);
    const double shift = least->as_float() > 0 ? 0 : 1 - least->as_float();
    const auto height = [&](const Value& value) {
        return std::log2(std::max(value.as_float() + shift, 1e-100));
    };
    const double range = std::max(height(*most) - height(*least), 1e-9);
    std::vector<float> position, round;
    for (const Value& value : values) {
        position.push_back(static_cast<float>((height(value) - height(*least)) / range));
        round.push_back(value.as_float() == 0 || is_power_of_two(value.as_float()) ? 1 : 0);
    }
    add_feature(knob, std::move(position), position_weight);
    if (std::ranges::count(round, round[0]) == std::ssize(round)) return;
    round_.push_back({knob, round});
    add_feature(knob, std::move(round), roundness_weight);
}

Point Covariance::point(const Config& config) const {
    Point point;
    point.reserve(features_.size());
    for (const Feature& feature : features_) point.push_back(feature.coordinates[config[feature.knob]]);
    return point;
}

float Covariance::prior_score(const Config& config) const {
    float score = 0;
    for (const Feature& feature : round_)
        score += roundness_bonus * feature.coordinates[config[feature.knob]];
    return score;
}

float Covariance::distance(const Point& a, const Point& b) const {
    float sum = 0;
    for (std::size_t feature = 0; feature < a.size(); feature++)
        sum += weights_[feature] * gap(a[feature], b[feature]);
    return sum;
}

float Covariance::between(const Point& a, const Point& b) const {
    return decay(distance(a, b));
}

Lanes Covariance::between(const Point& a, std::span<const Lanes> coordinates) const {
    Lanes sums{};
    for (std::size_t feature = 0; feature < a.size(); feature++) {
        const float weight = weights_[feature];
        const float from = a[feature];
        const float* to = coordinates[feature].data();
        for (std::size_t lane = 0; lane < lane_count; lane++) sums[lane] += weight * gap(from, to[lane]);
    }
    for (float& sum : sums) sum = decay(sum);
    return sums;
}

// The derivatives of the log likelihood by each weight, with the signal's scale at its best.
std::vector<double> Covariance::likelihood_slopes(const std::vector<Point>& points,
                                                  const std::vector<double>& scores) const {
    const std::size_t count = points.size();
    std::vector<std::vector<float>> distances(count);
    Cholesky factor;
    for (std::size_t i = 0; i < count; i++) {
        std::vector<double> row(i);
        for (std::size_t j = 0; j < i; j++)
            row[j] = decay(distances[i].emplace_back(distance(points[i], points[j])));
        factor.append(std::move(row), 1 + noise());
    }
    const std::vector<double> pull = factor.solve(scores);
    const double variance =
        std::inner_product(pull.begin(), pull.end(), scores.begin(), 1e-9) / static_cast<double>(count);

    std::vector<double> slopes(weights_.size());
    for (std::size_t i = 0; i < count; i++) {
        std::vector<double> inverse(count);
        inverse[i] = 1;
        inverse = factor.solve(std::move(inverse));
        slopes.back() += (pull[i] * pull[i] / variance - inverse[i]) / 2;
        for (std::size_t j = 0; j < i; j++) {
            const float apart = distances[i][j];
            const double slope =
                (inverse[j] - pull[i] * pull[j] / variance) * decay(apart) / (1 + apart / decay_order);
            for (std::size_t feature = 0; feature < features_.size(); feature++)
                slopes[feature] += slope * gap(points[i][feature], points[j][feature]);
        }
    }
    return slopes;
}

// A few steps on the weights' logarithms, each of which has a normal prior. The next fit goes on from here.
void Covariance::fit(const std::vector<Point>& points, const std::vector<double>& scores) {
    for (const double stride : {0.5, 0.35, 0.25}) {
        const std::vector<double> slopes = likelihood_slopes(points, scores);
        for (std::size_t i = 0; i < weights_.size(); i++) {
            const double prior_variance = i == features_.size() ? 4 : 0.5;
            const double slope =
                slopes[i] * weights_[i] - std::log(weights_[i] / prior_weights_[i]) / prior_variance;
            weights_[i] *= static_cast<float>(std::exp(stride * slope / (1 + std::fabs(slope))));
        }
        weights_.back() = std::clamp(weights_.back(), 0.003F, 1.0F);
    }
}

}  // namespace warptune
