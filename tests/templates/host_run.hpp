// Builds variants as host C++ under ASan and UBSan, and runs them on workloads. See host/runner.cpp.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tests/templates/workloads.hpp"
#include "tuner/generator/generator.hpp"

namespace warptune::testing {

class HostRun {
public:
    // Kernels that do not cooperate run much faster, without a stack for each thread.
    explicit HostRun(bool cooperates) : cooperates_(cooperates) {}

    // The variant is launched as its route says, on buffers that are re-laid as its layouts say.
    void add(const Generator& generator, const Variant& variant, Workload workload);

    // Compiles and runs all that were added. Gives a message for each that went wrong.
    std::vector<std::string> failures() const;

private:
    struct Job {
        std::string label;
        Workload workload;
    };

    std::size_t kernel_number(const KernelSource& source);
    std::string program() const;

    bool cooperates_;
    std::vector<NamedUnit> units_;
    std::vector<std::string> kernel_names_;
    std::map<std::string, std::size_t> numbers_;  // by fingerprint
    std::vector<Job> jobs_;
    std::string input_;  // the jobs, as the runner reads them
};

}  // namespace warptune::testing
