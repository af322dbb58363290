// A tuned kernel's files as they are now, read as the tuner read them.
#pragma once

#include "tuner/patch/users_file.hpp"
#include "tuner/source/preprocessor.hpp"
#include "tuner/source/unit.hpp"

namespace warptune::patch {

// A token of one of the user's files.
struct Spot {
    const UsersFile* file = nullptr;
    std::size_t token = 0;
};

class TunedSource {
public:
    // The extraction's first root is the kernel.
    TunedSource(const std::filesystem::path& main_file, const SourceFiles& files,
                const Extraction& extraction, UsersFiles& users_files);

    const UsersFile& main_file() const { return *main_file_; }
    const Unit& unit() const { return unit_; }
    const Token& name() const { return *unit_.kernel().names.front(); }

    // The main file, and all that it could include under any macros.
    const std::vector<const SourceFile*>& files() const { return files_; }
    static std::filesystem::path path_of(const SourceFile& file);
    const UsersFile& on_disk(const SourceFile& file) const;
    // Null for a token that no file of the user's holds.
    const SourceFile* file_of(const Token& token) const;
    // Where a name of the code was written, unless a macro made it.
    std::optional<Spot> spot_of(const Token& name) const;

    // All the live code, host code too.
    const Code& code() const { return code_; }
    const std::vector<Outline>& outlines() const { return outlines_; }
    // Whether a test of __CUDA_ARCH__ had a say in the kernel's own text.
    bool follows_arch() const;
    // The declarations and definitions of that name and kind, in any namespace.
    std::vector<const Outline*> declared(Symbol name, DeclarationKind kind) const;

private:
    UsersFiles& users_files_;
    const UsersFile* main_file_;
    Unit unit_;
    std::vector<const SourceFile*> files_;
    SourceContext context_;
    Preprocessed preprocessed_;
    Code code_;
    std::vector<Outline> outlines_;
};

}  // namespace warptune::patch
