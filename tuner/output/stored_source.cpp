#include "tuner/output/stored_source.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <sstream>
#include <system_error>

#include "core/steps.hpp"

namespace warptune {
namespace {

SourceFiles as_source_files(const std::string& source) {
    std::string name = (std::filesystem::temp_directory_path() / "warptune-export-XXXXXX").string();
    const int descriptor = mkstemp(name.data());
    if (descriptor < 0) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    const auto discard = [descriptor](const char* file) {
        close(descriptor);
        unlink(file);
    };
    const std::unique_ptr<const char, decltype(discard)> file(name.c_str(), discard);
    if (write(descriptor, source.data(), source.size()) != std::ssize(source))
        throw std::runtime_error("cannot write " + name + "; is its disk full?");
    return {name, {}};
}

std::multiset<Symbol> original_declarations(const Plan& plan) {
    std::multiset<Symbol> hashes;
    const Unit unit = stored_unit(plan, plan.original);
    for (const Declaration& declaration : unit.declarations())
        if (!spell(declaration.expanded).starts_with("using ::")) hashes.insert(declaration.hash);
    return hashes;
}

}  // namespace

Unit stored_unit(const Plan& plan, const Route& route) {
    Extraction extraction{.arch = plan.arch};
    for (const Step& step : route.steps)
        if (step.kind == Step::Kind::launch) extraction.roots.push_back(step.entry.name);
    for (const auto& symbol : route.symbols) extraction.roots.push_back(symbol.second.name);
    return extract(as_source_files(plan.source), extraction);
}

bool same_original(const Plan& a, const Plan& b) {
    return first_launch(a.original).entry.name == first_launch(b.original).entry.name &&
           original_declarations(a) == original_declarations(b);
}

std::string with_arch_guards(const std::string& source,
                             const std::vector<std::pair<std::string, int>>& kernels) {
    const SourceFiles files = as_source_files(source);
    std::map<std::size_t, std::string> before_line;
    for (const auto& [name, arch] : kernels) {
        if (arch == 0) continue;
        const Unit unit = extract(files, {.roots = {name}});
        const TokenSpan body = unit.kernel_parts().written_body;
        // A body whose braces share their lines with its code stays as it is.
        if (body.size() < 3 || !body[1]->starts_line || !body.back()->starts_line) continue;
        before_line[body.front()->place.line + 1] =
            fmt::format("#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= {}\n", 10 * arch);
        before_line[body.back()->place.line] = "#endif\n";
    }
    std::istringstream lines(source);
    std::string guarded;
    std::size_t number = 0;
    for (std::string line; std::getline(lines, line);) guarded += before_line[++number] + line + "\n";
    return guarded;
}

}  // namespace warptune
