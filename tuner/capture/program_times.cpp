#include "tuner/capture/program_times.hpp"

namespace warptune::capture {

ProgramTimes time_program(const UsersProgram& program, const TimingOptions& options) {
    ProgramRun run = run_watched(program,
                                 {.purpose = options.by_hosts_clock ? Purpose::time_host : Purpose::time,
                                  .limit_s = options.limit_s.value_or(0),
                                  .most_launches = options.most_launches.value_or(0)},
                                 options.database);
    ProgramTimes times{.kernels = std::move(run.report.timed),
                       .pauses_ns = run.report.pauses_ns,
                       .host_ns = run.report.host_ns,
                       .elsewhere_ns = run.report.elsewhere_ns,
                       .clock = run.report.clock,
                       .ending = run.ending,
                       .was_interrupted = run.was_interrupted,
                       .wall_s = run.wall_s};
    std::ranges::stable_sort(times.kernels, std::greater(), &TimedKernel::total_ns);
    for (const TimedKernel& kernel : times.kernels) times.total_ns += kernel.total_ns;
    return times;
}

}  // namespace warptune::capture
