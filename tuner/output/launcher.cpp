#include "tuner/output/launcher.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/arguments.hpp"
#include "tuner/output/embedded.hpp"

namespace warptune {
namespace {

// Every route's copy is set, so that a later call can leave the values out whichever route it takes.
HostFunction set_symbols_function(const LauncherInterface& interface) {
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

HostFunction launch_function(const Launcher& launcher, std::span<const MergedWinner> winners) {
    const LauncherInterface& interface = launcher.interface;
    std::string body = fmt::format("    {} = \"none\";\n", interface.global("route"));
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
    const HostFunction& original = launcher.run_original;
    body += interface.plan().layouts.empty()
                ? cpp_list(fmt::format("    return {}(", original.name), original.input_names(), ");\n")
                : "    return cudaErrorInvalidValue;  // the original cannot read re-laid data\n";
    return interface.function(
        {.result = "cudaError_t", .name = interface.global("launch"), .whole_call = true}, body);
}

bool uses_helper(const LauncherInterface& interface, const std::string& code, std::string_view name) {
    return std::ranges::any_of(std::string_view("(< "), [&](char next) {
        return code.find(interface.helper(name) + next) != std::string::npos;
    });
}

}  // namespace

std::string helpers_for(const LauncherInterface& interface, const std::string& code) {
    std::string_view rest = *find_embedded(export_files(), "helpers.cuh");
    std::string helpers;
    for (std::size_t gap = rest.find("\n\n// "); gap != std::string_view::npos;) {
        rest.remove_prefix(gap + 2);
        gap = rest.find("\n\n// ");
        if (uses_helper(interface, code, rest.substr(3, rest.find(':') - 3)))
            helpers.append(gap == std::string_view::npos ? rest : rest.substr(0, gap + 1)).append("\n");
    }
    if (helpers.empty()) return "";
    std::set<std::string_view> headers;
    if (uses_helper(interface, code, "Setter")) headers.insert({"mutex", "set", "string"});
    if (uses_helper(interface, code, "Scratch")) headers.insert({"map", "mutex"});
    std::string includes;
    for (const std::string_view header : headers) includes += fmt::format("#include <{}>\n", header);
    return fmt::format("{0}{1}namespace {2} {{\n\n{3}}}  // namespace {2}\n\n", includes,
                       headers.empty() ? "" : "\n", interface.global("detail"), helpers);
}

Launcher::Launcher(const Plan& plan, std::string_view name, std::span<const MergedWinner> winners)
    : interface(plan, name),
      handle(interface),
      set_symbols(set_symbols_function(interface)),
      run_original(original_function(interface, handle)) {
    std::vector<int> least_archs(plan.routes.size());
    for (const MergedWinner& part : winners)
        for (const std::size_t route : part.routes) least_archs[route] = part.run.device.arch;
    for (std::size_t k = 0; k < plan.routes.size(); k++)
        routes.push_back(route_function(interface, handle, plan.routes[k], least_archs[k]));
    for (const Layout& layout : plan.layouts) conversions.push_back(conversion_functions(interface, layout));
    launch = launch_function(*this, winners);
}

std::string Launcher::text() const {
    std::vector<std::string> parts{interface.aliases(), handle.definition()};
    parts.push_back(
        cpp_comment("The route that this thread's last launch took, to check that it is the tuned one.") +
        fmt::format("thread_local const char* {} = \"none\";\n", interface.global("route")));
    parts.push_back(set_symbols.definition);
    for (const HostFunction& route : routes) parts.push_back(route.definition);
    if (conversions.empty()) parts.push_back(run_original.definition);
    parts.push_back(launch.definition);
    for (const Conversion& each : conversions)
        parts.insert(parts.end(),
                     {each.relaid_bytes.definition, each.to_relaid.definition, each.to_plain.definition});
    std::erase(parts, "");
    const std::string code = fmt::format("{}", fmt::join(parts, "\n"));
    return helpers_for(interface, code + run_original.definition) + code;
}

}  // namespace warptune
