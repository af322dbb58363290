#include "tuner/device/gpu_bench.hpp"

#include <fmt/format.h>

#include <future>
#include <mutex>

#include "core/input_error.hpp"
#include "tuner/device/gpu_lock.hpp"
#include "tuner/device/largest_grid.hpp"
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
    GpuBench(int ordinal, std::function<void()> on_wait)
        : ordinal_(ordinal), on_wait_(std::move(on_wait)), worker_(std::make_unique<Worker>("gpu")) {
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
        if (!gpu_lock_) gpu_lock_.emplace(info().uuid, on_wait_);
        const std::lock_guard turn(*gpu_lock_);
        // A worker that served the last problem to its end serves this one, unless it has given up its stack.
        const bool keeps_worker = worker_ && baseline_ && !setup.has_recursion;
        setup_ = setup;
        baseline_.reset();
        second_call_.reset();
        times_.clear();
        Reply reply = opened_.valid()
                          ? opened_.get()
                          : Reply{.outcome = keeps_worker ? Reply::Outcome::answered : Reply::Outcome::died};
        if (reply.outcome == Reply::Outcome::answered) reply = send_setup();
        if (reply.outcome != Reply::Outcome::answered) reply = restart();
        const nlohmann::json answer = required_answer(reply);
        if (answer.contains("overrun")) refuse_overrun(answer);
        return baseline_.emplace(answer.get<Baseline>());
    }

    // The call is only a guess at a valid one, so the reason does not matter.
    bool use_second_call(const Call& call) override {
        return !use_call(call, setup_.fills, BenchSetup::Role::second_call);
    }

    std::optional<std::string> use_other_launch(const Call& call, const Helper& fills) override {
        return use_call(call, fills, BenchSetup::Role::other_launch);
    }

    void use_tuned_call() override {
        if (std::exchange(second_call_, std::nullopt)) worker_.reset();
    }

    Measurement measure(const Runnable& variant, double best_us) override {
        const auto same_code = times_.find(variant.code_hash);
        RequestWriter request("measure");
        const nlohmann::json body{{"variant", request.runnable(variant)},
                                  {"best_us", best_us},
                                  {"known_time", second_call_ || same_code != times_.end()}};
        const Reply reply = call(request.finish(body), variant.rounding == Rounding::same ? 2 : 12);
        if (reply.outcome != Reply::Outcome::answered)
            return {.status = reply.outcome == Reply::Outcome::late ? Status::timeout : Status::fault,
                    .detail = loss_text(reply),
                    .is_transient = true};

        const nlohmann::json answer = nlohmann::json::parse(reply.message.at(0));
        // The original's own error cannot be measured, so the next worker does not try.
        if (answer.is_null()) {
            (second_call_ ? *second_call_ : setup_).stochastic.reset();
            return measure(variant, best_us);
        }
        Measurement result = answer;
        if (result.status != Status::ok || second_call_) return result;
        const auto& [time_us, samples] =
            times_.try_emplace(variant.code_hash, result.time_us, result.samples).first->second;
        result.time_us = time_us;
        result.samples = samples;
        return result;
    }

    std::optional<Samples> race(const std::vector<Runnable>& variants, int count) override {
        return take_turns({{"count", count}}, variants, count);
    }

    std::optional<Samples> time_smaller(const Call& call, const std::vector<Runnable>& variants,
                                        int count) override {
        return take_turns({{"count", count}, {"call", call}}, variants, count + 1);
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

    const MeterInfo& meter_info() override { return meter_ ? *meter_ : meter_.emplace(find_meter(info())); }

    Samples meter(const std::vector<Runnable>& variants, const MeterPlan& plan) override {
        RequestWriter request("meter");
        nlohmann::json body{{"plan", plan}};
        for (const Runnable& variant : variants) body["variants"].push_back(request.runnable(variant));
        // As many launches' deadlines as cover a kernel's round, with its waits or its slow launches.
        const auto launches = static_cast<std::size_t>(10 + 15 / baseline_->timeout_s);
        const nlohmann::json answer =
            required_answer(call(request.finish(body), launches * plan.rounds * (variants.size() + 1)));
        if (answer.is_string()) throw std::runtime_error(answer.get<std::string>());
        if (answer.is_object())
            throw UnsteadyVariant(answer.at("index"), answer.at("detail").get<std::string>());
        return answer;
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
        const BenchSetup& setup = second_call_ ? *second_call_ : setup_;
        RequestWriter request("prepare");
        const nlohmann::json body{{"setup", request.setup(setup)}, {"known", or_null(baseline_)}};
        return worker_->call(request.finish(body), prepare_deadline_s);
    }

    std::optional<std::string> use_call(const Call& call, const Helper& fills, BenchSetup::Role role) {
        const std::lock_guard turn(*gpu_lock_);
        BenchSetup& setup = second_call_.emplace(setup_);
        setup.call = call;
        setup.fills = fills;
        setup.role = role;
        std::string why_not;
        try {
            const nlohmann::json answer = required_answer(worker_ ? send_setup() : restart());
            if (!answer.contains("overrun")) {
                second_timeout_s_ = answer.get<Baseline>().timeout_s;
                return std::nullopt;
            }
            why_not = "the original " + answer.at("overrun").get<std::string>();
        } catch (const std::runtime_error& error) {
            why_not = error.what();
        }
        second_call_.reset();
        worker_.reset();
        return why_not;
    }

    static bool is_prepared(const Reply& reply) {
        return reply.outcome == Reply::Outcome::answered && !required_answer(reply).contains("overrun");
    }

    Reply replace_worker() {
        // The old one must have let go of its memory first.
        worker_.reset();
        worker_ = std::make_unique<Worker>("gpu");
        Reply reply = open();
        // The numbers shift when a GPU drops off the bus.
        if (reply.outcome == Reply::Outcome::answered && required_answer(reply) != info().uuid)
            throw std::runtime_error(fmt::format("GPU {} is no longer the card that it was", ordinal_));
        return reply;
    }

    Reply restart() {
        const Reply reply = replace_worker();
        return reply.outcome == Reply::Outcome::answered ? send_setup() : reply;
    }

    [[noreturn]] void refuse_overrun(const nlohmann::json& overrun) {
        bool is_spoiled = overrun.at("faulted");
        const auto stays_inside = [&](const Grid& grid) {
            if (is_spoiled) required_answer(replace_worker());
            RequestWriter request("fits");
            const nlohmann::json body{{"setup", request.setup(setup_)}, {"grid", grid}};
            const Reply reply = worker_->call(request.finish(body), prepare_deadline_s);
            const bool fits = required_answer(reply);
            is_spoiled = !reply.message.at(1).empty();
            return fits;
        };
        throw InputError(
            fmt::format("the original {}; {}", overrun.at("overrun").get<std::string>(),
                        overrun_advice(evaluate(setup_.call.launch, setup_.call.sizes).grid, stays_inside)));
    }

    std::optional<Samples> take_turns(nlohmann::json body, const std::vector<Runnable>& variants, int turns) {
        RequestWriter request("race");
        for (const Runnable& variant : variants) body["variants"].push_back(request.runnable(variant));
        return optional_answer<Samples>(call(request.finish(body), turns * variants.size()));
    }

    Reply call_once(const Message& request, std::size_t launches) {
        const std::lock_guard turn(*gpu_lock_);
        if (!worker_ && !is_prepared(restart()))
            if (const nlohmann::json answer = required_answer(restart()); answer.contains("overrun"))
                throw InputError("the original now " + answer.at("overrun").get<std::string>());
        // A change of layout may read a data file again, at no better than a slow disk's rate.
        const double refill_s = static_cast<double>(baseline_->device_bytes) / 20e6;
        Reply reply =
            worker_->call(request, spare_deadline_s + refill_s +
                                       static_cast<double>(launches) *
                                           (second_call_ ? second_timeout_s_ : baseline_->timeout_s));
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
    std::function<void()> on_wait_;
    std::unique_ptr<Worker> worker_;
    std::shared_future<DeviceInfo> described_;
    std::future<Reply> opened_;
    std::optional<GpuLock> gpu_lock_;
    BenchSetup setup_;
    std::optional<Baseline> baseline_;
    std::optional<BenchSetup> second_call_;
    double second_timeout_s_ = 0;
    std::optional<MeterInfo> meter_;
    std::map<std::string, std::pair<Estimate, int>> times_;  // by code hash
};

}  // namespace

DeviceList list_devices() {
    Worker worker("gpu");
    return ask_for_devices(worker);
}

MeterInfo find_meter(const DeviceInfo& device) {
    Worker worker("gpu");
    const Reply reply = worker.call(RequestWriter("find_meter").finish(device), spare_deadline_s);
    if (reply.outcome != Reply::Outcome::answered) return {.why_none = loss_text(reply)};
    return required_answer(reply);
}

std::unique_ptr<Bench> open_gpu_bench(int ordinal, std::function<void()> on_wait) {
    return std::make_unique<GpuBench>(ordinal, std::move(on_wait));
}

}  // namespace warptune
