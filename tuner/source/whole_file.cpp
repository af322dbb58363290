#include "tuner/source/whole_file.hpp"

namespace warptune {

WholeFile::WholeFile(const SourceFiles& files, const Extraction& extraction)
    : context_{.files = files.set()},
      source(preprocess(files.set()->main_file(), extraction, context_)),
      code(source.expanded),
      outlines(outline_file(code, context_.store)) {
    for (const Outline& outline : outlines) {
        add(outline, {}, prefix_of(outline.scope));
        if (outline.kind == DeclarationKind::variable && outline.is_constexpr)
            constants.insert(constants.end(), outline.names.begin(), outline.names.end());
    }
}

void WholeFile::add(const Outline& outline, std::vector<Outline> classes, const std::string& prefix) {
    constexpr std::size_t deepest_class = 100;
    if (outline.body == no_token || outline.is_broken || outline.names.empty() ||
        classes.size() > deepest_class)
        return;
    std::string name = prefix;
    for (const Token* qualifier : outline.qualifiers) name.append(qualifier->text()).append("::");
    if (outline.is_operator && outline.is_function()) {
        name += "operator";
        for (std::size_t at = outline.name_at; at < outline.parameters; at++) name += code.tokens[at]->text();
    } else {
        name += outline.names[0]->text();
    }
    (outline.is_function() ? functions : types).push_back({outline, classes, name});
    classes.push_back(outline);
    for (const Outline& member : outline_members(code, outline)) add(member, classes, name + "::");
}

std::string without_template_arguments(std::string_view name) {
    std::string bare;
    int depth = 0;
    for (const char c : name) {
        depth += c == '<' && !bare.ends_with("operator") && !bare.ends_with("operator<");
        if (depth == 0 && c != ' ') bare += c;
        depth -= c == '>' && depth > 0;
    }
    return bare;
}

}  // namespace warptune
