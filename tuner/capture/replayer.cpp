#include "tuner/capture/replayer.hpp"

#include <fmt/format.h>

#include "tuner/capture/recorded_data.hpp"
#include "tuner/capture/request.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/explain/row_lengths.hpp"

namespace warptune::capture {
namespace {

bool prepares_with_no_expectation(Bench& bench, BenchSetup setup) try {
    for (std::vector<Buffer>* part : {&setup.call.buffers, &setup.call.regions})
        for (Buffer& buffer : *part) buffer.expected_file.clear();
    bench.prepare(setup);
    return true;
} catch (const InputError&) {
    return false;
}

}  // namespace

Draft begin_draft(const ExaminedKernel& kernel, const TakenLaunch& taken, const CaptureFolder& folder) {
    if (!taken.refusal.empty())
        throw InputError(fmt::format("the launch of {} cannot be taken: {}{}", kernel.problem.tuned.kernel,
                                     taken.refusal, likely_cause(kernel.facts)));
    Draft draft{.source = kernel.source,
                .kernel = kernel.problem.tuned.kernel,
                .options = kernel.problem.options,
                .symbol = taken.symbol,
                .code = taken.code,
                .signature = kernel.facts.signature,
                .launch = taken.captured,
                .regions = join_allocations(taken.captured),
                .variables = variables_to_set(kernel.facts, kernel.wanted, taken.captured, folder.inbox())};
    for (const std::filesystem::path& included : kernel.problem.include_dirs)
        draft.include_dirs.push_back(folder.spelling_of(included));
    for (const auto& [name, value] : kernel.problem.defines)
        draft.options.push_back(fmt::format("-D{}={}", name, value));
    return draft;
}

Replayer::Replayer(CaptureFolder& folder, Compiler& compiler)
    : folder_(folder), compiler_(compiler), cache_(default_cache_folder(), default_cache_bytes) {}

Replayer::Gpu& Replayer::gpu_of(int ordinal) {
    const std::lock_guard lock(gpu_mutex_);
    if (const auto known = gpus_.find(ordinal); known != gpus_.end()) return known->second;
    Gpu gpu{open_gpu_bench(ordinal)};
    gpu.info = gpu.bench->info();
    require_compatible(compiler_.info(), gpu.info);
    return gpus_[ordinal] = std::move(gpu);
}

std::filesystem::path Replayer::write(const Draft& draft, const std::string& file) {
    const ProblemText problem = problem_text(draft, folder_.inbox());
    for (const DataFile& data : problem.data) folder_.take_data(data);
    return folder_.write_problem(file, problem.text);
}

Problem Replayer::write_and_load(const Draft& draft, const std::string& file) {
    Problem problem = load_problem(write(draft, file).string());
    problem.rewrite = false;
    return problem;
}

void Replayer::add_other_launch(const Draft& draft, const std::string& file, const std::string& other_file) {
    Draft both = draft;
    both.other_launches.push_back(other_file);
    try {
        const Generator bound(write_and_load(both, file), gpu_of(draft.launch.device).info.target, compiler_);
    } catch (...) {
        write(draft, file);
        throw;
    }
}

// Preparing a bench checks the original against `expect`. The shapes come from watching it run.
std::string Replayer::replay_pieces(Draft& draft, const std::string& file) {
    Gpu& gpu = gpu_of(draft.launch.device);
    draft.device = gpu.info.device.name;
    const Problem problem = write_and_load(draft, file);
    const Generator generator(problem, gpu.info.target, compiler_);
    Builder builder(compiler_, cache_, gpu.info.device.arch, problem.options);
    const BenchSetup setup = make_setup(generator, builder);

    const std::lock_guard lock(gpu_mutex_);
    try {
        gpu.bench->prepare(setup);
    } catch (const InputError& error) {
        if (prepares_with_no_expectation(*gpu.bench, setup)) throw OtherOutput(error.what());
        throw;
    }
    if (draft.row_lengths) return "";
    try {
        draft.row_lengths = row_lengths(generator, *gpu.bench);
    } catch (const std::exception& error) {
        draft.row_lengths.emplace();
        return fmt::format(
            "the buffers are left flat, since an instrumented copy of {} failed: {}. "
            "To have transposed layouts tried, give their shapes in the problem file",
            draft.kernel, error.what());
    }
    write(draft, file);
    return "";
}

std::string Replayer::replay(Draft& draft, const ExaminedKernel& kernel, const std::string& file) try {
    draft.pieces = cut_pieces(draft.launch, kernel.wanted, draft.signature,
                              first_reach(draft.launch, draft.joins_written));
    try {
        return replay_pieces(draft, file);
    } catch (const InputError&) {
        std::vector<Piece> whole =
            cut_pieces(draft.launch, kernel.wanted, draft.signature, Reach::whole_allocation);
        if (whole == draft.pieces) throw;
        draft.pieces = std::move(whole);
    }
    return replay_pieces(draft, file);
} catch (const InputError& error) {
    folder_.drop_problem(file);
    require_intact(draft.launch, folder_.inbox());
    const std::string why = fmt::format("the launch of {} does not replay: {}{}", draft.kernel, error.what(),
                                        likely_cause(kernel.facts));
    if (dynamic_cast<const OtherOutput*>(&error)) throw OtherOutput(why);
    throw InputError(why);
} catch (const std::runtime_error&) {
    require_intact(draft.launch, folder_.inbox());
    throw;
}

}  // namespace warptune::capture
