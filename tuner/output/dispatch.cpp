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
    std::vector<std::string> sizes;
    std::vector<std::string> values;
    HostArithmetic arithmetic = interface.arithmetic();
    for (const auto& size : call.sizes) {
        const auto differs = [&](const MergedWinner& part) {
            return part.run.subject.sizes.at(size.first) != size.second;
        };
        if (!std::ranges::any_of(winners, differs)) continue;
        sizes.push_back(size.first);
        values.push_back(fmt::format("static_cast<double>({})",
                                     arithmetic.number(Expression::parse(carrier(call, size.first)->name))));
    }

    const std::string table = interface.local("tunings");
    const std::string asked = interface.local("asked");
    const std::string tried = interface.local("tried");
    const std::string next = interface.local("next");
    // An array cannot be empty.
    const std::size_t size_count = std::max<std::size_t>(1, sizes.size());
    std::string text =
        fmt::format("    static const {}<{}> {}[] = {{\n", interface.helper("Tuning"), size_count, table);
    std::string attempts;
    for (std::size_t k = 0; k < winners.size(); k++) {
        const Run& run = winners[k].run;
        std::vector<double> tuned_at;
        tuned_at.reserve(sizes.size());
        for (const std::string& size : sizes) tuned_at.push_back(run.subject.sizes.at(size).as_float());
        text += fmt::format("        {{{}, {}, {}, {{{}}}}},\n", cpp_string(run.device.name), run.device.arch,
                            run.device.multiprocessors, fmt::join(tuned_at, ", "));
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
