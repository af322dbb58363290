// Writes a captured launch as a problem file.
#pragma once

#include "tuner/capture/pieces.hpp"

namespace warptune::capture {

struct Draft {
    std::string source;  // paths are as the problem file is to have them
    std::string kernel;
    std::vector<std::string> include_dirs;
    std::vector<std::string> options;
    std::optional<double> tolerance;

    Signature signature;
    CapturedLaunch launch;
    std::vector<Piece> pieces;
    std::vector<std::string> variables;
    std::vector<std::vector<std::uint8_t>> changed_bytes;  // as a Report has them
    KernelTime time;                                       // of all its launches
    std::string device;
    std::map<std::string, std::int64_t> row_lengths;  // by buffer
};

// Where the problem file looks for data, relative to itself.
std::string data_path(const std::string& name);
std::string expected_path(const std::string& name);
std::string variable_path(const std::string& name);

std::string problem_text(const Draft& draft);

}  // namespace warptune::capture
