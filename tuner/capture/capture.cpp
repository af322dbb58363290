#include "tuner/capture/capture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "tuner/capture/folder.hpp"
#include "tuner/capture/host_code.hpp"
#include "tuner/capture/joined_source.hpp"
#include "tuner/capture/lambda_types.hpp"
#include "tuner/capture/problem_text.hpp"
#include "tuner/capture/request.hpp"
#include "tuner/device/compatibility.hpp"
#include "tuner/device/gpu_bench.hpp"
#include "tuner/explain/row_lengths.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/variant/symbol_names.hpp"
#include "tuner/variant/undefined_functions.hpp"

namespace warptune::capture {
namespace {

constexpr const char* joined_file = "data/source.cu";

// "dsp::energy<float>(float*)" is "dsp::energy", and is "energy" too.
bool is_called(std::string_view name, std::string_view wanted) {
    name = name.substr(0, name.find_first_of("<("));
    return name == wanted ||
           (name.ends_with(wanted) && name.substr(0, name.size() - wanted.size()).ends_with("::"));
}

// "dsp::energy<float>(float*)"
std::string name_with_parameters(const std::string& symbol) {
    const std::string declaration = source_name(symbol);
    return declaration.substr(declaration.find(function_name(symbol)));
}

// Overloads are told apart by their parameters.
std::vector<ListedKernel> list_kernels(const std::map<std::string, KernelTime>& by_symbol) {
    std::map<std::string, KernelTime> times;
    for (const auto& [symbol, time] : by_symbol) times[name_with_parameters(symbol)].add(time);
    std::map<std::string, int> overloads;
    for (const auto& entry : times) overloads[function_name(entry.first)]++;
    std::vector<ListedKernel> kernels;
    for (const auto& [declaration, time] : times) {
        const std::string name = function_name(declaration);
        kernels.push_back(
            {.name = overloads[name] > 1 ? declaration : name, .declaration = declaration, .time = time});
    }
    std::ranges::stable_sort(kernels, std::greater(),
                             [](const ListedKernel& one) { return one.time.total_ns; });
    return kernels;
}

class Capturer {
public:
    Capturer(const CaptureOptions& options, CompilePool& pool)
        : options_(options), pool_(pool), folder_(options.folder, options.name) {
        source_.tuned.source = options.source;
        joined_.files = {options.source};
        joined_.files.insert(joined_.files.end(), options.linked_sources.begin(),
                             options.linked_sources.end());
        add_compiler_options(options.compiler_options, {}, "the command line", source_);
    }

    Capture run() {
        source_.tuned.kernel = choose_kernel();
        const std::optional<std::string> launched = replace_lambdas();
        SourceFacts facts = examine_with_definitions();
        if (launched) facts.declaration = *launched;
        const Request request = make_request(facts, options_.launch);
        Draft draft = begin_draft(facts);
        const Report report = take_launch(request);
        draft.launch = report.captured.front();
        draft.changed_bytes = report.changed_bytes;
        for (const auto& [symbol, time] : report.times)
            if (is_requested(symbol, request)) draft.time.add(time);
        draft.variables = variables_to_set(facts, request, draft.launch, folder_.inbox());
        try {
            find_pieces_that_replay(draft, request);
        } catch (const InputError& error) {
            const bool may_follow_pointers = facts.ptx.unknown.read || facts.ptx.unknown.written;
            throw InputError(fmt::format(
                "the launch of {} does not replay: {}{}", draft.kernel, error.what(),
                may_follow_pointers
                    ? "\nIt may follow addresses that are stored inside a buffer, which cannot be replayed."
                    : ""));
        }
        Capture capture{.problem_file = folder_.finish(), .kernel = draft.kernel};
        for (const Piece& piece : draft.pieces)
            capture.data_bytes += piece.length * piece.element_bytes * (piece.is_written ? 2 : 1);
        return capture;
    }

private:
    const std::string& program_name() const { return options_.program.words.front(); }

    ProgramRun run_program(const std::optional<Request>& request) const {
        ProgramRun ran = run_injected(options_.program, request, folder_.fresh_inbox());
        if (!ran.ending.empty())
            options_.on_note(fmt::format("{} ended with {}", program_name(), ran.ending));
        return ran;
    }

    std::string choose_kernel() const {
        std::vector<std::string> candidates = kernels_in_source(source_, pool_);
        const std::string& wanted = options_.kernel;
        if (wanted.ends_with('>') || wanted.ends_with(')')) return wanted;
        if (wanted.empty()) return heaviest(candidates);
        if (std::ranges::none_of(candidates,
                                 [&](const std::string& name) { return is_called(name, wanted); }))
            throw InputError(fmt::format("--kernel: {} has no '{}' (it has: {}){}", options_.source.string(),
                                         wanted, fmt::join(candidates, ", "),
                                         did_you_mean(wanted, candidates)));
        return kind_of(wanted) == KernelName::plain ? wanted : heaviest({wanted});
    }

    KernelName kind_of(const std::string& kernel) const {
        Problem named = source_;
        named.tuned.kernel = kernel.substr(0, kernel.find_first_of("<("));
        return kind_of_name(named, pool_);
    }

    std::string heaviest(const std::vector<std::string>& candidates) const {
        options_.on_note(fmt::format("running {} to time its kernels", program_name()));
        const ProgramRun ran = run_program(std::nullopt);
        std::vector<ListedKernel> kernels = list_kernels(ran.report.times);
        for (ListedKernel& kernel : kernels)
            kernel.in_source = std::ranges::any_of(
                candidates, [&](const std::string& name) { return is_called(kernel.name, name); });
        if (!kernels.empty()) options_.on_listing(kernels);
        const auto chosen = std::ranges::find(kernels, true, &ListedKernel::in_source);
        if (chosen == kernels.end() && !ran.ending.empty())
            throw InputError(fmt::format(
                "{} ended before any kernel of {} had been timed; --kernel names one, and needs no times",
                program_name(), options_.source.string()));
        if (chosen == kernels.end())
            throw InputError(fmt::format("{} launches no kernel called {}", program_name(),
                                         fmt::join(candidates, " or ")));
        return kind_of(chosen->name) == KernelName::overloaded ? chosen->declaration
                                                               : function_name(chosen->name);
    }

    // If the kernel takes any, returns its declaration as the program has it.
    std::optional<std::string> replace_lambdas() {
        if (!mentions_lambda(source_.tuned.kernel)) return std::nullopt;
        const WholeFile file(bare_files(source_, pool_), bare_extraction(source_, pool_));
        const LambdaKernel kernel =
            name_lambdas(source_.tuned.kernel, host_code_of(source_, pool_.info()), file);
        source_.tuned.kernel = kernel.name;
        joined_.lambda_structs = kernel.structs;
        return kernel.declaration;
    }

    // Joins the files that define what the kernel calls.
    SourceFacts examine_with_definitions() {
        for (;;) try {
                if (!joined_.is_one_file()) source_.tuned.source = write_joined();
                return examine_source(source_, pool_);
            } catch (const UndefinedFunction& undefined) {
                joined_.files.push_back(file_defining(undefined.function, joined_, source_, pool_));
                options_.on_note(
                    fmt::format("taking {} from {}", undefined.function, joined_.files.back().string()));
            }
    }

    std::filesystem::path write_joined() const {
        return folder_.write_data(
            joined_file, joined_text(joined_, [&](const std::filesystem::path& file) {
                return (std::filesystem::path("..") / folder_.spelling_of(file)).string();
            }));
    }

    Draft begin_draft(const SourceFacts& facts) const {
        Draft draft{.source = joined_.is_one_file() ? folder_.spelling_of(options_.source) : joined_file,
                    .kernel = source_.tuned.kernel,
                    .options = source_.options,
                    .tolerance = options_.tolerance,
                    .signature = facts.signature};
        for (const std::filesystem::path& folder : source_.include_dirs)
            draft.include_dirs.push_back(folder_.spelling_of(folder));
        for (const auto& [name, value] : source_.defines)
            draft.options.push_back(fmt::format("-D{}={}", name, value));
        return draft;
    }

    Report take_launch(const Request& request) const {
        const std::string& kernel = source_.tuned.kernel;
        options_.on_note(
            fmt::format("running {} to capture launch {} of {}", program_name(), request.launch, kernel));
        Report report = run_program(request).report;
        if (!report.captured.empty()) {
            if (std::ranges::any_of(report.captured.front().allocations, &Allocation::on_host))
                options_.on_note(
                    "the kernel uses mapped host memory, and is tuned with that data in device memory");
            return report;
        }
        if (report.launches > 0)
            throw InputError(fmt::format("--launch {}: {} launches {} only {} times", request.launch,
                                         program_name(), kernel, report.launches));
        if (report.graph_launches == 0 && !report.namesake.empty())
            throw InputError(fmt::format(
                "{} launches {}, but {} has {}; build the program from this source, with the same -D",
                program_name(), report.namesake, options_.source.string(), request.declaration));
        if (report.graph_launches > 0)
            throw InputError(fmt::format("{} launches {} only through a CUDA graph, which cannot be captured",
                                         program_name(), kernel));
        throw InputError(
            fmt::format("{} never launches {}, or only through a CUDA graph", program_name(), kernel));
    }

    void find_pieces_that_replay(Draft& draft, const Request& request) const {
        draft.pieces = cut_pieces(draft.launch, request, draft.signature, Reach::to_next_pointer);
        try {
            return replay(draft);
        } catch (const InputError&) {
            std::vector<Piece> whole =
                cut_pieces(draft.launch, request, draft.signature, Reach::whole_allocation);
            if (whole == draft.pieces) throw;
            draft.pieces = std::move(whole);
        }
        replay(draft);
    }

    void write_data(const Draft& draft) const {
        folder_.clear_data();
        if (!joined_.is_one_file()) write_joined();
        for (const Piece& piece : draft.pieces) {
            const Allocation& allocation = draft.launch.allocations[piece.allocation];
            const std::string& name = piece.pointers.front().name;
            const std::uint64_t size_bytes = piece.length * piece.element_bytes;
            folder_.take_data(allocation.before, piece.first_byte, size_bytes, data_path(name));
            if (piece.is_written)
                folder_.take_data(allocation.after, piece.first_byte, size_bytes, expected_path(name));
        }
        for (const std::string& name : draft.variables) {
            const std::string& file = draft.launch.variables.at(name);
            folder_.take_data(file, 0, std::filesystem::file_size(folder_.inbox() / file),
                              variable_path(name));
        }
    }

    // Preparing a bench checks the original against `expect`. The shapes come from watching it run.
    void replay(Draft& draft) const {
        const std::unique_ptr<Bench> bench = open_gpu_bench(draft.launch.device);
        write_data(draft);
        Problem problem = load_problem(folder_.write_problem(problem_text(draft)).string());
        problem.rewrite = false;
        require_compatible(pool_.info(), bench->info());
        draft.device = bench->info().device.name;
        const Generator generator(problem, bench->info().target, pool_);
        DiskCache cache(default_cache_folder(), default_cache_bytes);
        Builder builder(pool_, cache, bench->info().device.arch, problem.options);
        bench->prepare(make_setup(generator, builder));
        try {
            draft.row_lengths = row_lengths(generator, *bench);
        } catch (const std::exception& error) {
            options_.on_note(
                fmt::format("the buffers are left flat, since an instrumented copy of {} failed: {}. "
                            "To have transposed layouts tried, give their shapes in the problem file",
                            draft.kernel, error.what()));
        }
        folder_.write_problem(problem_text(draft));
    }

    const CaptureOptions& options_;
    CompilePool& pool_;
    CaptureFolder folder_;
    Problem source_;  // no more than the source, the kernel and compiler options
    JoinedSource joined_;
};

}  // namespace

Capture capture_launch(const CaptureOptions& options, CompilePool& pool) {
    return Capturer(options, pool).run();
}

}  // namespace warptune::capture
