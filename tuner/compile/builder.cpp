#include "tuner/compile/builder.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/hash.hpp"
#include "db/json.hpp"
#include "tuner/compile/toolkit.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Conduct, written, read_as_constant, roundings, decides_by_floats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Kernel, entry, symbols, parameter_sizes, code_hash, registers,
                                   static_shared_bytes, conduct, further)

namespace {

// Keeps host memory flat in a long run; older kernels come from the disk again.
constexpr std::size_t kernels_in_memory = 1024;

// On disk, a module is a line of JSON about its kernels and then its image.
struct CachedModule {
    nlohmann::json contents;
    std::shared_ptr<const Module> module;
};

std::string cache_bytes(const nlohmann::json& contents, const Module& module) {
    return contents.dump() + '\n' + module.image;
}

std::optional<CachedModule> read_cached(const DiskCache& cache, const std::string& key) {
    const std::optional<std::string> bytes = cache.get(key);
    if (!bytes) return std::nullopt;
    const std::size_t line_end = bytes->find('\n');
    CachedModule cached{nlohmann::json::parse(bytes->substr(0, line_end), nullptr, false)};
    if (!cached.contents.contains(key)) return std::nullopt;
    cached.module = make_module({.cubin = bytes->substr(line_end + 1)});
    return cached;
}

}  // namespace

Builder::Builder(Compiler& compiler, DiskCache& cache, int arch, std::vector<std::string> options)
    : compiler_(compiler), cache_(cache), arch_(arch), options_(std::move(options)) {
    const CompilerInfo& info = compiler.info();
    std::error_code ignored;
    salt_ = hash_text(fmt::format("{} {} {} {} {} {} {}", WARPTUNE_VERSION, info.version, info.library,
                                  std::filesystem::file_size(info.library, ignored), info.makes_cubin, arch,
                                  stand_in_headers()));
    nvcc_salt_ = hash_text(salt_ + nvcc_identity(info.nvcc, options_));
}

std::shared_future<Kernel> Builder::find_or_claim(const KernelSource& source, std::vector<Claim>& claims) {
    // A header that only nvcc reads can change what the same code means.
    const std::string salt = why_nvcc(source.unit).empty()
                                 ? salt_
                                 : fmt::format("{} {}", nvcc_salt_, headers_for_nvcc(source.unit));
    const std::string key = hash_text(fmt::format("{} {} {} {} {} {} {}", salt, options_, source.is_rewritten,
                                                  source.unit.fingerprint(), source.name, source.symbols,
                                                  source.further_kernels));
    const std::lock_guard lock(mutex_);
    if (const auto found = recent_.find(key); found != recent_.end()) return found->second;
    claims.push_back({key, &source});
    recent_order_.push_back(key);
    if (recent_order_.size() > kernels_in_memory) {
        recent_.erase(recent_order_.front());
        recent_order_.pop_front();
    }
    return recent_[key] = claims.back().promise.get_future().share();
}

void Builder::forget(const std::string& key) {
    const std::lock_guard lock(mutex_);
    recent_.erase(key);
}

std::vector<Kernel> Builder::build(const std::vector<KernelSource>& sources) {
    std::vector<Claim> claims;
    std::vector<std::shared_future<Kernel>> futures;
    futures.reserve(sources.size());
    for (const KernelSource& source : sources) futures.push_back(find_or_claim(source, claims));

    // Every claim is settled before waiting for another thread's, so two threads cannot wait for each other.
    std::vector<Claim*> missing;
    for (Claim& claim : claims) {
        if (const auto cached = read_cached(cache_, claim.key)) {
            Kernel kernel = cached->contents.at(claim.key);
            kernel.module = cached->module;
            claim.promise.set_value(std::move(kernel));
        } else {
            missing.push_back(&claim);
        }
    }
    if (!missing.empty()) compile_together(missing);

    std::vector<Kernel> kernels;
    kernels.reserve(futures.size());
    for (const auto& future : futures) kernels.push_back(future.get());
    return kernels;
}

void Builder::compile_together(const std::vector<Claim*>& claims) {
    std::vector<NamedSource> sources;
    std::vector<std::string> keys;
    for (const Claim* claim : claims) {
        sources.push_back({"v" + claim->key.substr(0, 12), *claim->source});
        keys.push_back(claim->key);
    }
    const KernelProgram program(std::move(sources));
    const Binary binary = compiler_.compile(program.request(options_, arch_));
    if (!binary.built() && claims.size() > 1) {
        for (Claim* claim : claims) compile_together({claim});
        return;
    }
    if (binary.outcome == Binary::Outcome::lost) forget(keys.front());

    const std::vector<Kernel> kernels = program.kernels(binary);
    for (std::size_t k = 0; k < claims.size(); k++) claims[k]->promise.set_value(kernels[k]);
    if (!binary.built()) return;
    nlohmann::json contents;
    for (std::size_t k = 0; k < claims.size(); k++) contents[keys[k]] = kernels[k];
    cache_.put(keys, cache_bytes(contents, *kernels.front().module));
}

Helper Builder::build_helper(const std::string& source, const std::vector<std::string>& names) {
    const std::string key = hash_text(fmt::format("{} {} {}", salt_, names, source));
    {
        const std::lock_guard lock(mutex_);
        if (const auto found = helpers_.find(key); found != helpers_.end()) return found->second;
    }
    Helper helper;
    if (const auto cached = read_cached(cache_, key)) {
        helper = {cached->module, cached->contents.at(key)};
    } else {
        const Binary binary = compiler_.compile({.source = source, .names = names, .arch = arch_});
        if (!binary.built()) throw std::runtime_error("cannot compile warptune's own kernels: " + binary.log);
        helper = {make_module(binary), binary.symbols};
        cache_.put({key}, cache_bytes({{key, helper.symbols}}, *helper.module));
    }
    const std::lock_guard lock(mutex_);
    return helpers_.try_emplace(key, std::move(helper)).first->second;
}

}  // namespace warptune
