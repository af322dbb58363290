#include "tuner/cluster/ranks.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "tuner/device/messages.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tried, config, measurement)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Evaluation, tried, gpu, original_us)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LostGpu, gpu, cause)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Update, evaluations, lost_gpus, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Throughput, compilers, gpus, slow_headers, compile_s, measure_s,
                                   measuring_s)

namespace {

// The keys are words for a message.
nlohmann::json problem_identity(const Generator& generator, const SessionOptions& options) {
    // A configuration travels as indices into these lists.
    nlohmann::json knobs;
    for (const Knob& knob : generator.space().knobs()) knobs.push_back({knob.name, knob.values});
    return {{"sizes", generator.problem().sizes},
            {"source or compiler options", generator.source_hash()},
            {"arguments or input data", generator.call_hash()},
            {"params", hash_text(knobs.dump())},
            {"--cache", options.cache ? to_string(*options.cache) : "as the problem says"},
            {"--timeout", or_null(options.timeout_s)}};
}

nlohmann::json rank_identity(const std::deque<Generator>& problems, const DeviceInfo& info, int nvrtc,
                             const SessionOptions& options) {
    nlohmann::json identity{{"version", WARPTUNE_VERSION},
                            {"device", fmt::format("{} with {} multiprocessors", describe(info.device),
                                                   info.device.multiprocessors)},
                            {"driver", "for CUDA " + version_text(info.driver)},
                            {"NVRTC", version_text(nvrtc)},
                            {"power mode", info.power_mode.empty() ? "none" : info.power_mode}};
    for (const Generator& generator : problems)
        identity["problems"].push_back(problem_identity(generator, options));
    return identity;
}

// Empty if its times can stand beside rank 0's.
std::string why_left_out(const nlohmann::json& theirs, const nlohmann::json& ours) {
    for (const char* key : {"version", "device", "driver", "NVRTC", "power mode"})
        if (theirs.at(key) != ours.at(key))
            return fmt::format("its {} is {}, and rank 0's is {}", key, theirs.at(key).get<std::string>(),
                               ours.at(key).get<std::string>());
    return "";
}

void require_same_problems(const std::string& name, const nlohmann::json& theirs,
                           const nlohmann::json& ours) {
    const auto refuse = [&](const std::string& what) {
        throw InputError(
            fmt::format("{} differs from rank 0 in its {}; every rank needs the same command line and files",
                        name, what));
    };
    if (theirs.size() != ours.size()) refuse("sizes");
    for (std::size_t k = 0; k < ours.size(); k++)
        for (const auto& part : ours[k].items())
            if (theirs[k].at(part.key()) != part.value()) refuse(part.key());
}

class RemoteEvaluator final : public Evaluator {
public:
    RemoteEvaluator(Job& job, int rank) : job_(job), rank_(rank) { job.send(rank, {{"begin", true}}); }

    void submit(std::vector<Config> batch) override { job_.send(rank_, {{"batch", batch}}); }
    Throughput throughput() const override { return throughput_; }
    void stop() override { job_.send(rank_, {{"stop", true}}); }

    Update collect(std::chrono::milliseconds wait) override {
        Update all;
        for (nlohmann::json message; !(message = job_.receive(rank_, std::exchange(wait, {}))).is_null();) {
            Update update = message.at("update");
            std::ranges::move(update.evaluations, std::back_inserter(all.evaluations));
            std::ranges::move(update.lost_gpus, std::back_inserter(all.lost_gpus));
            all.last = update.last;
            throughput_ = message.at("throughput");
        }
        return all;
    }

private:
    Job& job_;
    int rank_;
    Throughput throughput_;
};

}  // namespace

Participants admit_ranks(Job& job, const std::deque<Generator>& problems, const DeviceInfo& info, int nvrtc,
                         const SessionOptions& options) {
    const nlohmann::json ours = rank_identity(problems, info, nvrtc, options);
    Participants participants;
    if (job.rank() != 0) {
        job.send(0, ours);
        if (job.receive(0).at("wanted").get<bool>()) participants.ranks.push_back(job.rank());
        return participants;
    }
    for (int rank = 1; rank < job.size(); rank++) {
        const nlohmann::json theirs = job.receive(rank);
        const std::string why = why_left_out(theirs, ours);
        if (why.empty()) {
            require_same_problems(job.name(rank), theirs.at("problems"), ours.at("problems"));
            participants.ranks.push_back(rank);
        } else {
            participants.left_out.push_back(fmt::format("{} is left out: {}", job.name(rank), why));
        }
        job.send(rank, {{"wanted", why.empty()}});
    }
    return participants;
}

std::unique_ptr<Evaluator> open_remote_evaluator(Job& job, int rank) {
    return std::make_unique<RemoteEvaluator>(job, rank);
}

void serve_search(Job& job, const Tools& tools, SessionGpu gpu, const SessionOptions& options) {
    // Not before rank 0 asks: it may still be timing the last problem's finals, on the same GPU.
    job.receive(0);
    const BenchSetup setup = describe_setup(tools, options);
    Pipeline pipeline(tools, 1);
    pipeline.start_measuring(gpu, setup);
    job.send(0, {{"update", Update{}}, {"throughput", pipeline.throughput()}});
    for (Update update; !update.last;) {
        for (nlohmann::json order; !(order = job.receive(0, {})).is_null();) {
            if (order.contains("batch")) {
                pipeline.submit(order.at("batch"));
            } else {
                pipeline.stop();
                break;
            }
        }
        update = pipeline.collect(poll_interval);
        if (update.last || !update.evaluations.empty() || !update.lost_gpus.empty())
            job.send(0, {{"update", update}, {"throughput", pipeline.throughput()}});
    }
}

}  // namespace warptune
