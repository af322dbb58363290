#include "tuner/explain/source_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <sstream>

#include "tuner/source/program.hpp"

namespace warptune {
namespace {

// The number by which .loc names the file that was compiled.
int program_file_number(const std::string& text) {
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream words(line);
        std::string directive;
        int number = 0;
        if (words >> directive >> number && directive == ".file" &&
            line.find(program_file) != std::string::npos)
            return number;
    }
    return -1;
}

// By where each .loc stands in the text. Code of a header counts for the user's line that it was inlined at.
std::map<std::size_t, SourcePlace> read_locations(const std::string& text, const Program& program) {
    using Location = std::array<int, 3>;  // file, line and column
    const auto read = [](const std::string& from) {
        Location location{};
        std::istringstream(from) >> location[0] >> location[1] >> location[2];
        return location;
    };
    constexpr std::string_view directive = "\t.loc\t", inlined = "inlined_at";
    const int own_file = program_file_number(text);
    std::map<Location, SourcePlace> latest;
    std::map<std::size_t, SourcePlace> places;
    for (std::size_t at = 0; (at = text.find(directive, at)) != std::string::npos;) {
        at += directive.size();
        const std::string line = text.substr(at, text.find('\n', at) - at);
        const Location location = read(line);
        SourcePlace place = location[0] == own_file ? program.origin(location[1]) : SourcePlace{};
        if (const std::size_t caller = line.find(inlined); !place.file && caller != std::string::npos)
            place = latest[read(line.substr(caller + inlined.size()))];
        places[at] = latest[location] = place;
    }
    return places;
}

}  // namespace

std::vector<std::string> instruction_keys(const ptx::Function& function) {
    std::vector<std::string> keys;
    std::map<std::string, std::pair<int, int>> counts;  // so far, and in all
    for (const ptx::Instruction& instruction : function.instructions)
        counts[keys.emplace_back(
                   fmt::format("{}.{}", instruction.opcode, fmt::join(instruction.modifiers, ".")))]
            .second++;
    for (std::string& key : keys) {
        auto& [seen, count] = counts[key];
        key = fmt::format("{} {} {} of {}", function.name, key, ++seen, count);
    }
    return keys;
}

SourceLines find_source_lines(const Generator& generator) try {
    const KernelSource& source = generator.examined().source;
    CompileRequest request =
        KernelProgram({{"original", source}}).request(generator.problem().options, generator.target().arch);
    request.options.emplace_back("--generate-line-info");
    request.ptx_only = true;
    const Binary binary = generator.compiler().compile(request);
    if (!binary.built()) return {};
    const Program program({{"original", source.unit}});
    const std::map<std::size_t, SourcePlace> places = read_locations(binary.ptx, program);
    const auto place_of = [&](std::string_view piece) -> std::size_t {
        return piece.data() - binary.ptx.data();
    };
    SourceLines lines;
    const ptx::Module module = ptx::parse_module(binary.ptx);
    for (const ptx::Function& function : module.functions) {
        const std::vector<std::string> keys = instruction_keys(function);
        for (std::size_t k = 0; k < keys.size(); k++) {
            // A function of the maths library has no .loc of its own.
            const auto next = places.upper_bound(place_of(function.instructions[k].text));
            if (next == places.begin()) continue;
            const auto& [at, place] = *std::prev(next);
            if (place.file && at > place_of(function.name)) lines[keys[k]] = {*place.file, place.line};
        }
    }
    return lines;
} catch (const std::runtime_error&) {
    return {};
}

}  // namespace warptune
