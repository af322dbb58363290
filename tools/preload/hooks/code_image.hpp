// The bytes that a program gave the driver to load: a fat binary, a cubin or PTX.
#pragma once

#include <filesystem>
#include <mutex>

#include "core/code_digest.hpp"

namespace warptune::hooks {

// Worked out once for those bytes, wherever they lie, and never destroyed.
const fatbin::CodeDigest& kept_digest_of(std::string_view image);

// Safe to share between threads.
class CodeImage {
public:
    // Copies the image, unless it is a read-only part of the program.
    explicit CodeImage(const void* image);
    explicit CodeImage(const std::filesystem::path& file);

    const std::string& binary() const { return binary_; }
    // Worked out on first use. Null if the bytes had gone by then, or hold no code.
    const fatbin::CodeDigest* digest();
    void release();

private:
    std::string binary_;
    std::mutex mutex_;
    std::string copy_;
    const char* borrowed_ = nullptr;
    const fatbin::CodeDigest* digest_ = nullptr;
};

}  // namespace warptune::hooks
