#include "core/atomic_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <stdexcept>

#include "core/input_error.hpp"

namespace warptune {
namespace {

// `shown` is the name that the user gave.
class OutputFile {
public:
    OutputFile(const std::filesystem::path& file, int flags, const std::filesystem::path& shown)
        : shown_(shown.string()), descriptor_(open(file.c_str(), flags | O_WRONLY | O_CLOEXEC, 0666)) {
        if (descriptor_ < 0) throw InputError(complaint());
    }
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile() { close(descriptor_); }

    int descriptor() const { return descriptor_; }

    void check(bool succeeded) const {
        if (!succeeded) throw std::runtime_error(complaint());
    }

    void write_all(std::string_view text) const {
        while (!text.empty()) {
            const ssize_t written = write(descriptor_, text.data(), text.size());
            if (written < 0 && errno == EINTR) continue;
            check(written >= 0);
            text.remove_prefix(static_cast<std::size_t>(written));
        }
    }

private:
    std::string complaint() const {
        return fmt::format("{}: cannot write: {}", shown_, std::strerror(errno));
    }

    std::string shown_;
    int descriptor_;
};

}  // namespace

void write_file_atomically(const std::filesystem::path& file, std::string_view text) {
    struct stat old {};
    const bool exists = stat(file.c_str(), &old) == 0;
    if (!file.has_filename() || (exists && !S_ISREG(old.st_mode)))
        return OutputFile(file, 0, file).write_all(text);

    const std::filesystem::path target = exists ? std::filesystem::canonical(file) : file;
    const std::filesystem::path draft =
        target.parent_path() / fmt::format(".warptune-{}-{:08x}", getpid(), std::random_device()());
    const OutputFile output(draft, O_CREAT | O_EXCL, file);
    try {
        output.write_all(text);
        if (exists) fchmod(output.descriptor(), old.st_mode & 0777);
        output.check(fsync(output.descriptor()) == 0 && rename(draft.c_str(), target.c_str()) == 0);
    } catch (...) {
        unlink(draft.c_str());
        throw;
    }
}

}  // namespace warptune
