// The C++ names of mangled symbols. All inline, since the capture library links nothing of the tuner's.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace warptune {

// "dsp::gain" from its mangled name; anything else as it is.
inline std::string demangle(const std::string& symbol) {
    if (!symbol.starts_with("_Z")) return symbol;
    const std::unique_ptr<char, void (*)(void*)> name(
        abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
    return name ? name.get() : symbol;
}

// The same, less the scopes that compilers invent for what is private to a file, which differ with each
// build.
inline std::string source_name(const std::string& symbol) {
    const std::size_t mangled = symbol.starts_with("__nv_static_") ? symbol.find("_Z") : 0;
    std::string name = demangle(mangled == std::string::npos ? symbol : symbol.substr(mangled));
    for (const std::string_view scope : {"(anonymous namespace)", "_INTERNAL_"})
        for (std::size_t at = 0, end = 0; (at = name.find(scope)) != std::string::npos &&
                                          (end = name.find("::", at)) != std::string::npos;)
            name.erase(at, end + 2 - at);
    return name;
}

// A function's, with no result and no parameters: "dsp::energy<__half, 3>".
inline std::string function_name(const std::string& symbol) {
    std::string name = source_name(symbol);
    if (name.starts_with("void ")) name.erase(0, 5);
    int depth = 0;
    for (std::size_t at = name.size(); name.ends_with(')') && at-- > 0;) {
        depth += (name[at] == ')') - (name[at] == '(');
        if (depth == 0) return name.substr(0, at);
    }
    return name;
}

}  // namespace warptune
