#include "tuner/output/heading.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/caveats.hpp"
#include "core/checks.hpp"
#include "core/lengths.hpp"
#include "core/sizes.hpp"
#include "core/steps.hpp"
#include "core/units.hpp"

namespace warptune {
namespace {

std::string heading_row(std::string_view label, std::string_view text) {
    return text.empty() ? "" : cpp_comment(text, fmt::format("{:<15}", label));
}

std::string with_interval(const Estimate& estimate, std::string_view unit) {
    int digits = 2;
    const auto text = [&](double value) { return fmt::format("{:.{}f}", value, digits); };
    while (digits < 5 && estimate.low != estimate.high && text(estimate.low) == text(estimate.high)) digits++;
    return fmt::format("{}{} (95% interval {} to {})", text(estimate.value), unit, text(estimate.low),
                       text(estimate.high));
}

std::string results_part(const Answer& answer) {
    const Run& run = answer.run;
    const Winner& winner = answer.winner;
    std::string text = heading_row(
        "Device",
        fmt::format("{}, driver for CUDA {}, NVRTC {}{}", describe(run.device),
                    version_text(run.toolchain.driver), version_text(run.toolchain.nvrtc),
                    run.toolchain.power_mode.empty() ? "" : ", power mode " + run.toolchain.power_mode));
    text += heading_row("Tuned at", describe(run.subject.sizes));
    Scope fixed = run.subject.sizes;
    std::erase_if(fixed, [&](const auto& size) { return carrier(winner.plan.call, size.first) != nullptr; });
    if (!fixed.empty() && !is_recorded(winner.plan))
        text +=
            heading_row("Built in", describe(fixed) + " (not arguments, so the launcher cannot check them)");
    for (const auto& [name, length] : built_in_lengths(winner.plan))
        if (const Buffer& buffer = buffer_named(winner.plan.call, name);
            buffer.place == Buffer::Place::pointer && !has_sized_shape(buffer) && !winner.is_original)
            text += heading_row("Built in", fmt::format("{} has at most {} elements", name, length.text()));
    if (answer.sizes != run.subject.sizes)
        text += heading_row("Exported for", describe(answer.sizes) + " (not timed)");
    text += heading_row("Input", run.subject.input);
    text += heading_row(
        "Cache", run.subject.cache == CacheMode::cold ? "cold: L2 flushed before each launch" : "warm");
    text += heading_row("Configuration", describe(winner.config));
    text += heading_row("Original", with_interval(winner.original_time_us, " us"));
    if (winner.is_original) {
        text += heading_row("Speed-up",
                            "none: no variant beat the original beyond noise, so the launcher runs it");
    } else {
        text += heading_row("Tuned", with_interval(winner.time_us, " us"));
        text += heading_row("Speed-up", with_interval(winner.speedup, "x"));
        text += heading_row("Other scalars", other_scalars_text(winner.plan));
        text +=
            heading_row("Output", fmt::format("{} on the tuning data; floating-point sums are {}",
                                              winner.bit_identical ? "the original's, bit for bit,"
                                                                   : "within the tolerance of the original's",
                                              winner.plan.reorders_sums ? "REORDERED" : "not reordered"));
        if (winner.plan.narrows_doubles)
            text +=
                heading_row("Arithmetic", "FLOAT in place of the original's double, as --float-math allows");
    }
    if (winner.energy)
        text += heading_row(
            "Energy",
            fmt::format("{} a launch, and the original {}{}", energy_text(winner.energy->joules.value),
                        energy_text(winner.energy->original_joules.value),
                        winner.objective == Objective::energy ? "; CHOSEN FOR ENERGY, not time" : ""));
    if (!winner.plan.layouts.empty()) {
        const auto launches = break_even_launches(winner, winner.original_time_us.value);
        text += heading_row("Conversion",
                            !winner.conversion_us
                                ? "not measured"
                                : fmt::format("{:.2f} us, {} against the original", *winner.conversion_us,
                                              launches ? fmt::format("paid back by launch {}", *launches)
                                                       : "never paid back"));
    }
    for (const std::string& line : variation_texts(winner.plan)) text += heading_row("Compared", line);
    for (const std::string& warning : winner.plan.warnings) text += heading_row("WARNING", warning);
    return text + heading_row("STALE", answer.stale.value_or(""));
}

// "cols == 2048" reads as "cols is 2048".
std::string in_plain_words(const Expression& assumption) {
    std::string text = assumption.text();
    const std::size_t equals = text.find(" == ");
    if (equals == std::string::npos || std::count(text.begin(), text.end(), ' ') != 2) return text;
    return text.substr(0, equals) + " is " + text.substr(equals + 4);
}

// Empty for one that is not worth a line.
std::string in_plain_words(const Check& check, const Call& call) {
    switch (check.kind) {
        case Check::Kind::known_length: return check.buffer + " is not null";
        case Check::Kind::condition:
            return always_holds(check.condition, call) ? "" : in_plain_words(check.condition);
        case Check::Kind::aligned:
            return fmt::format(
                "{}'s address{} a multiple of {} bytes", check.buffer,
                buffer_named(call, check.buffer).place == Buffer::Place::pitched ? " and pitch are" : " is",
                check.align_bytes);
        case Check::Kind::same_start: return check.other + " is the same buffer as " + check.buffer;
        case Check::Kind::apart: return "no buffer that is written overlaps another";
        case Check::Kind::texture: return check.buffer + " has textures over it";
        case Check::Kind::launch: return "the arguments give it a launch within the device's limits";
        case Check::Kind::scratch:
            return "the stream is not being captured, and scratch memory can be had (from CUDA 11.2)";
    }
    return "";
}

std::vector<std::string> assumptions_of(const Route& route, const Call& call) {
    std::vector<std::string> items;
    const auto add = [&](const std::string& item) {
        if (!item.empty() && std::ranges::count(items, item) == 0) items.push_back(item);
    };
    for (const Check& check : checks_of(call, route)) {
        for (const Buffer& buffer : call.buffers)
            if (buffer.lead_bytes != 0 && is_about_overlap(check))
                add(fmt::format("{} points {} bytes into its buffer, and its length is the whole buffer's",
                                buffer.name, buffer.lead_bytes));
        add(in_plain_words(check, call));
    }
    return items;
}

std::string assumption_list(const std::string& lead, const Route& route, const Call& call) {
    std::string text = cpp_comment(lead);
    for (const std::string& item : assumptions_of(route, call)) text += cpp_comment(item, "  - ");
    return text;
}

std::string assumptions_part(const Answer& answer) {
    const Plan& plan = answer.winner.plan;
    std::string text;
    for (const Route& route : plan.routes)
        text += assumption_list(fmt::format("{} runs the {} kernel if:",
                                            text.empty() ? "The launcher" : "Otherwise it", route.label),
                                route, plan.call);
    if (text.empty()) return text;
    return "//\n" + text +
           cpp_comment(plan.layouts.empty()
                           ? "Otherwise it runs the original."
                           : "Otherwise it launches nothing and returns cudaErrorInvalidValue.");
}

std::string extra_inputs(const LauncherInterface& interface, const HostFunction& function) {
    std::string text;
    for (const LauncherInput& input : function.inputs) {
        using Kind = LauncherInput::Kind;
        if (input.kind != Kind::length && input.kind != Kind::rows && input.kind != Kind::symbol) continue;
        const Buffer& buffer = interface.plan().call.buffers[input.index];
        const std::string meaning = input.kind == Kind::length ? "is the number of elements in " + buffer.name
                                    : input.kind == Kind::rows
                                        ? "is the number of rows in " + buffer.name + ", height times depth"
                                        : "points to the contents of " + buffer.name +
                                              ", on the host or the device; null keeps the last ones, and is "
                                              "an error before the first";
        text += cpp_comment(input.name + " " + meaning + ".");
    }
    return text;
}

std::string calling_part(const Launcher& launcher) {
    const Plan& plan = launcher.interface.plan();
    std::string text = cpp_comment(
        fmt::format("Call this in place of {}<<<grid, block>>>(...), with the same launch and arguments:",
                    plan.call.kernel));
    const HostFunction& own = launcher.own_launch.definition.empty() ? launcher.launch : launcher.own_launch;
    text += own.declaration;
    if (launcher.interface.style().is_beside) return text;
    if (own.declaration != launcher.launch.declaration) {
        const bool takes_sizes =
            !is_recorded(plan) && plan.call.parameters.size() != first_launch(plan.original).bindings.size();
        text +=
            cpp_comment(takes_sizes ? "That runs the ORIGINAL, since the winners differ in a size that no "
                                      "argument carries. Pass it to this one:"
                                    : "That finds the rest for itself, from the allocations. This one is "
                                      "told it, which suits buffers that share an allocation:") +
            launcher.launch.declaration;
    }
    text += extra_inputs(launcher.interface, launcher.launch);
    if (!launcher.handle.declarations().empty())
        text += cpp_comment(
            "The handle holds texture objects. Prepare it once, and release it before freeing the buffers:");
    for (const std::string& declaration : launcher.handle.declarations()) text += declaration;
    for (std::size_t i = 0; i < plan.layouts.size(); i++) {
        const Layout& layout = plan.layouts[i];
        const Conversion& conversion = launcher.conversions[i];
        text += "//\n" + cpp_comment(fmt::format(
                             "RE-LAID: the launcher takes {} in the layout {}, not as the original "
                             "does. To allocate and convert it:",
                             layout.buffer, layout.name));
        for (const HostFunction* function :
             {&conversion.relaid_bytes, &conversion.to_relaid, &conversion.to_plain})
            text += function->declaration;
        std::vector<std::string> arguments{"row", "column"};
        for (const Expression& argument : layout.arguments) arguments.push_back(argument.text());
        text +=
            cpp_comment(fmt::format("Or build it re-laid. Seen as a matrix of {}-byte units, [{}][{}], the "
                                    "plain buffer's unit at [row][column] goes to "
                                    "the index {}({}), which host and device code can call.",
                                    layout.unit_bytes, layout.rows.text(), layout.columns.text(),
                                    layout.index_function, fmt::join(arguments, ", ")));
    }
    return text;
}

std::string title_part(const Answer& answer) {
    std::string text = cpp_comment(fmt::format("{}, tuned by warptune {} on {}.", answer.run.subject.name,
                                               WARPTUNE_VERSION, utc_text(answer.run.finished_at_ms)));
    if (answer.run.device.replayed)
        text +=
            "//\n" + cpp_comment(
                         "*** REPLAYED: these times come from a recording of another machine's GPU. Nothing "
                         "was measured or verified on the machine that wrote this file. ***");
    return text + "//\n";
}

}  // namespace

std::string export_heading(const Answer& answer, const MergedPlan& merged, const Launcher& launcher) {
    if (merged.winners.empty()) {
        Answer shown = answer;
        shown.winner.plan.lengths = launcher.interface.plan().lengths;
        return title_part(answer) + results_part(shown) + "//\n" + calling_part(launcher) +
               assumptions_part(answer);
    }
    std::string text =
        title_part(answer) + calling_part(launcher) + "//\n" +
        cpp_comment(
            "The launcher tries the winners below that were found on this kind of device, the "
            "nearest in size first, and then those from others of its architecture. If none "
            "applies, or this file was not built for that architecture, it runs the original.");
    for (const MergedWinner& part : merged.winners) {
        Answer own{.run = part.run, .winner = part.winner, .sizes = part.run.subject.sizes};
        own.winner.plan.call = merged.plan.call;
        text += "//\n" + results_part(own);
        for (const std::size_t k : part.routes)
            text += assumption_list(merged.plan.routes[k].label + " applies if:", merged.plan.routes[k],
                                    merged.plan.call);
    }
    for (const std::string& reason : merged.left_out) text += "//\n" + heading_row("Left out", reason);
    return text;
}

std::string beside_heading(const Answer& answer, const MergedPlan& merged, const Launcher& launcher) {
    const std::vector<int>& archs = launcher.interface.style().least_archs;
    const int least = archs.empty() ? 0 : std::ranges::max(archs);
    return export_heading(answer, merged, launcher) + "//\n" +
           cpp_comment(fmt::format("Include this at global scope, after your own {0}. It uses your types, "
                                   "helpers and variables, and "
                                   "your kernel as the original. It has a COPY of the kernel's body, so tune "
                                   "again after an edit; "
                                   "`warptune export --check` and warptune_add_kernel check for that.{1}",
                                   answer.winner.plan.call.kernel,
                                   least == 0 ? "" : fmt::format(" Build it for sm_{} or later.", least)));
}

std::string header_heading(const Answer& answer, const LauncherInterface& interface,
                           const HostFunction& geometry) {
    const Call& call = interface.plan().call;
    const std::string kernel =
        answer.needs == Needs::launch
            ? fmt::format("your own {}, as it is", call.kernel)
            : fmt::format("{} BUILT WITH THE VALUES BELOW, and is wrong for any other build", call.kernel);
    return title_part(answer) + results_part(answer) + "//\n" +
           cpp_comment(fmt::format("Given the original's launch and arguments, this gives a launch for {}:",
                                   kernel)) +
           geometry.declaration + extra_inputs(interface, geometry) +
           assumption_list(
               "It returns false, and you must launch the original as before, unless:", answer.route, call);
}

}  // namespace warptune
