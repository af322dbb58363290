#include "tuner/output/merge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/checks.hpp"
#include "core/sizes.hpp"
#include "tuner/output/cpp_text.hpp"
#include "tuner/output/stored_source.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

// What a launcher's declaration and checks depend on, sizes aside.
std::string interface_text(const Call& call) {
    std::string text;
    for (const Parameter& parameter : call.parameters)
        text += fmt::format("{} {} {};", parameter.type.spelling, parameter.name, parameter.type.size_bytes);
    for (const Setting& setting : call.settings) text += setting.name + ";";
    for (const Buffer& buffer : call.buffers)
        text += fmt::format("{} {} {} {} {};", buffer.name, buffer.element.size_bytes, buffer.same_as,
                            buffer.lead_bytes, buffer.read_only);
    return text;
}

std::string sizes_text(const Call& call) {
    std::string text;
    for (const auto& size : call.sizes) {
        const Setting* setting = carrier(call, size.first);
        text += fmt::format("{} {};", size.first, setting ? setting->name : "");
    }
    for (const Buffer& buffer : call.buffers)
        for (const Expression& extent : buffer.shape)
            text += fmt::format("{} {};", buffer.name, extent.text());
    return text;
}

std::set<std::string> built_in_sizes_that_differ(const Call& first, const Call& other) {
    std::set<std::string> names;
    if (sizes_text(first) != sizes_text(other)) return names;
    for (const auto& [name, value] : first.sizes)
        if (!carrier(first, name) && other.sizes.at(name) != value) names.insert(name);
    return names;
}

// Each board's program may have been built for that board alone.
std::vector<std::string> code_options(const Plan& plan) {
    return options_for_nvcc(plan.options);
}

// One original has to serve every call that no winner does.
std::optional<std::string> why_apart(const Plan& first, const Plan& other) {
    if (interface_text(first.call) != interface_text(other.call) ||
        code_options(first) != code_options(other) ||
        (sizes_text(first.call) != sizes_text(other.call) && !(is_recorded(first) && is_recorded(other))))
        return "its kernel takes other arguments, or other compiler options";
    const std::set<std::string> sizes = built_in_sizes_that_differ(first.call, other.call);
    const bool passable = std::ranges::all_of(sizes, [&](const std::string& name) {
        return first.call.sizes.at(name).is_int() && other.call.sizes.at(name).is_int();
    });
    if (sizes.empty() || (passable && same_original(first, other))) return std::nullopt;
    return fmt::format("its original is built with another {}", fmt::join(sizes, " and "));
}

void add_size_arguments(Call& call, const std::set<std::string>& sizes) {
    NamePool names;
    for (const Parameter& parameter : call.parameters) names.reserve({parameter.name});
    for (const std::string& size : sizes) {
        const std::string name = names.fresh(size);
        call.settings.push_back({.name = name,
                                 .parameter = call.parameters.size(),
                                 .scalar = Scalar::i64,
                                 .value = Expression::parse(size)});
        call.parameters.push_back({name, {cpp_name(Scalar::i64), 8, 8, {{"", Scalar::i64}}}});
    }
}

// A winner's own lengths may hold only at its sizes.
std::map<std::string, Expression> common_lengths(const Call& call,
                                                 const std::vector<const Answer*>& answers) {
    std::set<std::string> every_size;
    for (const auto& size : call.sizes) every_size.insert(size.first);
    const Expression::Replacements sizes = launcher_sizes(call, every_size);
    std::map<std::string, Expression> lengths;
    for (const Buffer& buffer : call.buffers) {
        const auto knows = [&](const Answer* answer) {
            const Plan& own = answer->winner.plan;
            return own.lengths.contains(buffer.name) &&
                   sizes_text(own.call) == sizes_text(answers[0]->winner.plan.call);
        };
        if (std::ranges::all_of(answers, knows)) lengths[buffer.name] = product(buffer.shape).replace(sizes);
    }
    return lengths;
}

}  // namespace

bool is_recorded(const Plan& plan) {
    return !plan.program_symbol.empty() && plan.call.built_in_sizes.empty();
}

std::string describe_left_out(const Run& run, std::string_view why) {
    const Scope& sizes = run.subject.sizes;
    return fmt::format("{}{}: {}", describe(run.device), sizes.empty() ? "" : " at " + describe(sizes), why);
}

MergedPlan merge_winners(const std::vector<Answer>& answers) {
    const Plan& first = answers.at(0).winner.plan;
    MergedPlan merged{.plan = {.call = first.call,
                               .original = first.original,
                               .captured_lengths = first.captured_lengths,
                               .variations = first.variations,
                               .program_symbol = first.program_symbol,
                               .options = first.options,
                               .arch = first.arch,
                               .fill_source = first.fill_source}};
    std::vector<const Answer*> kept;
    std::set<std::string> passed_sizes;
    for (const Answer& answer : answers) {
        if (const auto why = why_apart(first, answer.winner.plan)) {
            merged.left_out.push_back(describe_left_out(answer.run, *why));
            continue;
        }
        kept.push_back(&answer);
        passed_sizes.merge(built_in_sizes_that_differ(first.call, answer.winner.plan.call));
    }
    Plan& plan = merged.plan;
    if (!std::ranges::all_of(kept, [](const Answer* answer) { return is_recorded(answer->winner.plan); }))
        plan.program_symbol.clear();
    add_size_arguments(plan.call, passed_sizes);
    plan.lengths = common_lengths(plan.call, kept);

    std::vector<NamedUnit> units{{"fallback", stored_unit(first, first.original)}};
    for (const Answer* answer : kept) {
        MergedWinner& part = merged.winners.emplace_back(MergedWinner{answer->run, answer->winner});
        const Plan& own = answer->winner.plan;
        part.launch = evaluate(own.call.launch, own.call.sizes);
        part.winner.plan = {.routes = own.routes,
                            .reorders_sums = own.reorders_sums,
                            .narrows_doubles = own.narrows_doubles,
                            .rounding_tolerances = own.rounding_tolerances,
                            .variations = own.variations,
                            .warnings = own.warnings,
                            .program_symbol = own.program_symbol,
                            .options = own.options,
                            .arch = own.arch};
        widen(plan.rounding_tolerances, own.rounding_tolerances);
        for (Route route : own.routes) {
            route.label += fmt::format("_{}", merged.winners.size());
            for (const std::string& size : is_recorded(plan) ? std::set<std::string>() : passed_sizes)
                route.checks.push_back(condition_check(Expression::parse(
                    fmt::format("{} == {}", carrier(plan.call, size)->name, answer->sizes.at(size).repr()))));
            units.push_back({route.label, stored_unit(own, route)});
            part.routes.push_back(plan.routes.size());
            plan.routes.push_back(std::move(route));
        }
    }

    const Program program(units);
    for (std::size_t k = 0; k < units.size(); k++)
        move_into(program, units[k].name, k == 0 ? plan.original : plan.routes[k - 1]);
    plan.source = program.text();
    return merged;
}

}  // namespace warptune
