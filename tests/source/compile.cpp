#include "tests/source/compile.hpp"

#include <nvrtc.h>

namespace warptune::testing {

Unit unit_from_file(const std::filesystem::path& file, const std::string& kernel, const Macros& macros) {
    return extract(SourceFiles(file, {}),
                   {.roots = {kernel}, .macros = macros, .arch = 75, .cuda_version = 13000});
}

Unit unit_from_text(std::string_view text, const std::string& kernel, const Macros& macros) {
    return unit_from_file(Scratch().write("app.cu", text), kernel, macros);
}

std::string text_of(const Unit& unit) {
    return Program({{"only", unit}}).text();
}

std::size_t occurrences(std::string_view text, std::string_view part) {
    std::size_t count = 0;
    for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        count++;
    return count;
}

Compiled compile(const std::vector<NamedUnit>& units, std::string_view after) {
    const Program program(units);
    std::vector<const char*> names;
    std::vector<const char*> texts;
    for (const auto& [name, text] : stand_in_headers()) {
        names.push_back(name.c_str());
        texts.push_back(text.c_str());
    }
    nvrtcProgram handle = nullptr;
    nvrtcCreateProgram(&handle, (program.text() + std::string(after)).c_str(),
                       std::string(program_file).c_str(), static_cast<int>(names.size()), texts.data(),
                       names.data());
    for (const NamedUnit& named : units)
        nvrtcAddNameExpression(handle, program.qualify(named.name, named.unit.data().roots[0]).c_str());

    std::vector<const char*> options{"-arch=compute_75", "-I" WARPTUNE_CUDA_INCLUDE_DIR,
                                     "-I" WARPTUNE_CUDA_INCLUDE_DIR "/cccl"};
    const std::string overloads = "--pre-include=" + std::string(overloads_header);
    options.push_back(overloads.c_str());
    int major = 0;
    int minor = 0;
    nvrtcVersion(&major, &minor);
    if (major * 100 + minor >= 1209) options.push_back("--no-cache");
    const bool failed =
        nvrtcCompileProgram(handle, static_cast<int>(options.size()), options.data()) != NVRTC_SUCCESS;

    std::size_t size = 0;
    (failed ? nvrtcGetProgramLogSize : nvrtcGetPTXSize)(handle, &size);
    std::string output(size, '\0');
    (failed ? nvrtcGetProgramLog : nvrtcGetPTX)(handle, output.data());
    nvrtcDestroyProgram(&handle);
    std::erase(output, '\0');
    return failed ? Compiled{.errors = program.cite(output)} : Compiled{.ptx = output};
}

}  // namespace warptune::testing
