#include "tuner/output/beside.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <regex>

#include "core/input_error.hpp"
#include "core/steps.hpp"
#include "core/text.hpp"
#include "tuner/output/embedded.hpp"
#include "tuner/output/enclosure.hpp"
#include "tuner/output/export.hpp"
#include "tuner/output/heading.hpp"
#include "tuner/output/stored_source.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

// Each that the unit's code uses, unless it has several definitions there.
std::map<std::string_view, const Macro*> macros_used_by(const Unit& unit) {
    std::map<std::string_view, const Macro*> macros;
    for (const Declaration& declaration : unit.declarations())
        for (const Macro* macro : declaration.macros) {
            const Macro*& known = macros.try_emplace(macro->name->text(), macro).first->second;
            if (known && hash_of(known->line) != hash_of(macro->line)) known = nullptr;
        }
    std::erase_if(macros,
                  [](const auto& each) { return !each.second || each.first.starts_with("WARPTUNE_"); });
    return macros;
}

// The preprocessor expands both sides, so macros within this one count by their own checks.
std::string macro_check(const Macro& macro, const std::string& kernel) {
    std::string use(macro.name->text());
    if (macro.function_like) {
        std::vector<std::string> arguments;
        for (std::size_t k = 0; k < macro.parameters.size(); k++)
            arguments.push_back(fmt::format("warptune_{}", k));
        use += fmt::format("({})", fmt::join(arguments, ", "));
    }
    MacroTable table;
    table.set(macro.name->id, &macro);
    TokenStore store;
    const Tokens tuned = Expander(table, store).expand(store.tokenize(use));
    const auto count = [&](Symbol id) { return std::ranges::count(tuned, id, &Token::id); };
    // These cannot stand in an argument, or would be expanded once more.
    if (count("("_id) != count(")"_id) || count("_Pragma"_id) > 0 || count(macro.name->id) > 0 ||
        count("__LINE__"_id) > 0)
        return "";
    return fmt::format(
        "#ifdef {}\nstatic_assert(WARPTUNE_SAME_TEXT(({}), ({})),\n              {});\n#endif\n",
        macro.name->text(), use, spell(tuned),
        cpp_string(fmt::format("{} has changed since {} was tuned. Tune it again, or launch your own kernel",
                               macro.name->text(), kernel)));
}

// Only where the device's code is compiled for a recent architecture, since a macro may go by that.
std::string macro_checks(const Plan& plan, const Unit& original, const std::set<std::string>& redefined) {
    std::string checks;
    for (const auto& [name, macro] : macros_used_by(original))
        if (!redefined.contains(std::string(name))) checks += macro_check(*macro, plan.call.kernel);
    if (checks.empty() || plan.routes.empty()) return "";
    return fmt::format("#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= {}\n{}{}#endif\n\n",
                       10 * std::min(75, program_archs(plan.options, plan.arch).running),
                       *find_embedded(export_files(), "macro_checks.cuh"), checks);
}

// One that is defined after the kernel may have the name of one of its variables.
std::set<std::string> macros_in_the_way(const std::set<std::string>& macros, const std::string& code) {
    std::set<std::string> names;
    for (std::size_t start = 0, end = 0; start < code.size(); start = end + 1) {
        for (end = start; end < code.size() && in_identifier(code[end]);) end++;
        if (std::string name = code.substr(start, end - start);
            macros.contains(name) && !name.starts_with('_'))
            names.insert(std::move(name));
    }
    return names;
}

// The C++ library's headers come after the user's macros, and have names such as `max` in them.
std::string shielded_includes(std::set<std::string> macros, const std::string& includes) {
    if (!std::regex_search(includes, std::regex("<[a-z_]+>"))) return includes;
    std::erase_if(macros, [](const std::string& name) { return name[0] < 'a' || name[0] > 'z'; });
    return with_macros_aside(macros, includes);
}

}  // namespace

BesideCode beside_code(const std::vector<Answer>& winners, const BesideOptions& options) {
    const Answer& first = winners.at(0);
    require_winner(first);
    if (!first.winner.plan.layouts.empty())
        throw InputError(
            "a re-laid winner cannot stand in for your kernel; export it by itself, with --relaid");
    if (first.winner.plan.call.kernel.find("_lambda_") != std::string::npos && is_recorded(first.winner.plan))
        throw InputError(
            fmt::format("'{}' takes a lambda, whose type no other code can name", first.run.subject.name));
    const MergedPlan merged = winners.size() > 1 ? merge_winners(winners) : MergedPlan{first.winner.plan};
    Plan plan = merged.plan;
    if (!is_recorded(plan) && plan.call.parameters.size() != first.winner.plan.call.parameters.size())
        throw InputError(
            fmt::format("the winners of '{}' differ in a size that no argument carries, so a launcher with "
                        "the kernel's own "
                        "arguments cannot choose among them; take one of them, with --size",
                        first.run.subject.name));
    // The shapes of a recorded launch say nothing of the program's other launches.
    if (!plan.program_symbol.empty()) plan.lengths.clear();

    LauncherStyle style{.is_beside = true,
                        .is_internal = options.is_internal,
                        .always_shared_bytes = options.always_shared_bytes,
                        .only_arch = merged.winners.empty() ? first.run.device.arch : 0};
    for (const Route& route : plan.routes) style.least_archs.push_back(least_arch(plan, route));
    const auto raise_to_tuned = [&](std::size_t route, const Plan& own) {
        if (options.follows_arch)
            style.least_archs[route] =
                std::max(style.least_archs[route], program_archs(own.options, own.arch).running);
    };
    for (std::size_t route = 0; merged.winners.empty() && route < plan.routes.size(); route++)
        raise_to_tuned(route, plan);
    for (const MergedWinner& part : merged.winners)
        for (const std::size_t route : part.routes) raise_to_tuned(route, part.winner.plan);
    const Enclosure enclosure = enclose_tuned(plan, cpp_identifier(options.name) + "_kernels",
                                              {style.least_archs, options.follows_arch}, options.is_internal);
    const Launcher launcher(enclosure.plan, options.name, merged.winners, style);
    const Unit original = stored_unit(plan, plan.original);
    const std::string code = enclosure.plan.source + "\n" + launcher.text();
    return {.heading = beside_heading(first, merged, launcher),
            .includes = shielded_includes(options.macros, launcher.includes(enclosure.includes)),
            .code = macro_checks(plan, original, options.redefined_macros) +
                    with_macros_aside(macros_in_the_way(options.macros, code), code),
            .launcher = launcher.own_launch.name,
            .declaration = launcher.declarations(),
            .original = global_name(first_launch(enclosure.plan.original).entry),
            .least_arch = style.least_archs.empty() ? 0 : std::ranges::max(style.least_archs),
            .left_out = merged.left_out};
}

}  // namespace warptune
