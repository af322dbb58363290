#include "tools/warptune/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/wrap.hpp"

namespace warptune {
namespace {

Margins terminal_margins(std::size_t indent) {
    return {.first = std::string(indent, ' '), .rest = std::string(indent, ' '), .width = 100};
}

}  // namespace

std::string table_text(const Table& table) {
    std::vector<std::size_t> widths;
    for (const auto& row : table) {
        widths.resize(std::max(widths.size(), row.size()));
        // A row's last cell pushes nothing aside.
        for (std::size_t k = 0; k + 1 < row.size(); k++) widths[k] = std::max(widths[k], row[k].size());
    }
    std::string text;
    for (const auto& row : table) {
        std::string line;
        for (std::size_t k = 0; k < row.size(); k++) line += fmt::format("  {:<{}}", row[k], widths[k]);
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string wrapped(const std::vector<std::string>& items, std::size_t indent) {
    return wrap_pieces(items, terminal_margins(indent)).substr(indent);
}

std::string paragraph(const std::string& text, std::size_t indent) {
    return wrap_prose(text, terminal_margins(indent)).substr(indent);
}

std::vector<std::string> assignments(const Scope& values, const std::vector<Knob>& knobs) {
    Scope rest = values;
    std::vector<std::string> items;
    for (const Knob& knob : knobs)
        if (const auto taken = rest.extract(knob.name))
            items.push_back(knob.name + "=" + taken.mapped().text());
    for (const auto& [name, value] : rest) items.push_back(name + "=" + value.text());
    return items;
}

std::string assignments_text(const Scope& values) {
    return fmt::to_string(fmt::join(assignments(values), " "));
}

std::string knobs_text(const std::vector<Knob>& knobs) {
    std::size_t width = 0;
    for (const Knob& knob : knobs) width = std::max(width, knob.name.size());
    Table table;
    for (const Knob& knob : knobs) {
        std::vector<std::string> values;
        values.reserve(knob.values.size());
        for (const Value& value : knob.values) values.push_back(value.text());
        table.push_back({knob.name, wrapped(values, width + 4)});
    }
    return table_text(table);
}

std::string speedup_text(const Estimate& speedup) {
    return fmt::format("{1:.{0}f}x ({2:.{0}f} to {3:.{0}f})", speedup.value < 2 ? 3 : 2, speedup.value,
                       speedup.low, speedup.high);
}

std::string count_text(const Space::Size& size) {
    return size.exact ? fmt::format("{:.0f}", size.count) : fmt::format("about {:.2g}", size.count);
}

std::string device_text(const Device& device) {
    return fmt::format("{}{} (sm_{})", device.replayed ? "a REPLAY recorded on " : "", device.name,
                       device.arch);
}

std::string json_device_name(const Device& device) {
    return device.replayed ? "replay of " + device.name : device.name;
}

}  // namespace warptune
