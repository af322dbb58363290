// A file's functions and classes before anything is left out, with the classes that they stand in.
#pragma once

#include "tuner/source/outline.hpp"
#include "tuner/source/preprocessor.hpp"

namespace warptune {

struct Defined {
    Outline outline;
    std::vector<Outline> classes;  // outermost first
    // With namespaces and classes, and with no template arguments or spaces: "dsp::Filter::operator()".
    std::string name;
};

class WholeFile {
public:
    WholeFile(const SourceFiles& files, const Extraction& extraction);
    WholeFile(const WholeFile&) = delete;
    WholeFile& operator=(const WholeFile&) = delete;

private:
    void add(const Outline& outline, std::vector<Outline> classes, const std::string& prefix);

    SourceContext context_;

public:
    const Preprocessed source;
    const Code code;
    const std::vector<Outline> outlines;
    std::vector<Defined> functions;
    std::vector<Defined> types;
    Tokens constants;  // the names of constexpr variables outside functions and classes
};

// "dsp::Pair::first" from "dsp::Pair<float>::first".
std::string without_template_arguments(std::string_view name);

}  // namespace warptune
