#include "tuner/patch/generated.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/hash.hpp"
#include "core/input_error.hpp"
#include "core/sizes.hpp"
#include "core/units.hpp"
#include "tuner/output/beside.hpp"
#include "tuner/output/cpp_text.hpp"
#include "tuner/patch/embedded.hpp"
#include "tuner/patch/text_digest.hpp"
#include "tuner/source/later_overloads.hpp"
#include "tuner/source/nvcc_options.hpp"
#include "tuner/source/patch_mark.hpp"

namespace warptune::patch {
namespace {

std::string heading(const KernelWinners& winners, const TunedSource& source) {
    std::string text = fmt::format("{}\n//\n", patch_mark);
    for (const Answer& answer : winners.answers) {
        const Winner& winner = answer.winner;
        if (winner.plan.routes.empty()) continue;
        text += cpp_comment(fmt::format("{} on {} at {}: {} in place of {}, {:.2f}x.",
                                        winner.plan.call.kernel, describe(answer.run.device),
                                        describe(answer.run.subject.sizes), time_text(winner.time_us.value),
                                        time_text(winner.original_time_us.value), winner.speedup.value));
        if (winner.plan.reorders_sums)
            text += cpp_comment("It adds floats in another order, which changes their rounding.");
        if (winner.plan.narrows_doubles)
            text += cpp_comment("It computes in float what the original does in double.");
    }
    return text + "//\n" +
           cpp_comment(fmt::format("This is a copy of the kernel's code. Edit the kernel in your own file: "
                                   "it then runs as written, and "
                                   "says so, until you run `warptune tune` and `warptune apply` again. If "
                                   "this file no longer compiles, "
                                   "delete the line of {} that includes it.",
                                   source.main_file().path().string()));
}

void require_embeddable(const UsersFile& file) {
    if (file.path().string().find_first_of("\"\\\n") != std::string::npos)
        throw InputError(
            fmt::format("the name of {} has a quote, a backslash or a line end, which the assembler "
                        "cannot be given",
                        file.path().string()));
}

// Those of every branch. One that is not defined here, and whose name the kernel's code still has, is the
// compiler's.
std::set<std::string> users_macros(const TunedSource& source) {
    const Unit& unit = source.unit();
    std::set<std::string> names;
    for (const SourceFile* file : source.files())
        for (const Directive& directive : file->directives) {
            if (!directive.macro) continue;
            const Token& name = *directive.macro->name;
            const Macro* last = unit.data().context->macros.find(name.id);
            const auto has_name = [&](const Declaration& one) {
                return contains_token(one.expanded, name.id);
            };
            if ((last && last->source != MacroSource::compiler) ||
                std::ranges::none_of(unit.declarations(), has_name))
                names.emplace(name.text());
        }
    return names;
}

std::string currency_check(const std::string& function, const std::string& kernel, const Watch& watch,
                           const Edits& edits) {
    std::string embeds, texts, macros;
    for (const auto& [file, is_whole] : watch.files) {
        const std::string path = file->path();
        const std::string symbol = fmt::format("warptune_text_{:.8}", hash_text(path));
        const std::string text = edits.contains(file) ? edited_text(*file, edits.at(file)) : file->bytes();
        PassageReader reader(text.data(), text.data() + text.size(),
                             is_whole ? nullptr : watch.names.c_str());
        embeds += fmt::format("WARPTUNE_EMBED({}, {})\n", symbol, cpp_string(path));
        texts += fmt::format("        {{{}, WARPTUNE_TEXT({}), {}, {:#x}}},\n", cpp_string(path), symbol,
                             is_whole ? "nullptr" : "warptune_names", reader.digest());
    }
    for (const auto& [use, value] : watch.macros)
        macros += fmt::format("        {{{}, WARPTUNE_SPELL({}), {}}},\n", cpp_string(use), use,
                              value ? fmt::format("WARPTUNE_SPELL({})", *value) : cpp_string(use));
    return fmt::format(
        "{}\nstatic bool {}() {{\n    const char* const warptune_names = {};\n    "
        "static_cast<void>(warptune_names);\n"
        "    static const bool warptune_answer = warptune::is_current({}, {{\n{}    }}, {{\n{}    }});\n"
        "    return warptune_answer;\n}}\n",
        embeds, function, cpp_string(watch.names), cpp_string(kernel), texts, macros);
}

// With other macros the copy might not compile, and one source is often built with several.
std::string unless_macros_differ(const std::string& code, const std::string& variable,
                                 const std::string& kernel, const Watch& watch) {
    std::string text = "#ifndef __CUDACC__\n";
    for (const auto& [use, value] : watch.macros) {
        const std::string name = use.substr(0, use.find('('));
        std::string differs = fmt::format("{}defined({})", value ? "!" : "", name);
        if (value && name == use && parse_number<int>(*value))
            differs += fmt::format(" || ({} + 0) != {}", name, *value);
        text += fmt::format("#elif {}\nstatic const bool {} = warptune::step_aside({}, {});\n", differs,
                            variable, cpp_string(kernel), cpp_string(name));
    }
    return fmt::format("{}#else\n\n{}\n#endif\n", text, code);
}

}  // namespace

const std::string& shared_text() {
    static const std::string text = [] {
        const std::string_view digest = find_embedded(patch_files(), "text_digest.hpp").value();
        constexpr std::string_view once = "#pragma once\n";
        return fmt::format(
            "{}\n#if defined(__CUDACC__) && !defined(WARPTUNE_PATCH_HEADER)\n#define "
            "WARPTUNE_PATCH_HEADER\n{}\n{}\n#endif\n",
            patch_mark, digest.substr(digest.find(once) + once.size()),
            find_embedded(patch_files(), "launch.cuh").value());
    }();
    return text;
}

std::filesystem::path generated_path(const UsersFile& main_file, const std::string& name) {
    const std::string stem =
        cpp_identifier(std::filesystem::path(main_file.path()).replace_extension().string());
    return fmt::format("{}.d/{}.{}.cuh", shared_header, stem, cpp_identifier(name));
}

GeneratedFile::GeneratedFile(const KernelWinners& winners, const TunedSource& source)
    : kernel_(winners.name),
      prefix_(cpp_identifier(winners.name) + "_tuned"),
      watch_(watch_of(source)),
      heading_(heading(winners, source)) {
    for (const auto& [file, is_whole] : watch_.files) require_embeddable(*file);
    for (const std::string& standard : option_values(winners.origin.options, "--std"))
        if (standard == "c++03" || standard == "c++11")
            throw InputError(fmt::format("it is built as {}, and its winner needs c++14 or later", standard));
    const auto clashes = [&](const Token* token) { return token->text().starts_with(prefix_); };
    while (std::ranges::any_of(source.code().tokens, clashes)) prefix_ += "_too";
    BesideOptions options{
        .name = prefix_, .macros = users_macros(source), .follows_arch = source.follows_arch()};
    for (const auto& macro : winners.origin.readings.at(0).macros) options.macros.insert(macro.first);
    // The watch holds them all, and lets the build go on.
    options.redefined_macros = options.macros;
    const BesideCode beside = beside_code(winners.answers, options);
    require_same_overloads(source.unit(), source.code(), source.outlines(), beside.code);
    for (const std::string& winner : beside.left_out) warnings_.push_back("leaving out " + winner);
    const Origin& origin = winners.origin;
    if (beside.least_arch > 0 && (first_option(origin.options, OptionRole::architecture).empty() ||
                                  program_archs(origin.options, origin.arch).running < beside.least_arch))
        warnings_.push_back(
            fmt::format("its winner runs only in a build for sm_{} or later", beside.least_arch));
    // A rewritten body can leave a variable unused.
    constexpr std::string_view with_pragmas = "#ifdef __NVCC_DIAG_PRAGMA_SUPPORT__\n";
    launcher_ = fmt::format(
        "{0}\n{1}#pragma nv_diagnostic push\n#pragma nv_diag_suppress 177, 550\n#endif\n\n{2}\n"
        "{1}#pragma nv_diagnostic pop\n#endif\n",
        beside.includes, with_pragmas, beside.code);

    std::vector<std::string> types;
    for (const Parameter& parameter : winners.answers.front().winner.plan.call.parameters)
        types.push_back(parameter.type.spelling);
    entry_ = cpp_list("static const warptune::PatchedKernelOf<", types, ">\n") +
             cpp_list(fmt::format("    {}_entry(", prefix_),
                      {cpp_string(kernel_), beside.original, beside.launcher, prefix_ + "_is_current",
                       fmt::format("[]() -> const char* {{ return {}_route; }}", prefix_)},
                      ");\n");
}

std::string GeneratedFile::text(const Edits& edits) const {
    const std::string code = fmt::format(
        "{}\n{}\n{}", launcher_, currency_check(prefix_ + "_is_current", kernel_, watch_, edits), entry_);
    return fmt::format("{}#pragma once\n\n#include \"../{}\"\n\n{}", heading_, shared_header,
                       unless_macros_differ(code, prefix_ + "_entry", kernel_, watch_));
}

std::string gain_comment(const KernelWinners& winners) {
    std::map<std::string, std::pair<double, double>> by_device;
    for (const Answer& answer : winners.answers) {
        if (answer.winner.plan.routes.empty()) continue;
        const double gain = answer.winner.speedup.value;
        auto& [least, most] = by_device.try_emplace(answer.run.device.name, gain, gain).first->second;
        least = std::min(least, gain);
        most = std::max(most, gain);
    }
    std::vector<std::string> gains;
    gains.reserve(by_device.size());
    for (const auto& [device, range] : by_device)
        gains.push_back(fmt::format("{}{:.2f}x on {}",
                                    range.first < range.second ? fmt::format("{:.2f}x to ", range.first) : "",
                                    range.second, device));
    return "// " + std::string(trimmed(
                       cpp_commented_command(fmt::format("warptune: {}", fmt::join(gains, ", "))).substr(2)));
}

}  // namespace warptune::patch
