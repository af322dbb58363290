// Writes a stored winner as one standalone .cu file: its kernels, a host launcher and a self-test.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "db/catalog.hpp"
#include "tuner/output/merge.hpp"

namespace warptune {

enum class ExportPart {
    whole,
    without_selftest,
    selftest,      // a file that includes the one without
    declarations,  // a header, which is the same whatever wins
};

struct ExportOptions {
    ExportPart part = ExportPart::whole;
    // Where the text will be. Build commands name it, and the paths of data files are relative to it.
    std::filesystem::path file = "tuned.cu";
    std::filesystem::path tested_file;  // for ExportPart::selftest
};

// Throws InputError for Match::original, where no winner serves what was asked.
std::string export_source(const Answer& answer, const ExportOptions& options = {});

// The same for several winners, with a launcher that picks by device and size.
std::string export_source(const MergedPlan& merged, const ExportOptions& options = {});

// The whole, for a file of that name.
inline std::string export_source(const auto& exported, std::string_view file_name) {
    return export_source(exported, ExportOptions{.file = file_name});
}

// A header with `declarations`, as Launcher gives them for that call.
std::string declarations_header(const Call& call, const std::string& declarations);

// Throws the InputError for Match::original.
void require_winner(const Answer& answer);

}  // namespace warptune
