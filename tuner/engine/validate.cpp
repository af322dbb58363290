#include "tuner/engine/validate.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "search/strategy.hpp"
#include "tuner/cluster/launcher.hpp"
#include "tuner/program/sources.hpp"

namespace warptune {
namespace {

void validate_fields(const Request& request) {
    const auto require_positive = [](const auto& amount, std::string_view what) {
        if (amount && !(*amount > 0))
            throw InputError(fmt::format("{} must be above 0, not {}", what, *amount));
    };
    require_positive(request.budget.seconds, "the budget's time");
    require_positive(request.budget.count, "the budget's count");
    require_positive(request.timeout_s, "a launch's timeout");
    if (request.database.empty()) throw InputError("the database needs a file name");
    if (request.gpus.ordinal.value_or(0) < 0)
        throw InputError(
            fmt::format("GPUs are numbered from 0, and there is no GPU {}", *request.gpus.ordinal));
    if (request.gpus.all && request.gpus.ordinal)
        throw InputError("choose all GPUs or one of them, not both");
    if (request.objective == Objective::energy && !request.measure_energy.value_or(true))
        throw InputError("--objective energy does not go with --no-energy");
    if (request.strategy) make_strategy(*request.strategy, Space({}), {});  // refuses an unknown name
}

void validate_program(const Request& request, const ProgramRequest& wanted) {
    if (wanted.program.empty()) throw InputError("the request has no program to run");
    if (!(wanted.coverage > 0 && wanted.coverage <= 1))
        throw InputError(fmt::format("the coverage must be above 0 and at most 1, not {}", wanted.coverage));
    if (!(wanted.stop_after_s.value_or(1) > 0))
        throw InputError("the time after which the program is stopped must be above 0");
    if (request.gpus.all || request.gpus.ordinal)
        throw InputError(
            "--device does not go with a whole program, which is tuned on the GPU that it uses; set "
            "CUDA_VISIBLE_DEVICES");
    if (request.record) throw InputError("--record takes one kernel, and not a whole program");
    program::validate(wanted.sources);
}

}  // namespace

void validate(const Request& request, int ranks) {
    const auto* problems = std::get_if<std::vector<Problem>>(&request.subject);
    const bool in_job = ranks > 1;
    if (problems && problems->empty()) throw InputError("the request has no problem to tune");
    if (!problems && request.replay)
        throw InputError("a replay does not go with a program, which needs a GPU");
    if (!problems && in_job)
        throw InputError(
            "several ranks cannot each run the program; run `warptune capture` once, and tune its problem "
            "file");
    validate_fields(request);
    if (const auto* wanted = std::get_if<ProgramRequest>(&request.subject))
        validate_program(request, *wanted);
    if (request.record &&
        ((problems && problems->size() > 1) || request.replay || in_job || request.gpus.all))
        throw InputError("--record takes one size, on one real GPU");
    if (in_job && request.replay)
        throw InputError(
            fmt::format("a replay takes one process, and this is one of {} ranks; {}", ranks, no_mpi_advice));
    if (in_job && request.gpus.all)
        throw InputError("--device all: each rank takes one GPU, so leave it out and start a rank for each");
}

}  // namespace warptune
