// What the environment asks of `run`.
#pragma once

#include <filesystem>
#include <string>

namespace warptune::run {

// Of each route, and of each executable graph.
inline constexpr int verified_launches = 3;

struct RunOptions {
    std::filesystem::path database;
    bool is_off = false;
    bool verify = false;
    bool routes = false;
    bool racing = false;
    bool energy = false;     // the winners for energy, in place of the fastest
    bool no_graphs = false;  // of its own: see private_graphs.hpp
    bool quiet = false;
};

// As they were when the library was loaded.
const RunOptions& options();

// One line on standard error, unless it is to be quiet.
void say(const std::string& text);

}  // namespace warptune::run
