#include "tuner/compile/open_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

std::optional<std::string> macros_after(const CompileRequest& request, Compiler& compiler) {
    if (compiler.info().nvcc.empty()) return std::nullopt;
    Binary answer = compiler.compile(request);
    if (answer.outcome == Binary::Outcome::lost)
        throw std::runtime_error("cannot ask nvcc for its macros: " + answer.log);
    // An nvcc that does not work at all is as good as none, unless it is the user's options that it refuses.
    if (!answer.built() && request.source.empty() && !options_for_macros(request.options).empty() &&
        macros_after({.arch = request.arch, .with_nvcc = true, .macros_only = true}, compiler))
        throw InputError(fmt::format("nvcc does not take the options {}: {}",
                                     fmt::join(options_for_macros(request.options), " "),
                                     main_error(answer.log)));
    if (!answer.built()) return std::nullopt;
    return std::move(answer.log);
}

}  // namespace

SourceFiles open_source(const std::filesystem::path& file,
                        const std::vector<std::filesystem::path>& include_dirs,
                        const std::vector<std::string>& options, int arch, Compiler& compiler) {
    const auto ask = [options, arch, &compiler](const std::string& text) {
        return macros_after(
            {.source = text, .options = options, .arch = arch, .with_nvcc = true, .macros_only = true},
            compiler);
    };
    return {file, include_dirs, {options, ask}};
}

}  // namespace warptune
