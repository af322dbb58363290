#include "tools/warptune/check_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/text.hpp"
#include "db/json.hpp"
#include "tools/warptune/summary.hpp"
#include "tools/warptune/text.hpp"
#include "tuner/output/cpp_text.hpp"

namespace warptune {
namespace {

// "A=1,B=ldg", or "A=1 B=ldg" as results show it. A value ends only where the next `NAME=` begins, so it may
// hold spaces and commas.
void add_settings(const std::string& text, std::map<std::string, std::string>& settings) {
    constexpr const char* separators = ", \t\n";
    for (std::string_view rest = trimmed(text); !rest.empty();) {
        const std::size_t equals = rest.rfind('=');
        const std::size_t start = rest.find_last_of(separators, equals) + 1;
        if (equals == std::string_view::npos || start == equals)
            throw InputError(fmt::format("--config takes KNOB=VALUE,..., not '{}'", text));
        const std::string_view knob = rest.substr(start, equals - start);
        if (!settings.emplace(knob, rest.substr(equals + 1)).second)
            throw InputError(fmt::format("--config: {} is given twice", knob));
        rest = rest.substr(0, start);
        rest = rest.substr(0, rest.find_last_not_of(separators) + 1);
    }
}

std::string source_heading(const VariantSource& source) {
    const std::string config = fmt::to_string(fmt::join(assignments(source.config, source.knobs), " "));
    std::string text = cpp_comment(fmt::format("{} for sm_{}", source.name, source.arch)) +
                       cpp_comment(config.empty() ? "no knobs" : config, "config: ");
    for (const auto& [kernel, geometry] : source.launches)
        text += cpp_comment(fmt::format("{}, grid ({}), block ({}), {} bytes of dynamic shared memory",
                                        kernel, fmt::join(geometry.grid, ", "),
                                        fmt::join(geometry.block, ", "), geometry.shared_bytes),
                            "launch: ");
    return text;
}

}  // namespace

void print_source(const CommandLine& line, const CheckRequest& request) {
    std::map<std::string, std::string> settings;
    for (const std::string& text : line.all("config")) add_settings(text, settings);
    const VariantSource source = variant_source(request, settings);
    if (!line.has("json")) return fmt::print("{}\n{}", source_heading(source), source.text);
    nlohmann::json launches = nlohmann::json::array();
    for (const auto& [kernel, geometry] : source.launches)
        launches.push_back({{"kernel", kernel},
                            {"grid", geometry.grid},
                            {"block", geometry.block},
                            {"shared_bytes", geometry.shared_bytes}});
    print_json({{"name", source.name},
                {"arch", fmt::format("sm_{}", source.arch)},
                {"config", source.config},
                {"launches", launches},
                {"source", source.text}});
}

}  // namespace warptune
