// The `warptune` command: picks the subcommand, and turns exceptions into messages and exit statuses.
#include <fmt/format.h>

#include <cstdio>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "tools/warptune/commands.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/engine/workers.hpp"

namespace warptune {
namespace {

std::string overview(const std::vector<Command>& commands) {
    Table table;
    for (const Command& command : commands)
        table.push_back({command.name + " " + command.operands, command.summary});
    return "warptune finds the fastest correct way to run a CUDA kernel on this GPU.\n\nUsage: warptune "
           "COMMAND [OPTIONS]\n\n" +
           table_text(table) + "\n`warptune COMMAND --help` lists a command's options.\n";
}

void run_command(const Command& command, const std::vector<std::string>& words) {
    const Options options = command.options + Options{{"help,h", "", "show this text"}};
    const CommandLine line(words, options);
    if (line.has("help"))
        fmt::print("Usage: warptune {} [OPTIONS] {}\n\n{}.\n\n{}", command.name, command.operands,
                   command.summary, help_text(options));
    else
        command.run(line);
}

void dispatch(std::vector<std::string> words) {
    serve_own_workers(words);
    std::vector<Command> commands{
        tune_command(),     run_program_command(), apply_command(),   capture_command(), init_command(),
        check_command(),    query_command(),       export_command(),  results_command(), report_command(),
        replay_command(),   list_command(),        devices_command(), db_list_command(), db_merge_command(),
        db_prune_command(), db_check_command()};
    if (words.empty()) throw InputError("no command given\n\n" + overview(commands));
    if (words.size() > 1 && words[0] == "help") {
        words.erase(words.begin());
        words.emplace_back("--help");
    }
    if (words[0] == "db") {
        std::erase_if(commands, [](const Command& command) { return !command.name.starts_with("db "); });
        words.erase(words.begin());
        if (words.empty()) throw InputError("`db` needs one of its commands\n\n" + overview(commands));
        if (words[0] != "--help" && words[0] != "-h") words[0].insert(0, "db ");
    }
    const std::string name = words.front();
    if (name == "--help" || name == "-h" || name == "help") return fmt::print("{}", overview(commands));
    if (name == "--version") return fmt::print("warptune {}\n", WARPTUNE_VERSION);

    std::vector<std::string> names;
    for (const Command& command : commands) {
        if (command.name == name) return run_command(command, {words.begin() + 1, words.end()});
        names.push_back(command.name);
    }
    const std::string advice = did_you_mean(name, names);
    throw InputError(fmt::format("unknown command '{}'{}", name,
                                 advice.empty() ? "; `warptune --help` lists them" : advice));
}

}  // namespace
}  // namespace warptune

int main(int count, char** words) {
    try {
        warptune::dispatch({words + 1, words + count});
        if (std::fflush(stdout) != 0 || std::ferror(stdout))
            throw std::runtime_error("cannot write to standard output");
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "warptune: %s\n", error.what());
        return dynamic_cast<const warptune::InputError*>(&error) ? 2 : 1;
    }
}
