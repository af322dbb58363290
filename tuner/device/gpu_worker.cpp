#include "tuner/device/gpu_bench.hpp"
#include "tuner/device/messages.hpp"
#include "tuner/device/meter.hpp"
#include "tuner/device/reference.hpp"
#include "tuner/device/variant_runner.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune {
namespace {

class GpuServer {
public:
    std::string answer(const RequestReader& request) {
        return request.verb() == "probe" ? probed_bytes(runner_->probe(request.probe()))
                                         : json_answer(request).dump();
    }

    bool spoiled() const { return runner_ && runner_->spoiled(); }

private:
    nlohmann::json json_answer(const RequestReader& request) {
        const nlohmann::json& body = request.body;
        if (request.verb() == "list") return device_list();
        if (request.verb() == "find_meter") return describe_meter(body);
        if (request.verb() == "open") return gpu_.emplace(body.get<int>()).info().uuid;
        if (request.verb() == "prepare") return prepare(request);
        if (request.verb() == "fits") {
            if (!runner_) runner_.emplace(*gpu_, request.setup(body.at("setup")), Baseline{});
            return runner_->stays_inside(body.at("grid"));
        }
        if (request.verb() == "measure") return measure(request);
        if (request.verb() == "convert") return or_null(runner_->conversion_us(request.runnable(body)));

        std::vector<Runnable> variants;
        for (const nlohmann::json& variant : body.at("variants"))
            variants.push_back(request.runnable(variant));
        if (request.verb() == "meter") return meter(variants, body.at("plan"));
        if (body.contains("call"))
            return or_null(runner_->time_smaller(body.at("call"), variants, body.at("count")));
        return or_null(runner_->race(variants, body.at("count")));
    }

    nlohmann::json measure(const RequestReader& request) try {
        const nlohmann::json& body = request.body;
        return runner_->measure(request.runnable(body.at("variant")), body.at("best_us"),
                                body.at("known_time"));
    } catch (const CopyFailed&) {
        return nullptr;
    }

    nlohmann::json prepare(const RequestReader& request) try {
        runner_.emplace(*gpu_, request.setup(request.body.at("setup")),
                        unless_null<Baseline>(request.body.at("known")));
        runner_->prepare();
        return runner_->baseline();
    } catch (const Overrun& overrun) {
        return {{"overrun", overrun.what()}, {"faulted", overrun.faulted}};
    }

    nlohmann::json meter(const std::vector<Runnable>& variants, const MeterPlan& plan) try {
        return runner_->meter(variants, plan);
    } catch (const UnsteadyVariant& unsteady) {
        return {{"index", unsteady.index}, {"detail", unsteady.what()}};
    } catch (const std::runtime_error& error) {
        return error.what();
    }

    static MeterInfo describe_meter(const DeviceInfo& device) try {
        return {.name = open_meter(device)->name()};
    } catch (const std::runtime_error& error) {
        return {.why_none = error.what()};
    }

    static nlohmann::json device_list() {
        try {
            return describe_devices();
        } catch (const NoGpu& reason) {
            return reason.what();
        }
    }

    std::optional<Gpu> gpu_;
    std::optional<VariantRunner> runner_;
};

}  // namespace

void serve_gpu() {
    // One stream needs one queue, and each takes time to set up. The user's own choice stands.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
    // These are for debugging the user's program. Here a blocking launch would wait on the timer's gate, a
    // forced JIT would find no PTX in a cubin, and each variant that faults would hang or dump the GPU's
    // memory.
    for (const char* name : {"CUDA_LAUNCH_BLOCKING", "CUDA_FORCE_PTX_JIT", "CUDA_FORCE_JIT",
                             "CUDA_DEVICE_WAITS_ON_EXCEPTION", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION"})
        unsetenv(name);
    GpuServer server;
    serve([&](const Message& request) -> Message {
        const std::string result = server.answer(RequestReader(request));
        return {result, server.spoiled() ? "spoiled" : ""};
    });
}

}  // namespace warptune
