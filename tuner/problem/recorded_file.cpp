#include "tuner/problem/recorded_file.hpp"

#include <algorithm>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "core/text_file.hpp"
#include "tuner/problem/recorded_table.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_recorded_bytes = std::size_t{512} << 20;  // T4 files keep every sample

}  // namespace

bool recorded_file::is_time_column(const std::string& name) {
    return lower_case(name) == "time_ms" || lower_case(name) == "time_us";
}

bool is_param_column(const std::string& name) {
    return !name.empty() && !recorded_file::is_time_column(name) &&
           std::ranges::find(result_columns, lower_case(name)) == result_columns.end();
}

RecordedSpace read_recorded_space(const std::filesystem::path& file) {
    const std::string text = read_text_file(file, max_recorded_bytes);
    const std::size_t start = text.find_first_not_of(" \t\n");
    const bool json = file.extension() == ".json" || (start != std::string::npos && text[start] == '{');
    const recorded_file::Table table =
        json ? recorded_file::read_t4(text, file.string()) : recorded_file::read_csv(text, file.string());
    try {
        return {table.rows, table.times_us};
    } catch (const InputError& error) {
        throw InputError(file.string() + ": " + error.what());
    }
}

}  // namespace warptune
