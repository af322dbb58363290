#include "tools/preload/run/options.hpp"

#include <cstdio>
#include <cstdlib>
#include <sstream>
#include "core/environment.hpp"

namespace warptune::run {
namespace {

struct ReadOptions {
    RunOptions options;
    std::string unknown_word;
};

ReadOptions read_environment() {
    ReadOptions read;
    const char* database = secure_getenv(database_variable);
    std::error_code no_folder;
    read.options.database =
        std::filesystem::absolute(database && *database ? database : "warptune.db", no_folder);
    const char* list = secure_getenv(run_options_variable);
    std::istringstream words(list ? list : "");
    for (std::string word; std::getline(words, word, ',');) {
        if (word == "off" || word == "0")
            read.options.is_off = true;
        else if (word == "verify")
            read.options.verify = true;
        else if (word == "routes")
            read.options.routes = true;
        else if (word == "racing")
            read.options.racing = true;
        else if (word == "energy")
            read.options.energy = true;
        else if (word == "no-graphs")
            read.options.no_graphs = true;
        else if (word == "quiet")
            read.options.quiet = true;
        else if (!word.empty() && word != "on" && word != "1")
            read.unknown_word = word;
    }
    return read;
}

}  // namespace

const RunOptions& options() {
    static const RunOptions* const only = [] {
        ReadOptions read = read_environment();
        if (!read.unknown_word.empty()) {
            std::fprintf(
                stderr,
                "warptune: %s has '%s', which is none of off, verify, routes, racing, energy, no-graphs and "
                "quiet; the program runs as built\n",
                run_options_variable, read.unknown_word.c_str());
            read.options.is_off = true;
        }
        return new RunOptions(read.options);
    }();
    return *only;
}

void say(const std::string& text) {
    if (!options().quiet) std::fprintf(stderr, "warptune: %s\n", text.c_str());
}

}  // namespace warptune::run
