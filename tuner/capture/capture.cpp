#include "tuner/capture/capture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "tuner/capture/replayer.hpp"
#include "tuner/capture/survey.hpp"

namespace warptune::capture {
namespace {

class Capturer {
public:
    Capturer(const CaptureOptions& options, CompilePool& pool)
        : options_(options),
          pool_(pool),
          folder_(options.folder),
          place_{options.source, options.linked_sources, options.compiler_options} {}

    Capture run() {
        const ExaminedKernel kernel =
            examine_kernel(place_, choose_kernel(), folder_, "data/source.cu", pool_);
        for (const std::string& note : kernel.notes) options_.on_note(note);
        const Report report = take_launch(kernel);
        const TakenLaunch& taken = report.taken.front();
        Draft draft = begin_draft(kernel, taken, folder_);
        draft.tolerance = options_.tolerance;
        for (const SurveyedKernel& seen : report.kernels) {
            if (seen.symbol != taken.symbol || seen.code != taken.code) continue;
            draft.time = seen.time;
            draft.changed_bytes = seen.changed_bytes;
            draft.is_warm = runs_warm(seen, taken.captured.shape);
        }
        const std::string file = options_.name + ".toml";
        if (const std::string note = Replayer(folder_, pool_).replay(draft, kernel, file); !note.empty())
            options_.on_note(note);
        return {
            .problem_file = options_.folder / file, .kernel = draft.kernel, .data_bytes = folder_.finish()};
    }

private:
    const std::string& program_name() const { return options_.program.words.front(); }

    void note_ending(const std::string& ending) const {
        if (!ending.empty()) options_.on_note(fmt::format("{} ended with {}", program_name(), ending));
    }

    std::string choose_kernel() const {
        std::vector<std::string> candidates = kernels_in_source(bare_problem(place_), pool_);
        const std::string& wanted = options_.kernel;
        if (wanted.ends_with('>') || wanted.ends_with(')')) return wanted;
        if (wanted.empty()) return heaviest(candidates);
        if (std::ranges::none_of(candidates,
                                 [&](const std::string& name) { return is_called(name, wanted); }))
            throw InputError(fmt::format("--kernel: {} has no '{}' (it has: {}){}", options_.source.string(),
                                         wanted, fmt::join(candidates, ", "),
                                         did_you_mean(wanted, candidates)));
        return kind_of_kernel(place_, wanted, pool_) == KernelName::plain ? wanted : heaviest({wanted});
    }

    std::string heaviest(const std::vector<std::string>& candidates) const {
        options_.on_note(fmt::format("running {} to time its kernels", program_name()));
        const Survey survey = survey_program(options_.program);
        note_ending(survey.ending);
        const auto is_candidate = [&](const SurveyedKernel& kernel) {
            return std::ranges::any_of(candidates,
                                       [&](const std::string& name) { return is_called(kernel.name, name); });
        };
        std::vector<ListedKernel> listed;
        listed.reserve(survey.kernels.size());
        for (const SurveyedKernel& kernel : survey.kernels)
            listed.push_back({kernel.name, kernel.declaration, kernel.time, is_candidate(kernel)});
        if (!listed.empty()) options_.on_listing(listed);
        const auto chosen = std::ranges::find_if(survey.kernels, is_candidate);
        if (chosen == survey.kernels.end() && !survey.ending.empty())
            throw InputError(fmt::format(
                "{} ended before any kernel of {} had been timed; --kernel names one, and needs no times",
                program_name(), options_.source.string()));
        if (chosen == survey.kernels.end())
            throw InputError(fmt::format("{} launches no kernel called {}", program_name(),
                                         fmt::join(candidates, " or ")));
        return name_in_source(place_, *chosen, pool_);
    }

    Report take_launch(const ExaminedKernel& examined) const {
        const std::string& kernel = examined.problem.tuned.kernel;
        options_.on_note(
            fmt::format("running {} to capture launch {} of {}", program_name(), options_.launch, kernel));
        Request request{.kernels = {examined.wanted},
                        .most_bytes = std::max<std::uint64_t>(folder_.room_bytes(), 1)};
        request.kernels.front().launches = {{.number = options_.launch}};
        ProgramRun ran = run_recorded(options_.program, request, folder_.inbox());
        note_ending(ran.ending);
        if (!ran.report.taken.empty()) return std::move(ran.report);

        const std::string& declaration = examined.wanted.declaration;
        for (const SurveyedKernel& seen : ran.report.kernels)
            if (has_declaration(seen.symbol, declaration) && seen.launches > 0)
                throw InputError(fmt::format("--launch {}: {} launches {} only {} times", options_.launch,
                                             program_name(), kernel, seen.launches));
        for (const SurveyedKernel& seen : ran.report.kernels)
            if (function_name(seen.symbol) == function_name(declaration) && seen.launches > 0)
                throw InputError(fmt::format(
                    "{} launches {}, but {} has {}; build the program from this source, with the same -D",
                    program_name(), source_name(seen.symbol), options_.source.string(), declaration));
        throw InputError(fmt::format("{} never launches {}", program_name(), kernel));
    }

    const CaptureOptions& options_;
    CompilePool& pool_;
    CaptureFolder folder_;
    const KernelPlace place_;
};

}  // namespace

Capture capture_launch(const CaptureOptions& options, CompilePool& pool) {
    return Capturer(options, pool).run();
}

}  // namespace warptune::capture
