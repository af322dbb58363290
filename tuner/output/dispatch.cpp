// The part of a merged plan's launcher that picks among its winners.
#include <fmt/format.h>

#include <algorithm>

#include "tuner/output/launcher.hpp"

namespace warptune {

std::string attempt_statement(const LauncherInterface& interface, const HostFunction& route,
                              const std::string& indent, const std::string& condition) {
    const std::string status = interface.local("status");
    std::vector<std::string> values = route.input_names();
    values.insert(values.begin(), "&" + status);
    return cpp_list(fmt::format("{}if ({}{}(", indent, condition, route.name), values, "))\n") +
           fmt::format("{}    return {};\n", indent, status);
}

std::string dispatch_statements(const Launcher& launcher, std::span<const MergedWinner> winners) {
    const LauncherInterface& interface = launcher.interface;
    const Call& call = interface.plan().call;
    const bool by_launch = is_recorded(interface.plan());
    std::vector<std::string> values;
    std::vector<std::vector<double>> tuned_at(winners.size());
    HostArithmetic arithmetic = interface.arithmetic();
    const auto add_if_they_differ = [&](const std::string& variable, const auto& value_of) {
        const auto differs = [&](const MergedWinner& part) { return value_of(part) != value_of(winners[0]); };
        if (!std::ranges::any_of(winners, differs)) return;
        values.push_back(
            fmt::format("static_cast<double>({})", arithmetic.number(Expression::parse(variable))));
        for (std::size_t k = 0; k < winners.size(); k++) tuned_at[k].push_back(value_of(winners[k]));
    };
    for (const auto& size : call.sizes) {
        const Setting* setting = carrier(call, size.first);
        const auto has_it = [&](const MergedWinner& part) {
            return part.run.subject.sizes.contains(size.first);
        };
        if (!setting || !std::ranges::all_of(winners, has_it)) continue;
        if (by_launch &&
            !interface.is_kernels_own(*interface.find(LauncherInput::Kind::argument, setting->parameter)))
            continue;
        add_if_they_differ(setting->name, [&](const MergedWinner& part) {
            return part.run.subject.sizes.at(size.first).as_float();
        });
    }
    for (std::size_t axis = 0; by_launch && axis < 3; axis++) {
        add_if_they_differ(fmt::format("gridDim.{}", "xyz"[axis]), [&](const MergedWinner& part) {
            return static_cast<double>(part.launch.grid[axis]);
        });
        add_if_they_differ(fmt::format("blockDim.{}", "xyz"[axis]), [&](const MergedWinner& part) {
            return static_cast<double>(part.launch.block[axis]);
        });
    }

    const std::string table = interface.local("tunings");
    const std::string asked = interface.local("asked");
    const std::string tried = interface.local("tried");
    const std::string next = interface.local("next");
    // An array cannot be empty.
    const std::size_t size_count = std::max<std::size_t>(1, values.size());
    std::string text =
        fmt::format("    static const {}<{}> {}[] = {{\n", interface.helper("Tuning"), size_count, table);
    std::string attempts;
    for (std::size_t k = 0; k < winners.size(); k++) {
        const Run& run = winners[k].run;
        text += fmt::format("        {{{}, {}, {}, {{{}}}}},\n", cpp_string(run.device.name), run.device.arch,
                            run.device.multiprocessors, fmt::join(tuned_at[k], ", "));
        for (const std::size_t route : winners[k].routes)
            attempts += attempt_statement(interface, launcher.routes[route], "        ",
                                          fmt::format("{} == {} && ", next, k));
        if (winners[k].routes.empty())
            attempts += fmt::format("        if ({} == {}) break;  // the original won\n", next, k);
    }
    text +=
        "    };\n" + cpp_list(fmt::format("    const double {}[{}] = {{", asked, size_count), values, "};\n");
    return text + fmt::format(
                      "    bool {0}[{1}] = {{}};\n    for (int {2}; ({2} = {3}({4}, {5}, {0})) >= 0;) "
                      "{{\n{6}    }}\n",
                      tried, winners.size(), next, interface.helper("take_nearest"), table, asked, attempts);
}

}  // namespace warptune
