// The declarations that share a kernel's name: its overloads, specialisations and prototypes.
#pragma once

#include "tuner/source/edits.hpp"
#include "tuner/source/extraction.hpp"
#include "tuner/source/name_index.hpp"

namespace warptune {

struct KernelToKeep {
    std::size_t index = 0;  // of its outline
    std::vector<Edit> edits;
};

class Namesakes {
public:
    // `kernel` is one of them.
    Namesakes(const Code& code, const std::vector<Outline>& outlines, const NameIndex& index,
              std::size_t kernel);

    // Whether the name alone could stand for anything but its one plain definition.
    bool need_choice() const;
    // Each definition as a problem file could name it: "amplify(Span, Bands)".
    std::vector<std::string> spellings() const;
    std::size_t definition(std::size_t number) const { return definitions_.at(number); }

    // As Extraction::definition and Extraction::marks_definitions ask.
    std::vector<KernelToKeep> to_keep(const Extraction& extraction) const;

private:
    std::vector<std::string> parameter_types(const Outline& kernel) const;
    bool is_specialisation(const Outline& kernel) const;
    std::vector<Edit> as_only_definition(const Outline& kernel) const;

    const Code& code_;
    const std::vector<Outline>& outlines_;
    std::string name_;
    std::vector<std::size_t> definitions_;
    std::vector<std::size_t> prototypes_;
};

}  // namespace warptune
