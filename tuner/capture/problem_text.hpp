// Writes a captured launch as a problem file.
#pragma once

#include "tuner/capture/folder.hpp"
#include "tuner/capture/pieces.hpp"
#include "tuner/capture/regions.hpp"

namespace warptune::capture {

struct Draft {
    std::string name;    // empty for the file's stem
    std::string source;  // paths are as the problem file is to have them
    std::string kernel;
    std::vector<std::string> include_dirs;
    std::vector<std::string> options;
    std::optional<double> tolerance;
    std::vector<std::string> other_launches;
    bool names_data_by_contents = false;  // so that problems share it; else by argument
    bool joins_written = false;           // see Reach::joined_if_written

    std::string symbol;
    std::string code;
    Signature signature;
    CapturedLaunch launch;
    std::vector<Piece> pieces;
    std::vector<JoinedAllocations> regions;
    std::vector<std::string> variables;
    ChangedBytes changed_bytes;
    KernelTime time;  // of the launches that it stands for
    bool is_warm = false;
    std::string device;
    std::optional<std::map<std::string, std::int64_t>> row_lengths;  // by buffer
};

struct ProblemText {
    std::string text;
    std::vector<DataFile> data;  // that it names
};

ProblemText problem_text(const Draft& draft, const std::filesystem::path& inbox);

}  // namespace warptune::capture
