// `warptune run`
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/environment.hpp"
#include "core/input_error.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/common_options.hpp"
#include "tuner/engine/preload.hpp"

namespace warptune {
namespace {

// The program takes this process's place, and so has its number, files, signals and exit status.
void run_with_winners(const CommandLine& line) {
    std::vector<std::string> words = line.after_dashes();
    if (words.empty() || line.operands().size() != words.size())
        throw InputError("give the program after two dashes: warptune run [OPTIONS] -- PROGRAM [ARGUMENTS]");
    std::string flags = "on";
    for (const char* flag : {"verify", "routes", "racing", "no-graphs"})
        if (line.has(flag)) flags += fmt::format(",{}", flag);
    if (read_objective(line) == Objective::energy) flags += ",energy";
    setenv(run_options_variable, flags.c_str(), 1);
    try {
        setenv(database_variable, std::filesystem::absolute(database_file(line)).c_str(), 1);
        for (const auto& [name, value] : preloading_variables(preload_library()))
            setenv(name.c_str(), value.c_str(), 1);
    } catch (const std::runtime_error& error) {
        fmt::print(stderr, "warptune: {}; the program runs as built\n", error.what());
    }
    std::vector<char*> arguments(words.size() + 1);
    for (std::size_t k = 0; k < words.size(); k++) arguments[k] = words[k].data();
    execvp(arguments.front(), arguments.data());
    throw InputError(fmt::format("cannot run {}: {}", words.front(), std::strerror(errno)));
}

}  // namespace

Command run_program_command() {
    return {"run",
            "-- PROGRAM",
            "Run a program as it was built, with the stored winners in place of its kernels",
            {database_option,
             objective_option,
             {"verify", "", "compare each winner with the original on its first launches"},
             {"routes", "", "at exit, print which launches took which route, and why"},
             {"racing", "", "also replace kernels whose threads race"},
             {"no-graphs", "", "make no graphs of frequent winners, which a profiler may not look into"}},
            run_with_winners};
}

}  // namespace warptune
