#include "tuner/engine/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/device/recording.hpp"

namespace warptune {
namespace {

std::vector<std::vector<int>> gpus_by_kind(const std::vector<DeviceInfo>& devices) {
    std::vector<std::vector<int>> kinds;
    for (int ordinal = 0; ordinal < std::ssize(devices); ordinal++) {
        const auto same = std::ranges::find_if(kinds, [&](const std::vector<int>& kind) {
            return device_distance(devices[kind.front()].device, devices[ordinal].device) == 0;
        });
        (same == kinds.end() ? kinds.emplace_back() : *same).push_back(ordinal);
    }
    return kinds;
}

std::filesystem::path shipped_recording(const Problem& problem) {
    std::filesystem::path shipped = problem.file.parent_path() / "recording.jsonl";
    if (!problem.file.string().starts_with(built_in_folder) || !text_file_exists(shipped))
        throw InputError(
            fmt::format("--replay: no recording of {} comes with warptune; make one with --record, and "
                        "replay it with --recording",
                        problem.name));
    return shipped;
}

}  // namespace

// With no device at all this gives the first, whose bench says what is wrong.
std::vector<std::vector<int>> choose_gpus(const Request& request, const Job* job) {
    if (request.replay) return {{0}};
    if (request.gpus.all) {
        const std::vector<DeviceInfo> devices = list_devices().devices;
        if (!devices.empty()) return gpus_by_kind(devices);
    } else if (request.gpus.ordinal) {
        return {{*request.gpus.ordinal}};
    } else if (job && job->location().index_on_host > 0) {
        const std::size_t count = std::max<std::size_t>(list_devices().devices.size(), 1);
        return {{static_cast<int>(job->location().index_on_host % count)}};
    }
    return {{0}};
}

std::string gpu_name(int ordinal, const Job* job) {
    return fmt::format("GPU {}{}", ordinal, job ? " of " + job->name(job->rank()) : "");
}

std::unique_ptr<Bench> open_bench(const Request& request, const Problem& problem, int ordinal,
                                  Observer& observer) {
    if (const auto& replay = request.replay)
        return open_recording(replay->file ? *replay->file : shipped_recording(problem));
    std::unique_ptr<Bench> bench = open_gpu_bench(ordinal, [&observer] { observer.on_gpu_busy(); });
    if (request.record) return record(std::move(bench));
    return bench;
}

}  // namespace warptune
