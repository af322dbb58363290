#include "tools/warptune/output_option.hpp"

#include <fmt/format.h>

#include <csignal>

#include "core/atomic_file.hpp"
#include "core/input_error.hpp"
#include "tools/warptune/common_options.hpp"

namespace warptune {

std::filesystem::path output_file(const CommandLine& line) {
    std::filesystem::path file = line.text("output").value_or("-");
    std::error_code ignored;
    const std::string database = std::filesystem::canonical(database_file(line), ignored);
    // After a kill, the write-ahead log holds results.
    for (const char* ending : {"", "-wal"})
        if (!database.empty() && std::filesystem::equivalent(file, database + ending, ignored))
            throw InputError(fmt::format("-o {}: that is the database", file.string()));
    return file;
}

bool write_output(const std::filesystem::path& file, std::string_view text) {
    if (file == "-") {
        fmt::print("{}", text);
        return false;
    }
    // Past `ulimit -f` the write then fails and is cleared away, where the signal would end the process.
    std::signal(SIGXFSZ, SIG_IGN);
    write_file_atomically(file, text);
    return true;
}

}  // namespace warptune
