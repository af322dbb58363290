// What to take from which files.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warptune {

class FileSet;

// The #define lines of all macros that stand once nvcc has read this text. Nothing if it cannot.
using AskNvcc = std::function<std::optional<std::string>(const std::string& text)>;

// How the program was built.
struct BuildSettings {
    std::vector<std::string> options;  // a problem's
    AskNvcc ask_nvcc;                  // without it, the compiler's macros are guessed
};

// The files that a source includes, each read and tokenized once. Cheap to copy, and safe to share
// between threads.
class SourceFiles {
public:
    // <warptune/access.cuh> and the like come from the binary.
    SourceFiles(const std::filesystem::path& main_file,
                const std::vector<std::filesystem::path>& include_dirs, BuildSettings settings = {});

    // A text that includes no local header. `name` is for messages.
    static SourceFiles of_text(std::string name, std::string text);

    // The text of the main file and of every local header that it could include, under any macros.
    std::vector<std::string_view> texts() const;

    const std::shared_ptr<const FileSet>& set() const { return set_; }

private:
    explicit SourceFiles(std::shared_ptr<const FileSet> set) : set_(std::move(set)) {}

    std::shared_ptr<const FileSet> set_;
};

inline constexpr std::string_view definition_mark = "warptune_definition_";

struct Extraction {
    // C++ names whose declarations to keep, with all that they need: "dsp::energy<__half, 3>", "dsp::gain".
    // The first is the kernel. Namespaces may be left out where that is not ambiguous. Its
    // parameters' types may follow it: "amplify(Span, Bands)".
    std::vector<std::string> roots;
    // Name and replacement text. They win over the files' own #defines of those names.
    std::vector<std::pair<std::string, std::string>> macros;
    int arch = 0;          // 90 for sm_90; 0 leaves __CUDA_ARCH__ undefined, for a host build
    int cuda_version = 0;  // 13000

    // Which definition of the kernel's name to keep, counted from 0; by default all. It then is the only
    // one, and a specialisation becomes a plain function. Only a compiler can tell which a name stands for:
    std::optional<std::size_t> definition;
    // gives each definition a body that leaves `definition_mark` and its number in the PTX.
    bool marks_definitions = false;

    std::vector<std::string> further_kernels;  // to keep as well, for a route of several launches
};

}  // namespace warptune
