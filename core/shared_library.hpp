// A library opened at run time, so that one binary serves every CUDA version and starts without any.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace warptune {

// Never closed: the driver and NVRTC leave threads and exit handlers behind.
class SharedLibrary {
public:
    // The first of the candidates that opens. If the environment has `variable`, that is the only one.
    static std::optional<SharedLibrary> open(const char* variable, std::vector<std::string> candidates);

    // Null if the library lacks it.
    template <class Function>
    void find(const char* name, Function*& function) const {
        function = reinterpret_cast<Function*>(address(name, false));
    }

    template <class Function>
    void require(const char* name, Function*& function) const {
        function = reinterpret_cast<Function*>(address(name, true));
    }

    // With links resolved.
    std::filesystem::path file() const;

private:
    explicit SharedLibrary(void* handle) : handle_(handle) {}
    void* address(const char* name, bool required) const;

    void* handle_;
};

}  // namespace warptune
