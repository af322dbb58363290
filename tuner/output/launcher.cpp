#include "tuner/output/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/output/embedded.hpp"

namespace warptune {
namespace {

// Every route's copy is set, so that a later call can leave the values out whichever route it takes.
HostFunction set_symbols_function(const LauncherInterface& interface) {
    if (interface.style().is_beside) return {};
    std::map<std::string, std::string> buffer_by_variable;
    for (const auto& [buffer, variable] : interface.plan().original.symbols)
        buffer_by_variable[global_name(variable)] = buffer;
    for (const Route& route : interface.plan().routes)
        for (const auto& [buffer, variable] : route.symbols)
            buffer_by_variable[global_name(variable)] = buffer;
    if (buffer_by_variable.empty()) return {};

    const std::string setters = interface.local("setters");
    const std::string status = interface.local("status");
    std::string body = fmt::format("    static {} {}[{}];\n    cudaError_t {} = cudaSuccess;\n",
                                   interface.helper("Setter"), setters, buffer_by_variable.size(), status);
    std::size_t count = 0;
    for (const auto& [variable, buffer] : buffer_by_variable)
        body +=
            cpp_list(fmt::format("    if ({0} == cudaSuccess) {0} = {1}[{2}].set(", status, setters, count++),
                     {variable, interface.name_of(LauncherInput::Kind::symbol, interface.index_of(buffer)),
                      interface.name_of(LauncherInput::Kind::stream)},
                     ");\n");
    return interface.function({.result = "static cudaError_t", .name = interface.global("set_symbols")},
                              fmt::format("{}    return {};\n", body, status));
}

Conversion conversion_functions(const LauncherInterface& interface, const Layout& layout) {
    const std::string stem = cpp_identifier(layout.buffer);
    const std::string in_range = interface.local("in_range");

    HostArithmetic sizing = interface.arithmetic();
    const std::string bytes =
        sizing.number(interface.bytes(buffer_named(interface.plan().call, layout.buffer)));
    const std::string sizing_body = check_statement(in_range, sizing.conditions(), "return 0;") +
                                    fmt::format("    return static_cast<size_t>({});\n", bytes);

    const std::string from = interface.local("from");
    const std::string to = interface.local("to");
    HostArithmetic arithmetic = interface.arithmetic();
    std::vector<std::string> arguments{from, to, "0", arithmetic.number(interface.resolve(layout.rows))};
    for (const Expression& argument : layout.arguments)
        arguments.push_back(arithmetic.number(interface.resolve(argument)));
    const std::string units = arithmetic.number(interface.resolve(
        Expression::parse(fmt::format("({}) * ({})", layout.rows.text(), layout.columns.text()))));
    const auto converter = [&](const Entry& kernel, const std::string& suffix) {
        const std::string blocks = interface.local("blocks");
        return interface.function(
            {.result = "cudaError_t",
             .name = interface.global(stem + suffix),
             .leading = {"const void* " + from, "void* " + to}},
            check_statement(in_range, arithmetic.conditions(), "return cudaErrorInvalidValue;") +
                fmt::format("    const unsigned {} = {}({});\n", blocks, interface.helper("blocks_for"),
                            units) +
                kernel_launch(interface, "    return ", kernel, {blocks, "dim3(32, 8)", "0"}, arguments));
    };
    return {interface.function({.result = "size_t", .name = interface.global(stem + "_relaid_bytes")},
                               sizing_body),
            converter(layout.to_relaid, "_to_relaid"), converter(layout.to_plain, "_to_plain")};
}

// What must hold before any winner stands in for the user's own kernel.
std::vector<std::string> conditions_beside(const LauncherInterface& interface) {
    using Kind = LauncherInput::Kind;
    const Plan& plan = interface.plan();
    std::vector<std::string> conditions{fmt::format("{}({}, {})", interface.helper("is_launch"),
                                                    interface.name_of(Kind::grid),
                                                    interface.name_of(Kind::block))};
    if (const int arch = interface.style().only_arch)
        conditions.push_back(fmt::format("{}() == {}", interface.helper("device_arch"), arch));
    for (const auto& [name, variable] : plan.original.symbols) {
        const bool is_written = !buffer_named(plan.call, name).read_only;
        std::vector<std::string> pointers;
        for (const Buffer& buffer : plan.call.buffers)
            if (buffer.place != Buffer::Place::symbol && (is_written || !buffer.read_only))
                pointers.push_back(interface.address(buffer));
        if (!pointers.empty())
            conditions.push_back(fmt::format("{}({}, {{{}}})", interface.helper("none_in"),
                                             global_name(variable), fmt::join(pointers, ", ")));
    }
    return conditions;
}

std::string launch_body(const Launcher& launcher, std::span<const MergedWinner> winners) {
    const LauncherInterface& interface = launcher.interface;
    const HostFunction& original = launcher.run_original;
    const auto run_original = [&](std::string_view indent) {
        return cpp_list(fmt::format("{}return {}(", indent, original.name), original.input_names(), ");\n");
    };
    std::string body = fmt::format("    {} = \"none\";\n", interface.global("route"));
    if (interface.style().is_beside && !launcher.routes.empty())
        body += fmt::format("    if (!({}))\n", fmt::join(conditions_beside(interface), " &&\n          ")) +
                run_original("        ");
    const std::string status = interface.local("status");
    if (const HostFunction& set = launcher.set_symbols; !set.definition.empty())
        body +=
            cpp_list(fmt::format("    cudaError_t {} = {}(", status, set.name), set.input_names(), ");\n") +
            fmt::format("    if ({0} != cudaSuccess) return {0};\n", status);
    else if (!launcher.routes.empty())
        body += fmt::format("    cudaError_t {} = cudaSuccess;\n", status);
    if (winners.empty())
        for (const HostFunction& route : launcher.routes)
            body += attempt_statement(interface, route, "    ", "");
    else
        body += dispatch_statements(launcher, winners);
    return body + (interface.plan().layouts.empty()
                       ? run_original("    ")
                       : "    return cudaErrorInvalidValue;  // the original cannot read re-laid data\n");
}

bool calls(std::string_view code, const std::string& name) {
    return std::ranges::any_of(std::string_view("(<"),
                               [&](char next) { return code.find(name + next) != std::string::npos; });
}

std::string launcher_code(const Launcher& launcher) {
    const LauncherInterface& interface = launcher.interface;
    std::vector<std::string> parts{
        launcher.own_launch.definition.empty() ? interface.aliases() : launcher.declarations(),
        launcher.handle.definition()};
    parts.push_back(
        cpp_comment("The route that this thread's last launch took, to check that it is the tuned one.") +
        fmt::format("{}thread_local const char* {} = \"none\";\n",
                    interface.style().is_internal ? "static " : "", interface.global("route")));
    parts.push_back(launcher.set_symbols.definition);
    for (const HostFunction& route : launcher.routes) parts.push_back(route.definition);
    if (launcher.conversions.empty()) parts.push_back(launcher.run_original.definition);
    parts.push_back(launcher.launch.definition);
    if (launcher.own_launch.definition != launcher.launch.definition)
        parts.insert(parts.end(), {launcher.own_launch.definition, zero_length_overload(launcher)});
    for (const Conversion& each : launcher.conversions)
        parts.insert(parts.end(),
                     {each.relaid_bytes.definition, each.to_relaid.definition, each.to_plain.definition});
    std::erase(parts, "");
    return fmt::format("{}", fmt::join(parts, "\n"));
}

}  // namespace

std::string helpers_for(const LauncherInterface& interface, const std::string& code) {
    std::string_view rest = *find_embedded(export_files(), "helpers.cuh");
    std::string helpers;
    // From the last, since a helper may use those before it.
    for (std::size_t gap = 0; (gap = rest.rfind("\n\n// ")) != std::string_view::npos;) {
        const std::string_view paragraph = rest.substr(gap + 2);
        const std::string name(paragraph.substr(3, paragraph.find(':') - 3));
        if (calls(code, interface.helper(name)) || code.find(interface.helper(name) + ' ') != code.npos ||
            calls(helpers, ' ' + name))
            helpers.insert(0, fmt::format("{}\n", paragraph));
        rest = rest.substr(0, gap + 1);
    }
    if (helpers.empty()) return "";
    const std::string text =
        fmt::format("namespace {0} {{\n\n{1}}}  // namespace {0}\n", interface.global("detail"), helpers);
    return interface.style().is_internal ? "namespace {\n" + text + "}  // namespace\n\n" : text + "\n";
}

Launcher::Launcher(const Plan& plan, std::string_view name, std::span<const MergedWinner> winners,
                   LauncherStyle style)
    : interface(plan, name, std::move(style)),
      handle(interface),
      set_symbols(set_symbols_function(interface)),
      run_original(original_function(interface, handle)) {
    const std::vector<int>& archs = interface.style().least_archs;
    for (std::size_t k = 0; k < plan.routes.size(); k++)
        routes.push_back(route_function(interface, handle, plan.routes[k], archs.empty() ? 0 : archs[k]));
    for (const Layout& layout : plan.layouts) conversions.push_back(conversion_functions(interface, layout));

    const std::string body = launch_body(*this, winners);
    const bool is_beside = interface.style().is_beside;
    launch = interface.function({.result = is_beside ? "static cudaError_t" : "cudaError_t",
                                 .name = interface.global(is_beside ? "launch_sized" : "launch"),
                                 .whole_call = true},
                                body);
    if (!plan.layouts.empty()) return;
    const LauncherInterface::Head own{
        .result = interface.style().is_internal ? "static inline cudaError_t" : "cudaError_t",
        .name = interface.global("launch"),
        .whole_call = true,
        .opening = ""};
    const auto is_own = [&](const LauncherInput& input) { return interface.is_kernels_own(input); };
    if (std::ranges::all_of(launch.inputs, is_own))
        own_launch = launch = interface.function(own, body);
    else
        own_launch = measuring_function(*this, own);
}

std::string Launcher::text() const {
    const std::string code = launcher_code(*this);
    return helpers_for(interface, code + run_original.definition) + code;
}

std::string Launcher::includes(std::string_view others) const {
    const std::string code = text();
    std::string lines = "#include <cuda_runtime.h>\n#include <math.h>\n#include <string.h>\n";
    if (code.find("dlsym(") != std::string::npos)
        lines += "#if CUDART_VERSION < 12050\n#include <dlfcn.h>\n#endif\n";
    for (const char* header : {"initializer_list", "map", "mutex", "set", "string", "tuple"})
        if (code.find(fmt::format("std::{}", header)) != std::string::npos)
            lines += fmt::format("#include <{}>\n", header);
    while (!others.empty()) {
        const std::string_view line = others.substr(0, others.find('\n') + 1);
        if (lines.find(line) == std::string::npos) lines += line;
        others.remove_prefix(line.size());
    }
    return lines;
}

std::string Launcher::declarations() const {
    const std::string route =
        interface.style().is_internal
            ? ""
            : fmt::format("extern thread_local const char* {};\n", interface.global("route"));
    return fmt::format("#ifndef {0}\n#define {0}\n{1}{2}{3}#endif\n", interface.global("launch_DECLARED"),
                       interface.aliases(), own_launch.prototype, route);
}

}  // namespace warptune
