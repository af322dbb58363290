// Names a program's kernels for the database, and so for `query`, `export` and `report`.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace warptune::program {

// For the files that tuning it leaves: the executable's name, or for `python train.py`, "train".
std::string name_of_program(const std::vector<std::string>& command);

struct KernelToName {
    std::string kernel;       // "vision::box_kernel<3>"
    std::string declaration;  // with its parameters
    std::string code;
    std::filesystem::path source;  // if it is known
};

// For each, the shortest name that sets it apart from the others and that is not taken: "box_kernel_3", then
// with its namespaces, its file or the program. A name holds letters, digits, '_' and '.'.
std::vector<std::string> name_kernels(const std::vector<KernelToName>& kernels, const std::string& program,
                                      const std::function<bool(const std::string&)>& is_taken);

}  // namespace warptune::program
