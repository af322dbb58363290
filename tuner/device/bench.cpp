// What a bench with no GPU behind it does.
#include "tuner/device/bench.hpp"

#include <stdexcept>

#include "tuner/device/probe.hpp"

namespace warptune {

const MeterInfo& Bench::meter_info() {
    static const MeterInfo none{.why_none = "a replay has no GPU"};
    return none;
}

Samples Bench::meter(const std::vector<Runnable>& /*variants*/, const MeterPlan& /*plan*/) {
    throw std::runtime_error(meter_info().why_none);
}

std::optional<Probed> Bench::probe(const Probe& /*request*/) {
    return std::nullopt;
}

std::optional<Samples> Bench::time_smaller(const Call& /*call*/, const std::vector<Runnable>& /*variants*/,
                                           int /*count*/) {
    return std::nullopt;
}

bool Bench::use_second_call(const Call& /*call*/) {
    return false;
}

std::optional<std::string> Bench::use_other_launch(const Call& /*call*/, const Helper& /*fills*/) {
    return "this device runs no kernels";
}

}  // namespace warptune
