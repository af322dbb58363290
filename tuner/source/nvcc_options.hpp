// nvcc's options: what each means for a kernel, and which of them each compiler is given.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

enum class OptionRole : std::uint8_t {
    source,        // macros, folders and files, which extraction reads
    device,        // shapes device code, under NVRTC as under nvcc
    nvcc,          // for nvcc, where that compiles
    needs_nvcc,    // shapes device code, and NVRTC does not have it
    nvrtc,         // NVRTC's own
    macros,        // counts only by the macros that it defines
    unoptimised,   // likewise, and would time other code than a release build's
    architecture,  // chooses __CUDA_ARCH__, and features such as sm_90a's
    unused,        // does nothing, but stored results go by it
    irrelevant,    // to device code
};

// nvcc lacks this option, so a kernel that has it was written for NVRTC, whose pow(x, 2) is a float.
inline constexpr std::string_view all_on_device = "--device-as-default-execution-space";

struct NvccOption {
    std::string name;  // the long one: "--pre-include"
    std::string value;
    std::string word;  // the option as one word; as it was written, if it was one
    OptionRole role = OptionRole::irrelevant;
};

// Throws InputError for a word that is no option, and for a value that nvcc would hand to a shell as more
// than text. A list for the host's compiler or for ptxas gives an option for each of its words.
std::vector<NvccOption> parse_nvcc_options(const std::vector<std::string>& words);

// The values of an option such as -I, which takes several with commas between.
std::vector<std::string> comma_list(std::string_view text);

// These take a problem's options, and give no architecture.
std::vector<std::string> options_for_nvrtc(const std::vector<std::string>& options);
std::vector<std::string> options_for_nvcc(const std::vector<std::string>& options);
// Those that bear on the macros that nvcc defines.
std::vector<std::string> options_for_macros(const std::vector<std::string>& options);

// The values of the options of that long name.
std::vector<std::string> option_values(const std::vector<std::string>& options, std::string_view name);
// The first option with that role, as written; empty if there is none.
std::string first_option(const std::vector<std::string>& options, OptionRole role);

// What to compile for on a device of this architecture: "90", or "90a" if the program was built so.
std::string target_name(const std::vector<std::string>& options, int arch);

// The virtual architectures that the program was built for, in rising order, and the one whose code a device
// of this architecture runs. Where the options name none that it could run, that is the device's own.
struct ProgramArchs {
    std::vector<int> all;
    int running = 0;
};
ProgramArchs program_archs(const std::vector<std::string>& options, int arch);

}  // namespace warptune
