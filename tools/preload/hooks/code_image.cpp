#include "tools/preload/hooks/code_image.hpp"

#include <fstream>
#include <sstream>

#include "core/code_formats.hpp"
#include "core/hash.hpp"
#include "tools/preload/hooks/loaded_objects.hpp"

namespace warptune::hooks {

const fatbin::CodeDigest& kept_digest_of(std::string_view image) {
    static std::mutex mutex;
    static auto* const by_hash = new std::map<std::string, fatbin::CodeDigest>;
    const std::string hash = hash_text(image);
    const std::lock_guard lock(mutex);
    const auto known = by_hash->find(hash);
    return (known != by_hash->end() ? known : by_hash->emplace(hash, fatbin::digest_of(image)).first)->second;
}

CodeImage::CodeImage(const void* image) {
    const char* start = fatbin::unwrapped_image(image);
    binary_ = object_with_constant(start);
    if (binary_.empty())
        copy_ = fatbin::whole_image(start);
    else
        borrowed_ = start;
}

CodeImage::CodeImage(const std::filesystem::path& file) : binary_(std::filesystem::absolute(file)) {
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    copy_ = bytes.str();
}

const fatbin::CodeDigest* CodeImage::digest() {
    const std::lock_guard lock(mutex_);
    // A plug-in can be closed while a module from it lives on.
    if (borrowed_ && object_with_constant(borrowed_) == binary_)
        digest_ = &kept_digest_of(fatbin::whole_image(borrowed_));
    else if (!copy_.empty())
        digest_ = &kept_digest_of(copy_);
    borrowed_ = nullptr;
    std::string().swap(copy_);
    return digest_ && !digest_->is_empty() ? digest_ : nullptr;
}

void CodeImage::release() {
    const std::lock_guard lock(mutex_);
    borrowed_ = nullptr;
    std::string().swap(copy_);
}

}  // namespace warptune::hooks
