#include "tuner/worker/worker_program.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <mutex>
#include <stdexcept>

namespace warptune {
namespace {

std::mutex named_program_mutex;
std::filesystem::path named_program;

// For the executable, dladdr's own file name is only argv[0].
std::filesystem::path file_of_this_code() {
    Dl_info symbol{};
    void* entry = nullptr;
    dladdr1(&named_program, &symbol, &entry, RTLD_DL_LINKMAP);
    const char* library = static_cast<const link_map*>(entry)->l_name;
    return *library ? library : std::filesystem::read_symlink("/proc/self/exe");
}

}  // namespace

void use_worker_program(const std::filesystem::path& file) {
    const std::lock_guard lock(named_program_mutex);
    named_program = file.empty() ? file : std::filesystem::absolute(file);
}

std::filesystem::path worker_program() {
    const std::lock_guard lock(named_program_mutex);
    if (named_program.empty()) named_program = worker_program_of(file_of_this_code());
    return named_program;
}

std::filesystem::path worker_program_of(const std::filesystem::path& code_file) {
    const std::filesystem::path home = std::filesystem::weakly_canonical(code_file).parent_path();
    for (const char* folder : {".", WARPTUNE_COMMAND_FROM_MODULES})
        if (const auto file = home / folder / "warptune"; std::filesystem::is_regular_file(file))
            return file.lexically_normal();
    throw std::runtime_error(
        fmt::format("the workers need the `warptune` command, and there is none beside {}; put it or a link "
                    "to it there, or name it with use_worker_program",
                    code_file.string()));
}

}  // namespace warptune
