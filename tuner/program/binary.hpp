// What an executable, a shared library or an object file says of where its kernels came from.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace warptune::program {

// The device code that nvcc embedded. Empty if there is none, as in an object of relocatable device code, or
// if the file cannot be read.
std::string device_code_in(const std::filesystem::path& file);

// The names that nvcc gave the host's compiler for the files that went in. None in a stripped binary.
class CompiledFiles {
public:
    explicit CompiledFiles(const std::filesystem::path& binary);

    bool rules_out(const std::filesystem::path& source) const;

private:
    std::vector<std::string> stems_;
};

}  // namespace warptune::program
