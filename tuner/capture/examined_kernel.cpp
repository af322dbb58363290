#include "tuner/capture/examined_kernel.hpp"

#include <fmt/format.h>

#include "tuner/capture/host_code.hpp"
#include "tuner/capture/lambda_types.hpp"
#include "tuner/capture/request.hpp"
#include "tuner/problem/compiler_options.hpp"
#include "tuner/variant/undefined_functions.hpp"

namespace warptune::capture {

Problem bare_problem(const KernelPlace& place) {
    Problem problem;
    problem.tuned.source = place.source;
    add_compiler_options(place.compiler_options, {}, "the command line", problem);
    return problem;
}

KernelName kind_of_kernel(const KernelPlace& place, const std::string& kernel, Compiler& compiler) {
    Problem named = bare_problem(place);
    named.tuned.kernel = kernel.substr(0, kernel.find_first_of("<("));
    return kind_of_name(named, compiler);
}

std::string name_in_source(const KernelPlace& place, const SurveyedKernel& kernel, Compiler& compiler) {
    return kind_of_kernel(place, kernel.name, compiler) == KernelName::overloaded
               ? kernel.declaration
               : function_name(kernel.name);
}

ExaminedKernel examine_kernel(const KernelPlace& place, const std::string& kernel, CaptureFolder& folder,
                              const std::string& joined_file, Compiler& compiler) {
    ExaminedKernel examined{.problem = bare_problem(place), .source = folder.spelling_of(place.source)};
    Problem& problem = examined.problem;
    problem.tuned.kernel = kernel;
    JoinedSource joined{.files = {place.source}};
    joined.files.insert(joined.files.end(), place.linked_sources.begin(), place.linked_sources.end());

    std::optional<std::string> launched;  // the declaration as the program has it
    if (mentions_lambda(kernel)) {
        const WholeFile file(bare_files(problem, compiler), bare_extraction(problem, compiler));
        const LambdaKernel with_structs = name_lambdas(kernel, host_code_of(problem, compiler.info()), file);
        problem.tuned.kernel = with_structs.name;
        joined.lambda_structs = with_structs.structs;
        launched = with_structs.declaration;
    }
    const auto from_data = [&](const std::filesystem::path& file) {
        return (std::filesystem::path("..") / folder.spelling_of(file)).string();
    };
    for (;;) try {
            if (!joined.is_one_file()) {
                problem.tuned.source = folder.write_source(joined_file, joined_text(joined, from_data));
                examined.source = joined_file;
            }
            examined.facts = examine_source(problem, compiler);
            break;
        } catch (const UndefinedFunction& undefined) {
            joined.files.push_back(file_defining(undefined.function, joined, problem, compiler));
            examined.notes.push_back(
                fmt::format("taking {} from {}", undefined.function, joined.files.back().string()));
        }
    if (launched) examined.facts.declaration = *launched;
    examined.wanted = wanted_kernel(examined.facts);
    return examined;
}

}  // namespace warptune::capture
