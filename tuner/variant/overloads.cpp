#include "tuner/variant/overloads.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/input_error.hpp"
#include "tuner/compile/first_compile.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

constexpr std::string_view marked_unit = "warptune_marked";

struct Definition {
    std::size_t number = 0;
    std::string declaration;
};

// A cast picks among overloads.
std::string address_of(const Program& program, const std::string& root) {
    const std::string name = function_name(root);
    std::string address = "&" + program.qualify(marked_unit, name);
    if (!root.ends_with(')')) return address;
    return fmt::format("static_cast<void (*){}>({})",
                       program.qualify(marked_unit, root.substr(root.find(name) + name.size())), address);
}

Definition find_definition(const Unit& marked, Compiler& compiler, const std::vector<std::string>& options,
                           int arch) {
    const std::string& root = marked.data().roots.front();
    const Program program({{std::string(marked_unit), marked}});
    CompileRequest request{.source = program.text(),
                           .names = {address_of(program, root)},
                           .options = options,
                           .arch = arch,
                           .ptx_only = true,
                           .with_nvcc = program.needs_nvcc()};
    const Binary binary = compiler.compile(request);
    if (binary.outcome == Binary::Outcome::lost) throw std::runtime_error(binary.log);
    if (binary.built()) {
        const std::string& symbol = binary.symbols.front();
        const std::size_t mark =
            binary.ptx.find(definition_mark, binary.ptx.find(fmt::format(".entry {}(", symbol)));
        if (mark != std::string::npos)
            return {std::stoul(binary.ptx.substr(mark + definition_mark.size(), 9)),
                    name_outside_unit(symbol, marked_unit)};
    }
    request.names.clear();
    if (const Binary alone = compiler.compile(request); !alone.built()) {
        if (!request.with_nvcc && !compiler.info().nvcc.empty())
            return find_definition(for_nvcc(marked, "NVRTC refuses it"), compiler, options, arch);
        throw InputError(fmt::format("{} does not compile: {}", root, main_error(program.cite(alone.log))));
    }
    const std::string place = marked.kernel().names[0]->place.text();
    if (marked.choices().empty())
        throw InputError(fmt::format("{}: the kernel does not take the parameters of '{}'", place, root));
    throw InputError(fmt::format("{}: '{}' does not name exactly one kernel; choose among '{}'", place, root,
                                 fmt::join(marked.choices(), "', '")));
}

}  // namespace

std::string name_outside_unit(const std::string& symbol, std::string_view unit) {
    std::string name = source_name(symbol);
    const std::string prefix = fmt::format("{}::", unit);
    for (std::size_t at = 0; (at = name.find(prefix)) != std::string::npos;) name.erase(at, prefix.size());
    return name;
}

ChosenKernel extract_kernel(const SourceFiles& files, Extraction extraction, Compiler& compiler,
                            const std::vector<std::string>& options, int arch) {
    const std::string root = extraction.roots.at(0);
    const Unit whole = extract(files, extraction);
    if (whole.choices().empty() && !root.ends_with(')')) return {{whole, root}};

    Extraction marking = extraction;
    marking.marks_definitions = true;
    const Definition definition = find_definition(extract(files, marking), compiler, options, arch);
    extraction.definition = definition.number;
    // The name as it was given stays a root, so that its macros count as used.
    extraction.roots.push_back(root);
    std::string& name = extraction.roots.front();
    name = function_name(root);
    if (!name.ends_with('>')) name = function_name(definition.declaration);  // with what was deduced
    Unit unit = extract(files, extraction);
    if (name.ends_with('>') && unit.kernel_parts().template_header.empty()) {
        name.erase(name.find('<'));
        unit = extract(files, extraction);
    }
    return {{unit, name}, definition.declaration};
}

}  // namespace warptune
