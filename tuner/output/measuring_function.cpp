// The launcher whose parameters are the kernel's own. It finds for itself what else the winner needs.
#include <fmt/format.h>

#include <algorithm>

#include "core/lengths.hpp"
#include "core/steps.hpp"
#include "tuner/output/launcher.hpp"

namespace warptune {
namespace {

std::set<std::string> names_in_routes(const Plan& plan) {
    std::set<std::string> names;
    for (const Route& route : plan.routes) {
        names.merge(names_in_conditions(route));
        names.merge(names_in_steps(route));
    }
    return names;
}

// A length that only tells overlap need not be exact, if those of the other buffers are found in the same
// way.
bool needs_exact_length(const Plan& plan, const Buffer& buffer) {
    const std::set<std::string> names = names_in_routes(plan);
    const std::map<std::string, Expression> built_in = built_in_lengths(plan);
    return relies_on_length(plan, buffer) || names.contains(buffer.name + ".length") ||
           names.contains(buffer.name + ".rows") ||
           std::ranges::any_of(plan.call.buffers, [&](const Buffer& other) {
               return other.place == Buffer::Place::pointer && built_in.contains(other.name);
           });
}

std::string measuring_statement(const LauncherInterface& interface, const LauncherInput& input) {
    const Buffer& buffer = interface.plan().call.buffers[input.index];
    const bool are_rows = input.kind == LauncherInput::Kind::rows;
    std::vector<std::string> arguments{
        interface.start(buffer),
        are_rows ? interface.pitch(buffer) : std::to_string(buffer.element.size_bytes),
        needs_exact_length(interface.plan(), buffer) ? "/*exact=*/true" : "/*exact=*/false"};
    if (are_rows) arguments.emplace_back("/*are_rows=*/true");
    return cpp_list(fmt::format("    const size_t {} = {}(", input.name, interface.helper("measure")),
                    arguments, ");\n");
}

}  // namespace

HostFunction measuring_function(const Launcher& launcher, LauncherInterface::Head head) {
    using Kind = LauncherInput::Kind;
    const LauncherInterface& interface = launcher.interface;
    const std::string handle = launcher.handle.kept_handle(interface);
    const std::string body = handle + cpp_list(fmt::format("    return {}(", launcher.launch.name),
                                               launcher.launch.input_names(), ");\n");
    head.opening = "";
    for (const LauncherInput& input : interface.function({}, body).inputs) {
        if (input.kind == Kind::length || input.kind == Kind::rows)
            *head.opening += measuring_statement(interface, input);
        else if (input.kind == Kind::argument && !interface.is_kernels_own(input))
            *head.opening += fmt::format("    const {} {} = -1;  // not known\n", input.type, input.name);
    }
    return interface.function(head, body);
}

std::string zero_length_overload(const Launcher& launcher) {
    const LauncherInterface& interface = launcher.interface;
    const std::vector<LauncherInput>& inputs = launcher.launch.inputs;
    if (interface.style().is_beside || inputs.size() != launcher.own_launch.inputs.size() + 1) return "";
    const std::string number = interface.local("Number");
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    std::string extra;
    for (const LauncherInput& input : inputs) {
        if (input.kind == LauncherInput::Kind::handle) return "";
        const bool is_own = interface.is_kernels_own(input);
        if (!is_own) extra = input.name;
        parameters.push_back(fmt::format("{} {}{}", is_own ? input.type : number, input.name,
                                         &input == &inputs.back() ? " = 0" : ""));
        arguments.push_back(is_own ? input.name : fmt::format("static_cast<{}>({})", input.type, input.name));
    }
    const std::string& name = launcher.launch.name;
    return cpp_comment(fmt::format("A 0 could stand for {} or for the stream.", extra)) +
           fmt::format("template <class {0}, class = typename {1}<{0}>::type>\n", number,
                       interface.helper("OnlyInt")) +
           cpp_list(fmt::format("cudaError_t {}(", name), parameters, ") {\n") +
           cpp_list(fmt::format("    if ({} == 0) return {}(", extra, name),
                    launcher.own_launch.input_names(), ");\n") +
           cpp_list(fmt::format("    return {}(", name), arguments, ");\n") + "}\n";
}

}  // namespace warptune
