// The part of VariantRunner that runs an instrumented original.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tuner/device/probe_log.hpp"
#include "tuner/device/variant_runner.hpp"

namespace warptune {
namespace {

// A module that is refused leaves the buffers as they were. The last two are PTX too new and JIT switched
// off, for which old headers have no names.
constexpr std::array<int, 6> load_errors{CUDA_ERROR_INVALID_IMAGE,
                                         CUDA_ERROR_NO_BINARY_FOR_GPU,
                                         CUDA_ERROR_INVALID_PTX,
                                         CUDA_ERROR_JIT_COMPILER_NOT_FOUND,
                                         222,
                                         223};

Residency residency_of(const Gpu& gpu, const BoundKernel& kernel) {
    const auto& [grid, block, dynamic_shared_bytes] = kernel.geometry;
    const auto threads = static_cast<int>(volume(block));
    constexpr int lanes = warp_lanes;
    Residency residency{
        .registers = kernel.registers,
        .local_bytes = kernel.local_bytes,
        .shared_bytes = kernel.static_shared_bytes + static_cast<int>(dynamic_shared_bytes),
        .blocks = static_cast<std::int64_t>(volume(grid)),
        .block_warps = (threads + lanes - 1) / lanes,
        .most_warps = gpu.attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR) / lanes,
        .clock_mhz = gpu.attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000.0};
    cuda().resident_blocks(&residency.resident_blocks, kernel.function, threads, dynamic_shared_bytes);
    return residency;
}

}  // namespace

Probed VariantRunner::run_probe(const Probe& request) {
    const Route& route = setup_.original.route;
    workspace_->use_layouts({});
    const auto original = load(*setup_.original.module);
    Probed result{.residency =
                      residency_of(gpu_, Launchable(gpu_, *original, route, *workspace_).first_kernel())};

    const LoadedModule module(request.image);
    Launchable kernel(gpu_, module, route, *workspace_);
    if (kernel.over_limit) return {.failure = *kernel.over_limit};
    for (const DeviceBuffer& buffer : workspace_->buffers()) {
        const auto symbol = route.symbols.find(buffer.spec.name);
        result.buffers[buffer.spec.name] = {
            symbol == route.symbols.end() ? buffer.memory.data() : module.variable(symbol->second.symbol),
            buffer.memory.size_bytes()};
    }
    const Timed launch = kernel.timed([this] { workspace_->reset(); });
    collect_log(
        harness_, module.variable(probe_plan_symbol), [&] { timer_.run_once(launch); }, result);

    // Its addresses are the original's only if it did the same work.
    verifier_->loosen({});
    Judgement verdict = verifier_->check_outputs();
    if (verdict.status == Status::ok) verdict = verifier_->check_inputs();
    if (verdict.status != Status::ok)
        throw std::runtime_error(fmt::format("its output is not the original's: {}", verdict.detail));
    return result;
}

Probed VariantRunner::probe(const Probe& request) {
    Probed result;
    const double timeout_s = std::exchange(timer_.timeout_s, probe_timeout_factor * timer_.timeout_s);
    try {
        result = run_probe(request);
    } catch (const CudaError& error) {
        spoiled_ = spoiled_ || std::ranges::count(load_errors, error.code) == 0;
        result.failure = error.what();
    } catch (const std::runtime_error& error) {
        spoiled_ = true;
        result.failure = error.what();
    }
    timer_.timeout_s = timeout_s;
    return result;
}

}  // namespace warptune
