#include "tools/warptune/init_draft.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "tuner/capture/toml_text.hpp"

namespace warptune {
namespace {

std::string field_key(const std::string& key, const Field& field) {
    return field.path.empty() ? key : key + "." + field.path;
}

// The first of each path: one value serves a whole array.
std::vector<Field> distinct_fields(const Type& type) {
    std::vector<Field> fields;
    std::set<std::string> seen;
    for (const Field& field : type.fields)
        if (seen.insert(field.path).second) fields.push_back(field);
    return fields;
}

bool is_count(Scalar scalar) {
    return !is_float(scalar) && scalar != Scalar::boolean && scalar != Scalar::pointer;
}

// Whether people give this name to the extent along that axis.
bool names_extent(std::string name, std::size_t axis, std::size_t axes) {
    static const std::array<std::set<std::string_view>, 3> by_axis{
        {{"w", "width", "cols", "columns", "ncols", "numcols", "nx"},
         {"h", "height", "rows", "nrows", "numrows", "ny"},
         {"d", "depth", "slices", "nz"}}};
    static const std::set<std::string_view> totals{"n",      "count", "size",        "len",
                                                   "length", "num",   "numelements", "total"};
    std::erase(name, '_');
    return (axes == 1 ? totals : by_axis.at(axis)).contains(lower_case(name));
}

std::string drafted_fill(Scalar scalar) {
    return is_count(scalar) ? fmt::format("\"uniform(0, {})\"", placeholder) : "\"uniform(0, 1)\"";
}

class Draft {
public:
    explicit Draft(const DraftFacts& facts) : facts_(facts) {}

    std::string write() {
        text_ =
            "# How the kernel is called. Sizes, shapes, values and the launch are guesses: make them your "
            "program's.\n"
            "# Then `warptune check` validates this file, and `warptune tune` tunes the kernel.\n";
        entry("source", toml_string(facts_.source));
        entry("kernel", toml_string(facts_.kernel));
        if (!facts_.include_dirs.empty()) entry("include_dirs", toml_list(facts_.include_dirs));
        if (!facts_.options.empty()) entry("options", toml_list(facts_.options));
        write_sizes();
        write_launch();
        text_ +=
            "\n# A shape lists its slowest dimension first. file = \"data.npy\" in place of a fill uses real "
            "data.\n[args]\n";
        for (std::size_t index = 0; index < facts_.signature.parameters.size(); index++)
            write_parameter(index);
        if (!facts_.signature.symbols.empty() || !facts_.initialised.empty())
            text_ += "\n# Variables that the kernel reads and your program sets.\n[symbols]\n";
        for (const auto& [name, symbol] : facts_.signature.symbols)
            write_contents(toml_key(name), {}, symbol.element,
                           fmt::format("{} of {}", symbol.length, symbol.element.spelling));
        for (const std::string& name : facts_.initialised)
            entry(toml_key(name), "{}", "tuned with its initial value; remove this if nothing sets it");
        text_ +=
            "\n# Macros of your own to tune. The first value is the original's.\n# [params]\n# TILE = [16, "
            "8, 32]\n";
        return text_;
    }

private:
    using Settings = std::vector<std::pair<std::string, std::string>>;

    void entry(const std::string& key, const std::string& value, const std::string& comment = {}) {
        text_ += fmt::format("{} = {}{}{}\n", key, value, comment.empty() ? "" : "  # ", comment);
    }

    std::size_t axes_used() const {
        const auto reads = [&](char axis) {
            return facts_.ptx.special_registers.contains(fmt::format("tid.{}", axis)) ||
                   facts_.ptx.special_registers.contains(fmt::format("ctaid.{}", axis));
        };
        return reads('z') ? 3 : reads('y') ? 2 : 1;
    }

    // A size that only this parameter has as its value lets a launcher serve other values of it.
    static bool can_be_size(const Parameter& parameter) {
        return parameter.type.is_plain() && is_count(parameter.type.fields.front().scalar) &&
               is_identifier(parameter.name) && !reserved_names.contains(parameter.name);
    }

    void write_sizes() {
        text_ += "\n[sizes]\n";
        const std::vector<Parameter>& parameters = facts_.signature.parameters;
        const std::size_t axes = axes_used();
        for (std::size_t axis = 0; axis < axes; axis++) {
            const auto named = std::ranges::find_if(parameters, [&](const Parameter& parameter) {
                return can_be_size(parameter) && parameter.type.size_bytes >= 4 &&
                       names_extent(parameter.name, axis, axes);
            });
            extents_.push_back(named != parameters.end() ? named->name
                                                         : fmt::format("threads_{}", "xyz"[axis]));
            entry(extents_.back(), std::array{"1048576", "1024", "128"}.at(axes - 1),
                  fmt::format("taken as the threads along {}", "xyz"[axis]));
        }
        for (const Parameter& parameter : parameters)
            if (can_be_size(parameter) && std::ranges::find(extents_, parameter.name) == extents_.end())
                entry(parameter.name, "1", "set this: the source does not say");
    }

    void write_launch() {
        const std::vector<int> block =
            std::array<std::vector<int>, 3>{{{256}, {32, 8}, {32, 4, 2}}}.at(extents_.size() - 1);
        std::vector<std::string> grid;
        for (std::size_t axis = 0; axis < block.size(); axis++)
            grid.push_back(fmt::format("ceil_div({}, {})", extents_[axis], block[axis]));
        text_ += "\n# As between <<< and >>> in your program.\n[launch]\n";
        entry("grid", toml_list(grid));
        const std::vector<Cooperation>& reasons = facts_.ptx.cooperation;
        entry("block", fmt::format("[{}]", fmt::join(block, ", ")),
              reasons.empty() ? ""
                              : "must be the shape that the kernel was written for: its threads " +
                                    reasons.front().text());
        if (facts_.ptx.ptx.find(".extern .shared") != std::string::npos)
            entry("shared_bytes", toml_string(placeholder), "the size of the extern __shared__ array");
    }

    void write_parameter(std::size_t index) {
        const Parameter& parameter = facts_.signature.parameters[index];
        const std::string key = toml_key(parameter.name);
        const std::string& spelling = parameter.type.spelling;
        if (can_be_size(parameter)) return entry(key, toml_string(parameter.name), spelling);
        if (is_pitched(parameter.type)) return write_buffer(key, parameter.name, use_of(index, "ptr"));
        if (parameter.type.fields.empty())
            return entry(key, "{}", spelling + ", which has no fields that can be set");
        for (const Field& field : distinct_fields(parameter.type)) {
            if (field.scalar == Scalar::pointer)
                write_buffer(field_key(key, field), field_key(parameter.name, field),
                             use_of(index, field.path));
            else
                entry(field_key(key, field),
                      is_float(field.scalar)            ? "1.0"
                      : field.scalar == Scalar::boolean ? "true"
                                                        : "1",
                      cpp_name(field.scalar) + ": set this");
        }
    }

    // Of all the pointers with that path, since an array of them has one entry.
    MemoryUse use_of(std::size_t parameter, const std::string& path) const {
        const auto& pointers = facts_.ptx.parameters.at(parameter).pointers;
        MemoryUse use;
        for (const Field& field : facts_.signature.parameters[parameter].type.fields)
            for (std::size_t k = 0; field.path == path && k < field.count; k++) {
                const auto found = pointers.find(field.offset_bytes + k * size_bytes(field.scalar));
                use.read |= found == pointers.end() || found->second.read;
                use.written |= found == pointers.end() || found->second.written;
            }
        return use;
    }

    void write_buffer(const std::string& key, const std::string& name, const MemoryUse& use) {
        Settings settings{{"shape", toml_list({extents_.rbegin(), extents_.rend()})}};
        const char* role =
            use.read ? (use.written ? "read and written" : "read") : (use.written ? "written" : "unused");
        const auto pointee = facts_.signature.pointees.find(name);
        if (pointee == facts_.signature.pointees.end()) {
            settings.emplace_back("type", toml_string(placeholder));
            if (use.read) settings.emplace_back("fill", drafted_fill(Scalar::i32));
            return write_table(key, settings,
                               fmt::format("{}; give the elements' type, such as \"float\"", role));
        }
        const std::string comment = fmt::format("{}, {}", pointee->second.spelling, role);
        if (use.read) return write_contents(key, settings, pointee->second, comment);
        write_table(key, settings, comment);
    }

    void write_contents(const std::string& key, Settings settings, const Type& element, std::string comment) {
        const std::vector<Field> fields = distinct_fields(element);
        const bool has_counts = std::ranges::any_of(fields, is_count, &Field::scalar);
        if (has_counts)
            comment += "; give the integers' real range, since indices and counts decide the time";
        if (fields.empty()) {
            settings.emplace_back("file", toml_string(placeholder));
        } else if (!has_counts) {
            settings.emplace_back("fill", drafted_fill(fields.front().scalar));
        } else {
            for (const Field& field : fields)
                settings.emplace_back(field_key("fill", field), drafted_fill(field.scalar));
        }
        write_table(key, settings, comment);
    }

    // A struct's fills get a line each, so that a message points at one of them.
    void write_table(const std::string& key, const Settings& settings, const std::string& comment) {
        if (settings.back().first.starts_with("fill.")) {
            text_ += fmt::format("# {}\n", comment);
            for (const auto& [name, value] : settings) entry(fmt::format("{}.{}", key, name), value);
            return;
        }
        std::vector<std::string> pairs;
        for (const auto& [name, value] : settings) pairs.push_back(fmt::format("{} = {}", name, value));
        entry(key, fmt::format("{{ {} }}", fmt::join(pairs, ", ")), comment);
    }

    static inline const std::set<std::string> reserved_names{"i",     "arch",   "True",
                                                             "False", "normal", "permutation"};

    const DraftFacts& facts_;
    std::vector<std::string> extents_;  // the size along each axis
    std::string text_;
};

}  // namespace

std::string draft_problem(const DraftFacts& facts) {
    return Draft(facts).write();
}

}  // namespace warptune
