#include "tuner/patch/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/input_error.hpp"
#include "core/text_file.hpp"
#include "tuner/compile/open_source.hpp"
#include "tuner/patch/generated.hpp"
#include "tuner/patch/in_place.hpp"
#include "tuner/patch/routing.hpp"
#include "tuner/source/patch_mark.hpp"

namespace warptune::patch {
namespace {

// Nothing if there is no such file.
std::optional<std::string> earlier_text(const std::filesystem::path& file) {
    if (!std::filesystem::exists(file)) return std::nullopt;
    std::string text = read_file_bytes(file);
    if (!decode_source(text, file.string()).starts_with(patch_mark))
        throw InputError(fmt::format("{} is in the way, and warptune did not write it", file.string()));
    return text;
}

class PatchMaker {
public:
    PatchMaker(const std::filesystem::path& database, Compiler& compiler)
        : database_(database), compiler_(compiler) {}

    KernelPatch add(const std::string& name) {
        KernelPatch result{.name = name};
        try {
            KernelWinners winners = winners_of(database_, name);
            for (const std::string& winner : winners.left_out)
                result.warnings.push_back("leaving out " + winner);
            result.kind = add(winners, result.warnings);
            if (!winners.has_gain())
                result.reason = fmt::format("{} stays as written: {}", name, winners.why_no_gain);
        } catch (const InputError& refusal) {
            result.reason = fmt::format("{} cannot be patched: {}", name, refusal.what());
        }
        return result;
    }

    std::vector<FileChange> changes() const {
        std::vector<FileChange> all;
        const auto change = [&](const std::filesystem::path& path, std::optional<std::string> before,
                                std::optional<std::string> after) {
            if (before != after) all.push_back({path, std::move(before), std::move(after)});
        };
        // Only now, since a digest is of the text with every kernel's edits.
        if (!copies_.empty()) change(shared_header, earlier_text(shared_header), shared_text());
        for (const Copy& copy : copies_) change(copy.path, earlier_text(copy.path), copy.file.text(edits_));
        const auto generated = std::ssize(all);
        for (const auto& [file, edits] : edits_)
            change(file->path(), file->bytes(), edited_text(*file, edits));
        std::ranges::sort(all.begin() + generated, all.end(), {}, &FileChange::path);
        for (const std::filesystem::path& path : outdated_) change(path, earlier_text(path), std::nullopt);
        return all;
    }

private:
    struct Copy {
        std::filesystem::path path;
        GeneratedFile file;
    };

    KernelPatch::Kind add(const KernelWinners& winners, std::vector<std::string>& warnings) {
        const Origin& origin = winners.origin;
        const Reading& reading = origin.readings.at(0);
        const std::filesystem::path problem_file = winners.answers.front().run.subject.path;
        if (origin.is_of_program &&
            std::filesystem::path(reading.source).parent_path() == problem_file.parent_path() / "data") {
            if (!winners.has_gain()) return KernelPatch::Kind::no_gain;
            throw InputError(
                "it takes a lambda, or calls device functions of another file; use `warptune run`");
        }
        const std::vector<std::filesystem::path> include_dirs(origin.include_dirs.begin(),
                                                              origin.include_dirs.end());
        const TunedSource source(
            reading.source, open_source(reading.source, include_dirs, origin.options, origin.arch, compiler_),
            {.roots = {reading.roots.at(0)},
             .macros = reading.macros,
             .arch = origin.arch,
             .cuda_version = origin.cuda_version},
            files_);
        const UsersFile& main_file = source.main_file();
        const std::filesystem::path path = generated_path(main_file, winners.name);
        if (winners.has_gain() && !main_file.is_in_reach())
            throw InputError(
                fmt::format("its source, {}, is outside the current folder; run `warptune apply` from one "
                            "that holds it",
                            main_file.path().string()));
        const bool had_file = earlier_text(path).has_value();

        const Launches launches = winners.has_gain() ? find_launches(source, folder_) : Launches();
        std::optional<Edits> edits = winners.has_gain() ? edits_in_place(winners, source, launches) : Edits();
        const KernelPatch::Kind kind = !winners.has_gain() ? KernelPatch::Kind::no_gain
                                       : edits             ? KernelPatch::Kind::in_place
                                                           : KernelPatch::Kind::generated;
        if (!edits) {
            std::ranges::copy(route_launches(source, launches, edits.emplace()),
                              std::back_inserter(warnings));
            include_generated(main_file, path, gain_comment(winners), *edits);
            earlier_text(shared_header);
            copies_.push_back({path, GeneratedFile(winners, source)});
            std::ranges::copy(copies_.back().file.warnings(), std::back_inserter(warnings));
        } else if (had_file) {
            drop_include(main_file, path, *edits);
            outdated_.push_back(path);
        }
        for (auto& [file, more] : *edits) edits_[file].merge(more);
        return kind;
    }

    const std::filesystem::path& database_;
    Compiler& compiler_;
    UsersFiles files_;
    FolderFiles folder_{files_};
    Edits edits_;
    std::vector<Copy> copies_;
    std::vector<std::filesystem::path> outdated_;
};

}  // namespace

Patch make_patch(const std::filesystem::path& database, std::vector<std::string> names, Compiler& compiler) {
    const Catalog catalog(database);
    if (names.empty()) names = last_tuned(catalog);
    for (const std::string& name : names) catalog.list(name);
    PatchMaker maker(database, compiler);
    Patch patch;
    for (const std::string& name : std::set(names.begin(), names.end()))
        patch.kernels.push_back(maker.add(name));
    patch.changes = maker.changes();
    return patch;
}

}  // namespace warptune::patch
