#include "tuner/compile/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "core/hash.hpp"
#include "tuner/ptx/facts.hpp"

namespace warptune {
namespace {

constexpr std::size_t max_detail_bytes = 4000;

std::vector<NamedUnit> units_of(const std::vector<NamedSource>& sources) {
    std::vector<NamedUnit> units;
    units.reserve(sources.size());
    for (const NamedSource& named : sources) units.push_back({named.unit_name, named.source.unit});
    return units;
}

// ptxas reports "Compiling entry function 'NAME' ... Used 32 registers, 4096 bytes smem".
std::size_t reported_usage(std::string_view log, const std::string& symbol, std::string_view unit) {
    const std::size_t used = log.find("Used ", log.find(fmt::format("entry function '{}'", symbol)));
    if (used == std::string_view::npos) return 0;
    const std::string_view line = log.substr(used, log.find('\n', used) - used);
    const std::size_t end = line.find(unit);
    if (end == std::string_view::npos) return 0;
    std::size_t amount = 0;
    std::from_chars(line.data() + line.rfind(' ', end - 1) + 1, line.data() + end, amount);
    return amount;
}

Kernel failed_kernel(const Program& program, const std::string& log) {
    // ptxas has no code for this, only words.
    const std::size_t limit = log.find("uses too much shared data");
    if (limit != std::string::npos)
        return {.status = Status::resource_limit,
                .detail = "static shared memory: it " + log.substr(limit, log.find('\n', limit) - limit)};
    // Cut first, since the notes that explain a flood of errors go at the end.
    std::string cited = program.cite(std::string_view(log).substr(0, max_detail_bytes));
    cited.resize(cited.find_last_not_of("\n ") + 1);
    return {.status = Status::compile_error, .detail = std::move(cited)};
}

}  // namespace

std::shared_ptr<const Module> make_module(const Binary& binary) {
    const std::string& image = binary.cubin.empty() ? binary.ptx : binary.cubin;
    return std::make_shared<const Module>(Module{hash_text(image), image});
}

KernelProgram::KernelProgram(std::vector<NamedSource> sources, const std::string& extra_source,
                             const std::vector<std::string>& extra_names)
    : sources_(std::move(sources)), program_(units_of(sources_)), text_(program_.text() + extra_source) {
    for (const auto& [unit_name, source] : sources_) {
        names_.push_back(program_.qualify(unit_name, source.name));
        for (const std::string& symbol : source.symbols)
            names_.push_back("&" + program_.qualify(unit_name, symbol));
        for (const std::string& kernel : source.further_kernels)
            names_.push_back(program_.qualify(unit_name, kernel));
    }
    names_.insert(names_.end(), extra_names.begin(), extra_names.end());
}

CompileRequest KernelProgram::request(std::vector<std::string> options, int arch) const {
    return {.source = text_,
            .names = names_,
            .options = std::move(options),
            .arch = arch,
            .with_nvcc = program_.needs_nvcc()};
}

std::vector<Kernel> KernelProgram::kernels(const Binary& binary) const {
    if (binary.outcome == Binary::Outcome::lost)
        return {sources_.size(),
                {.status = Status::compile_error, .detail = binary.log, .is_transient = true}};
    if (!binary.built()) return {sources_.size(), failed_kernel(program_, binary.log)};
    const auto module = make_module(binary);
    std::vector<Kernel> result;
    std::size_t next = 0;
    const auto next_kernel = [&](const KernelSource& source, const std::string& name) {
        const std::string& symbol = binary.symbols[next];
        Kernel kernel{.module = module, .entry = {names_[next++], symbol}};
        kernel.parameter_sizes = ptx_parameter_sizes(binary.ptx, symbol);
        kernel.code_hash = code_hash(binary.ptx, binary.cubin, symbol);
        if (kernel.code_hash.empty()) kernel.code_hash = hash_text(source.unit.fingerprint() + name);
        kernel.registers = static_cast<int>(reported_usage(binary.log, symbol, " registers"));
        kernel.static_shared_bytes = reported_usage(binary.log, symbol, " bytes smem");
        return kernel;
    };
    for (const NamedSource& named : sources_) {
        Kernel kernel = next_kernel(named.source, named.source.name);
        for (const std::string& symbol : named.source.symbols) {
            kernel.symbols[symbol] = {names_[next].substr(1), binary.symbols[next]};
            next++;
        }
        for (const std::string& name : named.source.further_kernels)
            kernel.further.push_back(next_kernel(named.source, name));
        result.push_back(std::move(kernel));
    }
    if (std::ranges::none_of(sources_, &KernelSource::is_rewritten, &NamedSource::source)) return result;
    std::vector<Kernel*> all;
    for (Kernel& kernel : result) {
        all.push_back(&kernel);
        for (Kernel& further : kernel.further) all.push_back(&further);
    }
    std::vector<std::string> symbols;
    symbols.reserve(all.size());
    for (const Kernel* kernel : all) symbols.push_back(kernel->entry.symbol);
    std::vector<Conduct> conducts = conduct_of(binary.ptx, symbols);
    for (std::size_t k = 0; k < all.size(); k++) all[k]->conduct = std::move(conducts[k]);
    return result;
}

Entry KernelProgram::extra_entry(const Binary& binary, const std::string& name) const {
    return {name, binary.symbols.at(std::ranges::find(names_, name) - names_.begin())};
}

}  // namespace warptune
