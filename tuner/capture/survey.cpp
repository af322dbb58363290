#include "tuner/capture/survey.hpp"

#include <set>

namespace warptune::capture {
namespace {

// Overloads are told apart by their parameters.
void give_names(std::vector<SurveyedKernel>& kernels) {
    std::map<std::string, std::set<std::string>> overloads;
    for (SurveyedKernel& kernel : kernels) {
        const std::string declaration = source_name(kernel.symbol);
        kernel.name = function_name(kernel.symbol);
        kernel.declaration = declaration.substr(declaration.find(kernel.name));
        overloads[kernel.name].insert(kernel.declaration);
    }
    for (SurveyedKernel& kernel : kernels)
        if (overloads[kernel.name].size() > 1) kernel.name = kernel.declaration;
}

void sort_groups(std::vector<LaunchGroup>& groups) {
    std::ranges::stable_sort(groups, std::greater(),
                             [](const LaunchGroup& one) { return one.time.total_ns; });
    for (LaunchGroup& group : groups)
        for (const LaunchGroup& another : groups)
            if (!group.other && &another != &group) group.other = another.typical;
}

}  // namespace

bool is_called(std::string_view name, std::string_view wanted) {
    name = name.substr(0, name.find_first_of("<("));
    return name == wanted ||
           (name.ends_with(wanted) && name.substr(0, name.size() - wanted.size()).ends_with("::"));
}

Survey survey_program(const UsersProgram& program, std::optional<double> limit_s) {
    // A kernel from CuPy's cache on disk would not pass through NVRTC, where its source is taken.
    UsersProgram compiling = program;
    compiling.variables["CUPY_CACHE_IN_MEMORY"] = "1";
    ProgramRun run = run_watched(compiling, {.limit_s = limit_s.value_or(0)});
    Survey survey{.kernels = std::move(run.report.kernels),
                  .clock = run.report.clock,
                  .device = run.report.device,
                  .wall_s = run.wall_s,
                  .was_stopped = run.report.was_stopped,
                  .ending = run.ending,
                  .was_interrupted = run.was_interrupted,
                  .untimed = run.report.untimed,
                  .compilations = std::move(run.compilations)};
    std::erase_if(survey.kernels, [](const SurveyedKernel& one) { return one.time.launches == 0; });
    give_names(survey.kernels);
    std::ranges::stable_sort(survey.kernels, std::greater(),
                             [](const SurveyedKernel& one) { return one.time.total_ns; });
    for (SurveyedKernel& kernel : survey.kernels) {
        std::erase_if(kernel.groups, [](const LaunchGroup& one) { return one.time.launches == 0; });
        sort_groups(kernel.groups);
        survey.total_ns += kernel.time.total_ns;
        survey.launches += kernel.time.launches;
    }
    return survey;
}

}  // namespace warptune::capture
