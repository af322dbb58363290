#include "tuner/patch/tuned_source.hpp"

#include <algorithm>

#include "core/text_file.hpp"
#include "tuner/source/edits.hpp"

namespace warptune::patch {

TunedSource::TunedSource(const std::filesystem::path& main_file, const SourceFiles& files,
                         const Extraction& extraction, UsersFiles& users_files)
    : users_files_(users_files),
      main_file_(&users_files.open(main_file)),
      unit_(extract(files, extraction)),
      context_{.files = files.set()},
      preprocessed_(preprocess(files.set()->main_file(), extraction, context_)),
      code_(preprocessed_.expanded),
      outlines_(outline_file(code_, context_.store)) {
    const FileSet& set = *files.set();
    for (const std::filesystem::path& path : set.paths()) {
        if (path.native().starts_with(built_in_folder)) continue;
        const SourceFile* file = set.find(set.main_file(), {path.string()});
        if (file && !file->tokens.empty()) files_.push_back(file);
    }
}

std::filesystem::path TunedSource::path_of(const SourceFile& file) {
    return file.folder / std::filesystem::path(file.name).filename();
}

const UsersFile& TunedSource::on_disk(const SourceFile& file) const {
    return users_files_.open(path_of(file));
}

bool TunedSource::follows_arch() const {
    return std::ranges::any_of(declared(name().id, DeclarationKind::kernel), [&](const Outline* kernel) {
        return was_chosen_by_arch(preprocessed_, *kernel);
    });
}

const SourceFile* TunedSource::file_of(const Token& token) const {
    const auto found =
        std::ranges::find_if(files_, [&](const SourceFile* file) { return &file->name == token.place.file; });
    return found == files_.end() ? nullptr : *found;
}

std::optional<Spot> TunedSource::spot_of(const Token& name) const {
    const SourceFile* file = file_of(name);
    if (!file) return std::nullopt;
    const UsersFile& written = on_disk(*file);
    const TokenSpan tokens = written.tokens();
    for (std::size_t at = 0; at < tokens.size(); at++)
        if (tokens[at]->id == name.id && tokens[at]->place.line == name.place.line &&
            id_at(tokens, at + 1) == "("_id && tokens[written.line_start(at)]->id != "#"_id)
            return Spot{&written, at};
    return std::nullopt;
}

std::vector<const Outline*> TunedSource::declared(Symbol name, DeclarationKind kind) const {
    return outlines_named(outlines_, name, kind);
}

}  // namespace warptune::patch
