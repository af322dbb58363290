#include "tuner/device/gpu_bench.hpp"

#include <fmt/format.h>

#include <future>
#include <mutex>

#include "search/input_error.hpp"
#include "tuner/device/gpu_lock.hpp"
#include "tuner/device/messages.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune {
namespace {

// The worker holds each launch to its own deadline. These are for a worker that is itself stuck.
constexpr double start_deadline_s = 120;
constexpr double prepare_deadline_s = 1800;
constexpr double spare_deadline_s = 20;

std::string loss_text(const Reply& reply) {
    return reply.outcome == Reply::Outcome::late ? "the GPU worker stopped answering"
                                                 : fmt::format("the GPU worker ended with {}", reply.cause);
}

nlohmann::json required_answer(const Reply& reply) {
    if (reply.outcome != Reply::Outcome::answered) throw std::runtime_error(loss_text(reply));
    return nlohmann::json::parse(reply.message.at(0));
}

DeviceList ask_for_devices(Worker& worker) {
    const nlohmann::json answer =
        required_answer(worker.call(RequestWriter("list").finish(nullptr), start_deadline_s));
    if (answer.is_string()) return {.why_none = answer};
    return {.devices = answer};
}

class GpuBench final : public Bench {
public:
    // The context takes longer than the description, and compiling needs only the description.
    explicit GpuBench(int ordinal) : ordinal_(ordinal), worker_(std::make_unique<Worker>("gpu")) {
        described_ = std::async(std::launch::async, [this] { return describe(); }).share();
        opened_ = std::async(std::launch::async, [this, described = described_] {
            described.get();
            return open();
        });
    }

    ~GpuBench() override {
        if (opened_.valid()) opened_.wait();
    }

    const DeviceInfo& info() override { return described_.get(); }

    Baseline prepare(const BenchSetup& setup) override {
        if (!gpu_lock_) gpu_lock_.emplace(info().uuid);
        const std::lock_guard turn(*gpu_lock_);
        setup_ = setup;
        baseline_.reset();
        times_.clear();
        Reply reply = opened_.valid() ? opened_.get() : Reply{.outcome = Reply::Outcome::died};
        if (reply.outcome == Reply::Outcome::answered) reply = send_setup();
        if (reply.outcome != Reply::Outcome::answered) reply = restart();
        return baseline_.emplace(required_answer(reply).get<Baseline>());
    }

    Measurement measure(const Runnable& variant, double best_us) override {
        const auto same_code = times_.find(variant.code_hash);
        RequestWriter request("measure");
        const nlohmann::json body{{"variant", request.runnable(variant)},
                                  {"best_us", best_us},
                                  {"known_time", same_code != times_.end()}};
        const Reply reply = call(request.finish(body), 2);
        if (reply.outcome != Reply::Outcome::answered)
            return {.status = reply.outcome == Reply::Outcome::late ? Status::timeout : Status::fault,
                    .detail = passing(loss_text(reply))};

        Measurement result = nlohmann::json::parse(reply.message.at(0));
        if (result.status != Status::ok) return result;
        const auto& [time_us, samples] =
            times_.try_emplace(variant.code_hash, result.time_us, result.samples).first->second;
        result.time_us = time_us;
        result.samples = samples;
        return result;
    }

    std::optional<Samples> race(const std::vector<Runnable>& variants, int count) override {
        RequestWriter request("race");
        nlohmann::json body{{"count", count}};
        for (const Runnable& variant : variants) body["variants"].push_back(request.runnable(variant));
        return optional_answer<Samples>(call(request.finish(body), count * variants.size()));
    }

    std::optional<double> conversion_us(const Runnable& variant) override {
        RequestWriter request("convert");
        const nlohmann::json body = request.runnable(variant);
        try {
            return optional_answer<double>(call(request.finish(body), 6));
        } catch (const std::runtime_error&) {
            // Memory that seemed free was not. The winner stands without this figure.
            worker_.reset();
            return std::nullopt;
        }
    }

    std::optional<Probed> probe(const Probe& request) override {
        RequestWriter writer("probe");
        const Reply reply =
            call(writer.finish(writer.probe(request)), most_probe_launches * probe_timeout_factor);
        return reply.outcome == Reply::Outcome::answered ? parse_probed(reply.message.at(0))
                                                         : Probed{.failure = loss_text(reply)};
    }

private:
    DeviceInfo describe() {
        const DeviceList list = ask_for_devices(*worker_);
        if (list.devices.empty())
            throw std::runtime_error(
                fmt::format("no GPU: {}. Without one, `warptune check` compiles a problem's variants, "
                            "and `warptune tune gather --replay` goes through a recorded run",
                            list.why_none));
        if (ordinal_ >= static_cast<int>(list.devices.size()))
            throw InputError(fmt::format("--device {}: the devices here are numbered 0 to {}", ordinal_,
                                         list.devices.size() - 1));
        return list.devices[ordinal_];
    }

    Reply open() { return worker_->call(RequestWriter("open").finish(ordinal_), start_deadline_s); }

    Reply send_setup() {
        RequestWriter request("prepare");
        const nlohmann::json body{{"setup", request.setup(setup_)}, {"known", or_null(baseline_)}};
        return worker_->call(request.finish(body), prepare_deadline_s);
    }

    Reply restart() {
        // The old one must have let go of its memory first.
        worker_.reset();
        worker_ = std::make_unique<Worker>("gpu");
        const Reply reply = open();
        // The numbers shift when a GPU drops off the bus.
        if (reply.outcome == Reply::Outcome::answered && required_answer(reply) != info().uuid)
            throw std::runtime_error(fmt::format("GPU {} is no longer the card that it was", ordinal_));
        return reply.outcome == Reply::Outcome::answered ? send_setup() : reply;
    }

    Reply call_once(const Message& request, std::size_t launches) {
        const std::lock_guard turn(*gpu_lock_);
        if (!worker_ && restart().outcome != Reply::Outcome::answered) required_answer(restart());
        // A change of layout may read a data file again, at no better than a slow disk's rate.
        const double refill_s = static_cast<double>(baseline_->device_bytes) / 20e6;
        Reply reply = worker_->call(
            request, spare_deadline_s + refill_s + static_cast<double>(launches) * baseline_->timeout_s);
        if (reply.outcome != Reply::Outcome::answered || !reply.message.at(1).empty()) worker_.reset();
        return reply;
    }

    // A worker that dies may have been killed from outside, through no fault of the variant.
    Reply call(const Message& request, std::size_t launches) {
        const Reply reply = call_once(request, launches);
        return reply.outcome == Reply::Outcome::died ? call_once(request, launches) : reply;
    }

    template <class T>
    static std::optional<T> optional_answer(const Reply& reply) {
        return reply.outcome == Reply::Outcome::answered ? unless_null<T>(required_answer(reply))
                                                         : std::nullopt;
    }

    int ordinal_;
    std::unique_ptr<Worker> worker_;
    std::shared_future<DeviceInfo> described_;
    std::future<Reply> opened_;
    std::optional<GpuLock> gpu_lock_;
    BenchSetup setup_;
    std::optional<Baseline> baseline_;
    std::map<std::string, std::pair<Estimate, int>> times_;  // by code hash
};

}  // namespace

DeviceList list_devices() {
    Worker worker("gpu");
    return ask_for_devices(worker);
}

std::unique_ptr<Bench> open_gpu_bench(int ordinal) {
    return std::make_unique<GpuBench>(ordinal);
}

}  // namespace warptune
