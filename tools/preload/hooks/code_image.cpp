#include "tools/preload/hooks/code_image.hpp"

#include <fstream>
#include <sstream>

#include "tools/preload/hooks/code_formats.hpp"
#include "tools/preload/hooks/loaded_objects.hpp"

namespace warptune::hooks {

CodeImage::CodeImage(const void* image) {
    const char* start = unwrapped_image(image);
    binary_ = object_with_constant(start);
    if (binary_.empty())
        copy_ = whole_image(start);
    else
        borrowed_ = start;
}

CodeImage::CodeImage(const std::filesystem::path& file) : binary_(std::filesystem::absolute(file)) {
    std::ostringstream bytes;
    bytes << std::ifstream(file, std::ios::binary).rdbuf();
    copy_ = bytes.str();
}

const CodeDigest* CodeImage::digest() {
    const std::lock_guard lock(mutex_);
    // A plug-in can be closed while a module from it lives on.
    if (borrowed_ && object_with_constant(borrowed_) == binary_)
        digest_ = digest_of(whole_image(borrowed_));
    else if (!copy_.empty())
        digest_ = digest_of(copy_);
    borrowed_ = nullptr;
    std::string().swap(copy_);
    return digest_ ? &*digest_ : nullptr;
}

void CodeImage::release() {
    const std::lock_guard lock(mutex_);
    borrowed_ = nullptr;
    std::string().swap(copy_);
}

}  // namespace warptune::hooks
