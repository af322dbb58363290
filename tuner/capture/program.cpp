#include "tuner/capture/program.hpp"

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <sstream>

#include "core/input_error.hpp"
#include "core/stopwatch.hpp"
#include "tuner/capture/spawn.hpp"

namespace warptune::capture {
namespace {

std::optional<std::filesystem::path> cupti_beside(const std::filesystem::path& nvrtc) {
    for (const char* place : {".", "../extras/CUPTI/lib64", "../../../extras/CUPTI/lib64"}) {
        std::error_code missing;
        for (const auto& entry : std::filesystem::directory_iterator(nvrtc.parent_path() / place, missing))
            if (entry.path().filename().string().starts_with("libcupti.so")) return entry.path();
    }
    return std::nullopt;
}

Variables recording_environment(const UsersProgram& program, const std::filesystem::path& folder,
                                const std::optional<std::filesystem::path>& database) {
    Variables values = variables_of_run(program, folder, database);
    if (const auto cupti = cupti_beside(program.nvrtc); cupti && !std::getenv(cupti_variable))
        values.try_emplace(cupti_variable, *cupti);
    values[folder_variable] = std::filesystem::absolute(folder);
    return values;
}

// Null if there is none.
template <class Kernel>
Kernel* same_kernel(std::vector<Kernel>& kernels, const Kernel& sought) {
    const auto found = std::ranges::find_if(
        kernels, [&](const Kernel& one) { return one.symbol == sought.symbol && one.code == sought.code; });
    return found == kernels.end() ? nullptr : &*found;
}

// Each process counts its own launches, so a group's chosen ones stay those of the first that had it.
void add_kernel(SurveyedKernel& all, const SurveyedKernel& one) {
    all.launches = std::max(all.launches, one.launches);
    all.time.add(one.time);
    add_changes(all.changed_bytes, one.changed_bytes);
    for (const LaunchGroup& group : one.groups) {
        const auto known = std::ranges::find(all.groups, group.shape, &LaunchGroup::shape);
        if (known == all.groups.end())
            all.groups.push_back(group);
        else
            known->time.add(group.time);
    }
}

void add_report(Report& all, const Report& one) {
    if (all.failure.empty()) all.failure = one.failure;
    if (all.untimed.empty()) all.untimed = one.untimed;
    if (all.kernels.empty() && all.timed.empty()) {
        all.clock = one.clock;
        all.device = one.device;
    }
    all.was_stopped = all.was_stopped || one.was_stopped;
    all.pauses_ns += one.pauses_ns;
    all.host_ns += one.host_ns;
    all.elsewhere_ns += one.elsewhere_ns;
    all.taken.insert(all.taken.end(), one.taken.begin(), one.taken.end());
    for (const SurveyedKernel& kernel : one.kernels)
        if (SurveyedKernel* known = same_kernel(all.kernels, kernel))
            add_kernel(*known, kernel);
        else
            all.kernels.push_back(kernel);
    for (const TimedKernel& kernel : one.timed)
        if (TimedKernel* known = same_kernel(all.timed, kernel)) {
            known->launches += kernel.launches;
            known->replaced_launches += kernel.replaced_launches;
            known->routed_launches += kernel.routed_launches;
            known->total_ns += kernel.total_ns;
        } else {
            all.timed.push_back(kernel);
        }
}

std::string with_ending(const ProgramRun& run) {
    return run.ending.empty() ? "" : " with " + run.ending;
}

template <class Reader>
auto read_recorders_file(const std::filesystem::path& path, Reader read) try {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return read(text.str());
} catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{} is damaged: {}; try again", path.string(), error.what()));
}

ProgramRun run_in(const std::filesystem::path& folder, const UsersProgram& program, const Request& request,
                  const std::optional<std::filesystem::path>& database) {
    if (!(std::ofstream(folder / request_file) << to_text(request) << std::flush))
        throw std::runtime_error(
            fmt::format("cannot write in {}: {}", folder.string(), std::strerror(errno)));
    GpuTurn turn(program, folder);
    const Stopwatch stopwatch;
    const Exit ended = run_to_its_end(program, recording_environment(program, folder, database), turn);
    ProgramRun run{.ending = ended.ending,
                   .was_interrupted = ended.was_interrupted,
                   .wall_s = stopwatch.elapsed_s() - turn.waited_s()};
    bool was_loaded = false;
    for (const auto& entry : std::filesystem::directory_iterator(folder)) {
        const std::filesystem::path suffix = entry.path().extension();
        if (suffix == unsaved_suffix)
            throw std::runtime_error(
                fmt::format("{} could not write its report in {}; check that the disk has room",
                            program.words.front(), folder.string()));
        if (suffix == compilation_suffix)
            run.compilations.push_back(read_recorders_file(entry.path(), read_compilation));
        if (suffix != report_suffix) continue;
        add_report(run.report, read_recorders_file(entry.path(), read_report));
        was_loaded = true;
    }
    if (!was_loaded)
        throw InputError(
            fmt::format("{} ended{} before it had started CUDA; see that it runs by itself, and that there "
                        "is a GPU. Give any input as `< FILE`, since only one run can read a pipe",
                        program.words.front(), with_ending(run)));
    if (!run.report.failure.empty())
        throw InputError(
            fmt::format("cannot capture from {}: {}", program.words.front(), run.report.failure));
    return run;
}

}  // namespace

void add_changes(ChangedBytes& changed, const ChangedBytes& more) {
    changed.resize(std::max(changed.size(), more.size()));
    for (std::size_t k = 0; k < more.size(); k++) {
        changed[k].resize(std::max(changed[k].size(), more[k].size()));
        for (std::size_t at = 0; at < more[k].size(); at++) changed[k][at] |= more[k][at];
    }
}

bool runs_warm(const SurveyedKernel& kernel, const Shape& shape) {
    const auto group = std::ranges::find(kernel.groups, shape, &LaunchGroup::shape);
    return group != kernel.groups.end() ? group->is_warm
                                        : std::ranges::all_of(kernel.groups, &LaunchGroup::is_warm);
}

ProgramRun run_recorded(const UsersProgram& program, const Request& request,
                        const std::filesystem::path& folder) {
    for (const auto& entry : std::filesystem::directory_iterator(folder))
        std::filesystem::remove_all(entry.path());
    ProgramRun run = run_in(folder, program, request, std::nullopt);
    for (std::size_t kernel = 0; kernel < request.kernels.size(); kernel++)
        for (std::size_t launch = 0; launch < request.kernels[kernel].launches.size(); launch++) {
            const bool has_come = std::ranges::any_of(run.report.taken, [&](const TakenLaunch& one) {
                return one.kernel == kernel && one.launch == launch;
            });
            if (has_come || !std::filesystem::exists(folder / claim_file(kernel, launch))) continue;
            run.report.taken.push_back(
                {.kernel = kernel,
                 .launch = launch,
                 .refusal = fmt::format("{} ended{} while its launch was being captured",
                                        program.words.front(), with_ending(run))});
        }
    return run;
}

ProgramRun run_watched(const UsersProgram& program, const Request& request,
                       const std::optional<std::filesystem::path>& database) {
    const RunFolder folder;
    return run_in(folder.path, program, request, database);
}

}  // namespace warptune::capture
