// Turns sources into kernels with as little compiling as it can: in batches, and each source only once.
#pragma once

#include <deque>
#include <future>
#include <map>
#include <mutex>

#include "tuner/compile/disk_cache.hpp"
#include "tuner/compile/kernel.hpp"

namespace warptune {

// A program of warptune's own, with the symbols of the kernels asked for.
struct Helper {
    std::shared_ptr<const Module> module;
    std::vector<std::string> symbols;
};

// Safe to call from many threads if the compiler is.
class Builder {
public:
    // `options` apply to the users' kernels, and not to helpers.
    Builder(Compiler& compiler, DiskCache& cache, int arch, std::vector<std::string> options);

    // One kernel for each source. A source that does not compile costs only itself.
    std::vector<Kernel> build(const std::vector<KernelSource>& sources);

    // Throws if it does not compile.
    Helper build_helper(const std::string& source, const std::vector<std::string>& names);

private:
    struct Claim {
        std::string key;
        const KernelSource* source;
        std::promise<Kernel> promise;
    };

    std::shared_future<Kernel> find_or_claim(const KernelSource& source, std::vector<Claim>& claims);
    void compile_together(const std::vector<Claim*>& claims);
    void forget(const std::string& key);

    Compiler& compiler_;
    DiskCache& cache_;
    int arch_;
    std::vector<std::string> options_;
    std::string salt_;  // all but the source that the machine code depends on
    std::string nvcc_salt_;

    std::mutex mutex_;
    std::map<std::string, std::shared_future<Kernel>> recent_;
    std::deque<std::string> recent_order_;
    std::map<std::string, Helper> helpers_;
};

}  // namespace warptune
