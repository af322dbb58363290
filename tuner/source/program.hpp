// Several units as one source text.
#pragma once

#include "tuner/source/sharing.hpp"

namespace warptune {

inline constexpr std::string_view program_file = "warptune_program.cu";

// The system's headers that the units need, after the macros that configure them.
void write_includes(const std::vector<NamedUnit>& units, Listing& out);

// One translation unit that nvcc accepts, and NVRTC too unless a unit needs nvcc.
class Program {
public:
    // What the units have in common stands once, where the user put it; kernels, and whatever
    // differs, go into each unit's namespace. Macros are undefined again at the end.
    explicit Program(const std::vector<NamedUnit>& units);
    // Only what is the unit's own, in its namespace. The rest, and the headers, must stand before it.
    Program(const NamedUnit& unit, Sharing sharing);

    const std::string& text() const { return listing_.text(); }
    bool needs_nvcc() const { return needs_nvcc_; }
    // How code that follows text() spells one of a unit's names: "tuned::dsp::energy<__half, 3>".
    // It takes types too, and replaces the unit's macros.
    std::string qualify(std::string_view unit, std::string_view name) const;
    // Where a line of text() came from. It lasts as long as the units.
    SourcePlace origin(std::size_t line) const { return listing_.origin(line); }
    // A compiler's log about text(), which it knew as `program_file`, citing the user's files and lines.
    // Where a name is undefined, notes follow on host code that was left out and headers that are missing.
    std::string cite(std::string_view log) const;

private:
    std::vector<NamedUnit> units_;
    Sharing sharing_;
    Listing listing_;
    bool needs_nvcc_ = false;
};

}  // namespace warptune
