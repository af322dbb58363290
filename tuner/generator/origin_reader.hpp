// Notes which of the user's code a run tuned.
#pragma once

#include <optional>

#include "db/origin.hpp"
#include "tuner/generator/generator.hpp"

namespace warptune {

// Reads the files when it is made, since they may be edited during the search.
class OriginReader {
public:
    explicit OriginReader(const Generator& generator);

    Origin origin(const std::vector<Winner>& winners) const;

private:
    void add_reading(const KernelSpec& spec, const SourceFiles& files, const Scope& params,
                     Origin& origin) const;

    const Generator& generator_;
    Origin common_;
    std::optional<SourceFiles> original_files_, tuned_files_;
};

Extraction extraction_of(const Origin& origin, const Reading& reading);

// These ask no compiler, so that they give the same on any machine. They throw InputError.
SourceFiles open_files(const Origin& origin, const std::string& source);
Unit read_again(const SourceFiles& files, const Origin& origin, const Reading& reading);

// Its -D options and [macros]. Nothing if the file cannot be loaded.
std::optional<std::map<std::string, std::string>> stated_macros(const std::string& problem_file);

}  // namespace warptune
