// A random call's memory on the device, where the original and then each runner has its turn with it.
#pragma once

#include "tests/differential/random_call.hpp"
#include "tests/differential/runner.hpp"

namespace warptune::differential {

// The kernel as the compiler makes it from its text, with nothing of warptune's in between.
class PristineKernel {
public:
    PristineKernel(Harness& harness, const RandomKernel& kernel);

    // `call` has every variable's value.
    void launch(const Invocation& call) const;

private:
    const RandomKernel& kernel_;
    Binary binary_;
    LoadedModule module_;
};

class StagedCall {
public:
    // `signature` says where each argument goes.
    StagedCall(const RandomKernel& kernel, const Call& signature, const RandomCall& call);

    // With the geometry, arguments and lengths.
    const Invocation& invocation() const { return invocation_; }

    void restore() const;
    std::vector<std::string> contents() const;
    // Throws, naming the first byte that differs.
    void require_contents(const std::vector<std::string>& wanted, const std::string& circumstance) const;

private:
    CUdeviceptr address_of(const std::string& array) const;
    std::string place_text(std::size_t allocation, std::size_t offset_bytes) const;

    const RandomKernel& kernel_;
    const RandomCall& call_;
    std::vector<DeviceMemory> memory_;
    Invocation invocation_;
};

}  // namespace warptune::differential
