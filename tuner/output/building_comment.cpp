// The part of a heading that says how to build the file.
#include <fmt/format.h>

#include <algorithm>

#include "core/sizes.hpp"
#include "tuner/output/heading.hpp"
#include "tuner/source/nvcc_options.hpp"

namespace warptune {
namespace {

std::string shell_word(std::string_view word) {
    constexpr std::string_view special = " \t\n'\"\\$`!*?[](){}<>|&;#~";
    if (word.find_first_of(special) == std::string_view::npos) return std::string(word);
    std::string quoted = "'";
    for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
    return quoted + "'";
}

std::string nvcc_command(const Plan& plan, const MergedPlan& merged,
                         const std::vector<std::string>& options) {
    std::set<int> archs;
    for (const MergedWinner& part : merged.winners) archs.insert(part.run.device.arch);
    if (archs.empty()) archs.insert(plan.arch);
    std::string nvcc = "nvcc";
    for (const int arch : archs)
        nvcc += fmt::format(archs.size() == 1 ? fmt::runtime(" -arch=sm_{}")
                                              : fmt::runtime(" -gencode=arch=compute_{0},code=sm_{0}"),
                            target_name(plan.options, arch));
    if (archs.size() > 1)
        nvcc += fmt::format(" -gencode=arch=compute_{0},code=compute_{0}",
                            target_name(plan.options, *archs.begin()));
    // Where the host's compiler lies is the tuning machine's own affair.
    for (const std::string& option : options)
        if (!option.starts_with("-ccbin=/")) nvcc += " " + shell_word(option);
    return nvcc;
}

// nvcc knows only .cu as CUDA, and would take a leading dash for an option's.
std::string input_words(const std::filesystem::path& file) {
    const std::string name = file.filename();
    return (file.extension() == ".cu" ? "" : "-x cu ") +
           shell_word(name.starts_with('-') ? "./" + name : name);
}

}  // namespace

std::string building_comment(const Answer& answer, const MergedPlan& merged,
                             const std::vector<std::string>& nvcc_options, const ExportOptions& options) {
    const Call& call = answer.winner.plan.call;
    const std::string nvcc = nvcc_command(answer.winner.plan, merged, nvcc_options);
    const std::string file = input_words(options.file);
    std::string text;
    if (options.part != ExportPart::selftest)
        text = cpp_comment("Build it, or #include it in one of your .cu files:") +
               cpp_commented_command(nvcc + " -c " + file);
    if (options.part == ExportPart::without_selftest) return text;
    if (has_indirect_memory(call))
        return text +
               cpp_comment(
                   "It has no self-test, which could not rebuild its textures or pointers in buffers.");
    std::string sizes;
    for (const auto& [name, value] : answer.sizes)
        if (carrier(call, name)) sizes += fmt::format(" [{}=N]", name);
    const bool is_on_device = std::ranges::all_of(
        call.buffers, [](const Buffer& buffer) { return buffer.memory == Buffer::Memory::device; });
    return text +
           cpp_comment(fmt::format("Check {} against the original, and time both{}:",
                                   options.part == ExportPart::whole ? "it" : "the export",
                                   is_on_device ? "" : ", in device memory and so not as it was tuned")) +
           cpp_commented_command(fmt::format("{} {}{} -o selftest", nvcc,
                                             options.part == ExportPart::whole ? "-DWARPTUNE_SELFTEST " : "",
                                             file)) +
           cpp_commented_command("./selftest [--no-timing]" + sizes);
}

}  // namespace warptune
