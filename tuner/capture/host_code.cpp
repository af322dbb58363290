#include "tuner/capture/host_code.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "tuner/capture/joined_source.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/compile/nvcc.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune::capture {

// nvcc hands its arguments to a shell, so the user's macros go in a file, and folders behind links.
ToolResult compile_whole(const Problem& problem, const std::string& nvcc,
                         const std::vector<std::string>& more_options, const ToolFolder& folder) {
    std::vector<std::string> words = options_for_nvcc(problem.options);
    words.insert(words.begin(), {nvcc, "-w"});
    for (const std::filesystem::path& include_dir : problem.include_dirs) {
        const std::string link = fmt::format("folder_{}", words.size());
        std::filesystem::create_directory_symlink(std::filesystem::absolute(include_dir),
                                                  folder.path() / link);
        words.push_back("-I" + link);
    }
    words.insert(words.end(), more_options.begin(), more_options.end());
    words.insert(words.end(), {"--expt-relaxed-constexpr", "--expt-extended-lambda", "program.cu"});

    std::string text;
    for (const auto& [name, value] : problem.defines) text += fmt::format("#define {} {}\n", name, value);
    for (const std::string& header : option_values(problem.options, "--pre-include"))
        text += include_line(header);
    text += include_line(std::filesystem::absolute(problem.tuned.source));
    if (!folder.write("program.cu", text))
        throw std::runtime_error(
            fmt::format("cannot write in {}; is its disk full?", folder.path().string()));
    return folder.run(words);
}

HostCode host_code_of(const Problem& problem, const CompilerInfo& info) {
    if (info.nvcc.empty())
        throw InputError(fmt::format(
            "the kernel takes a lambda, and only nvcc can tell what that captures; {}", how_to_get_nvcc));
    const ToolFolder folder;
    const std::string arch = "-arch=compute_" + target_name(problem.options, default_arch(info));
    const ToolResult result =
        compile_whole(problem, info.nvcc, {"-rdc=true", arch, "-cuda", "--keep"}, folder);
    if (result.ending != ToolResult::Ending::succeeded)
        throw InputError(fmt::format(
            "the kernel takes a lambda, for which nvcc must compile all of {}, with the program's "
            "-I and -D: {}",
            problem.tuned.source.string(), main_error(result.output)));
    return {folder.read("program.cudafe1.stub.c"), folder.read("program.cudafe1.cpp")};
}

}  // namespace warptune::capture
