#include "tuner/output/constants.hpp"

#include <fmt/format.h>

#include "core/input_error.hpp"
#include "core/steps.hpp"
#include "tuner/output/heading.hpp"

namespace warptune {
namespace {

// As the kernel got it, where that is one word or number, and else as a string.
std::string macro_value(const Value& value) {
    if (value.is_bool()) return value.truthy() ? "1" : "0";
    if (value.is_number()) return value.as_float() < 0 ? "(" + value.text() + ")" : value.text();
    return value.text() == cpp_identifier(value.text()) ? value.text() : cpp_string(value.text());
}

std::string macros_of(const LauncherInterface& interface, const Route& route) {
    const std::string prefix = interface.macro("");
    std::string text;
    for (const auto& [name, value] : route.config)
        text += fmt::format("#define {}{} {}\n", prefix, cpp_identifier(name), macro_value(value));
    for (std::size_t axis = 0; axis < 3; axis++)
        if (const auto threads = first_launch(route).launch.block[axis].constant())
            text += fmt::format("#define {}LAUNCH_BLOCK_{} {}\n", prefix, "XYZ"[axis], threads -> as_int());
    return text;
}

}  // namespace

std::string export_header(const Answer& answer) {
    const std::string& name = answer.run.subject.name;
    if (answer.needs == Needs::generated_kernel || !answer.winner.plan.layouts.empty())
        throw InputError(
            fmt::format("the winner of '{}' is a kernel that warptune wrote or re-laid, and your own "
                        "kernel would compute wrong results with its launch. Export it without --header, "
                        "or add --own-kernel for the best launch of yours",
                        name));
    const LauncherInterface interface(answer.winner.plan, name);
    const HostFunction geometry = geometry_function(interface, answer.route);
    const std::string code =
        fmt::format("struct {} {{\n    dim3 grid, block;\n    size_t shared_bytes;\n}};\n\n{}",
                    interface.global("geometry"), geometry.definition);
    return fmt::format(
        "{}#pragma once\n\n#include <cuda_runtime.h>\n#include <math.h>\n#include <string.h>\n\n{}\n{}{}{}",
        header_heading(answer, interface, geometry), macros_of(interface, answer.route),
        helpers_for(interface, code), interface.aliases(), code);
}

}  // namespace warptune
