#include "search/strategies/model.hpp"

#include <algorithm>
#include <utility>

#include "core/random.hpp"

namespace warptune {
namespace {

constexpr std::size_t opening_results = 4;
constexpr std::size_t results_before_fitting = 16;
constexpr std::size_t results_before_polishing = 50;
constexpr std::size_t results_before_stalling = 100;  // since the last gain

// These bound the cost of a proposal.
constexpr std::size_t most_modelled_results = 192;
constexpr std::size_t most_modelled_pending = 128;
constexpr std::size_t tries_between_rebuilds = 96;
constexpr std::size_t most_listed_configs = 8192;
constexpr std::size_t most_drawn_candidates = 2048;
constexpr std::size_t most_tries_times_candidates = 600'000;

// Where many results all but tie with the best, a step up in rank is worth next to nothing. Asking for a
// large step sends tries to where the model knows least, and so off the plateau.
double plateau_margin(const ResultLog& results, const std::vector<std::size_t>& modelled) {
    constexpr double tie_ratio = 1.03;
    constexpr std::size_t fewest_ties = 24;
    return results.count_within(modelled, tie_ratio * results.time(results.best())) > fewest_ties ? 3 : 0;
}

}  // namespace

ModelSearch::ModelSearch(const Space& space, const StrategyOptions& options)
    : StepwiseStrategy(space, options), covariance_(space.knobs()), listed_(space.list(most_listed_configs)) {
    std::size_t single_changes = 0;
    for (const Knob& knob : space.knobs())
        single_changes += std::min<std::size_t>(knob.values.size() - 1, 32);
    patience_ = std::clamp<std::size_t>(8 * single_changes, 300, 1500);
}

bool ModelSearch::converged() const {
    if (used_up_) return pending_.empty();
    const std::size_t last_gain = results_.last_gain();
    return results_.size() > last_gain + std::max(patience_, last_gain / 2) && centre_ == results_.best() &&
           std::ranges::all_of(near_best_, [this](const Config& config) { return results_.has(config); });
}

void ModelSearch::asked(const Config& config) {
    turns_++;
    if (pending_.size() == most_modelled_pending) pending_.erase(pending_.begin());
    pending_.push_back(config);
    if (forecast_) forecast_->add_try(config);
}

void ModelSearch::learn(const Config& config, double time) {
    scores_stale_ = true;
    if (!results_.record(config, time)) return;
    std::erase(pending_, config);
    if (forecast_ && (results_.size() >= rebuild_at_results_ || forecast_->tries() >= rebuild_at_tries_)) {
        forecast_.reset();
    }
    if (!forecast_) return;
    forecast_->observe(config);
    modelled_.push_back(results_.size() - 1);
}

std::optional<Config> ModelSearch::propose() {
    std::optional<Config> choice = climb_ ? climb_->next() : std::nullopt;
    if (choice) return choice;
    if (results_.size() >= opening_results && results_.any_succeeded())
        choice = modelled_move();
    else if (climb_)
        choice = climb_->near_a_seed();
    if (!choice) choice = opening_move();
    used_up_ = !choice;
    return choice && climb_ ? climb_->tempered(*choice) : choice;
}

// The best of a few draws, by prior score. Each has a knob set at random, so that a mode with few
// knobs of its own, and therefore a small share of the space, is seen too.
std::optional<Config> ModelSearch::opening_move() {
    constexpr int draws = 8;
    std::optional<Config> choice;
    for (int i = 0; i < draws; i++) {
        std::optional<Config> drawn = untried_.space().sample(untried_.random());
        if (!drawn) return std::nullopt;
        const Config config = mutant(*std::move(drawn), 1);
        if (untried_.tried(config)) continue;
        if (!choice || covariance_.prior_score(config) > covariance_.prior_score(*choice)) choice = config;
    }
    return choice ? choice : untried_.next_random();
}

std::optional<Config> ModelSearch::modelled_move() {
    if (!forecast_ || forecast_->tries() >= rebuild_at_tries_) rebuild();
    if (std::exchange(scores_stale_, false))
        forecast_->set_scores(results_.scores(modelled_), plateau_margin(results_, modelled_));
    widen_pool();
    if (results_.size() > results_.last_gain() + results_before_stalling && turns_ % 3 == 1) {
        if (std::optional<Config> choice = rival_move()) return choice;
    }
    // The model cannot see the last percent, so every third try goes to a neighbour of the best.
    std::optional<Config> choice;
    if (results_.size() >= results_before_polishing && turns_ % 3 == 0) {
        choice = forecast_->most_promising_of(near_best_);
    }
    if (!choice) choice = forecast_->most_promising();
    if (choice) last_choice_ = *choice;
    return choice;
}

// A knob whose rival is not hopeless. The more results are ahead of that rival, the more the search has
// neglected it, and the better its chance.
std::optional<std::size_t> ModelSearch::draw_rivalry() {
    constexpr double slowest_rival = 1.5;
    std::optional<std::size_t> drawn;
    std::size_t chances = 0;
    for (std::size_t knob = 0; knob < results_.rivals().size(); knob++) {
        const std::optional<std::size_t> rival = results_.rivals()[knob];
        if (!rival || results_.time(*rival) > slowest_rival * results_.time(results_.best())) continue;
        const std::size_t place = 1 + results_.count_within(modelled_, results_.time(*rival));
        chances += place;
        if (random_below(untried_.random(), chances) < place) drawn = knob;
    }
    return drawn;
}

// Another layout or algorithm may need other settings of the rest, and looks poor until it has them.
std::optional<Config> ModelSearch::rival_move() {
    const std::optional<std::size_t> knob = draw_rivalry();
    if (!knob) return std::nullopt;
    const Config& rival = results_.config(results_.rivals()[*knob].value());
    const std::size_t avoided = results_.config(results_.best())[*knob];
    std::vector<Config> configs;
    for (std::size_t i = 0; i < 2 * lane_count && configs.size() < lane_count; i++) {
        Config config = mutant(rival, 1 + random_below(untried_.random(), 3));
        if (config[*knob] != avoided && is_worth_drawing(config)) configs.push_back(std::move(config));
    }
    offer(configs);
    return forecast_->most_promising_of(configs);
}

void ModelSearch::rebuild() {
    modelled_ = results_.digest(most_modelled_results, untried_.random());
    if (results_.size() >= results_before_fitting) fit_covariance();
    forecast_.emplace(covariance_);
    for (const std::size_t number : modelled_) forecast_->observe(results_.config(number));
    for (const Config& config : pending_) forecast_->add_try(config);
    scores_stale_ = true;
    rebuild_at_tries_ = forecast_->tries() + tries_between_rebuilds;
    rebuild_at_results_ = results_.size() + std::max<std::size_t>(results_.size() * 2 / 5, 8);
    fill_pool();
}

void ModelSearch::fit_covariance() {
    std::vector<Point> points;
    std::vector<float> priors;
    for (const std::size_t number : modelled_) {
        points.push_back(covariance_.point(results_.config(number)));
        priors.push_back(covariance_.prior_score(results_.config(number)));
    }
    std::vector<double> scores = results_.scores(modelled_);
    remove_priors(scores, priors);
    covariance_.fit(points, scores);
}

// All that is left of a small space. Of a large one, half random draws and half relatives of the fastest;
// with seeds, mostly relatives.
void ModelSearch::fill_pool() {
    const std::size_t room = most_tries_times_candidates / forecast_->tries();
    if (listed_) std::erase_if(*listed_, [this](const Config& config) { return untried_.tried(config); });
    pool_complete_ = listed_ && listed_->size() <= room;
    if (pool_complete_) {
        shuffle_items(untried_.random(), *listed_);  // or ties would go to the first values
        offer(*listed_);
        return;
    }
    std::vector<Config> configs = near_best_;
    const std::size_t random_one_in = climb_ ? 8 : 2;
    for (std::size_t i = 0; i < std::min(room / 2, most_drawn_candidates); i++) {
        std::optional<Config> config =
            i % random_one_in != 1 ? offspring() : untried_.space().sample(untried_.random());
        if (config && is_worth_drawing(*config)) configs.push_back(*std::move(config));
    }
    offer(std::move(configs));
}

// Mutants of the last choice let the pool climb the expected improvement, a step with each proposal.
void ModelSearch::widen_pool() {
    const Config& best = results_.config(results_.best());
    if (std::exchange(centre_, results_.best()) != results_.best()) {
        near_best_ = untried_.around(best);
        offer(near_best_);
    }
    if (pool_complete_) return;
    std::vector<Config> configs;
    for (std::size_t i = 0; i < 2 * lane_count && configs.size() < lane_count; i++) {
        const Config& parent = i % 2 == 0 && !last_choice_.empty() ? last_choice_ : best;
        Config config = mutant(parent, 1 + random_below(untried_.random(), 3));
        if (is_worth_drawing(config) && !forecast_->knows(config)) configs.push_back(std::move(config));
    }
    offer(std::move(configs));
}

// What looks wasteful is still tried as a neighbour of the best, or a cross of it.
bool ModelSearch::is_worth_drawing(const Config& config) const {
    return !untried_.tried(config) && !(climb_ && climb_->looks_wasteful(config));
}

void ModelSearch::offer(std::vector<Config> configs) {
    std::erase_if(configs, [this](const Config& config) { return untried_.tried(config); });
    forecast_->add_candidates(std::move(configs));
}

// Half of the changes are steps to the next value in the list.
Config ModelSearch::mutant(Config config, std::size_t changes) {
    std::mt19937_64& random = untried_.random();
    for (; changes > 0 && !config.empty(); changes--) {
        const std::size_t knob = random_below(random, config.size());
        const std::size_t count = untried_.space().knobs()[knob].values.size();
        const std::size_t next = config[knob] + (random() % 2 == 0 ? 1 : count - 1);
        const std::size_t value = random() % 2 == 0 ? next % count : random_below(random, count);
        if (auto other = untried_.changed(config, knob, value)) config = *std::move(other);
    }
    return config;
}

// A mutant of one fast result or a cross of two. modelled_ starts with the fastest.
std::optional<Config> ModelSearch::offspring() {
    std::mt19937_64& random = untried_.random();
    const auto parent = [&]() -> const Config& {
        const std::size_t leaders = 1 + random_below(random, std::min<std::size_t>(modelled_.size(), 32));
        return results_.config(modelled_[random_below(random, leaders)]);
    };
    Config child = parent();
    if (random() % 2 == 0) return mutant(std::move(child), 1 + random_below(random, 3));
    const Config& other = parent();
    for (std::size_t i = 0; i < child.size(); i++) {
        if (random() % 2 == 0) child[i] = other[i];
    }
    return untried_.space().repair(std::move(child), random_below(random, other.size()), random);
}

}  // namespace warptune
