// The folder of a capture. It is made beside its destination, and takes that one's place only when it is
// whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace warptune::capture {

class CaptureFolder {
public:
    // Throws InputError if the destination holds anything but an earlier capture that has not been edited.
    CaptureFolder(const std::filesystem::path& destination, const std::string& name);
    CaptureFolder(const CaptureFolder&) = delete;
    CaptureFolder& operator=(const CaptureFolder&) = delete;
    ~CaptureFolder();

    // An empty folder for the capture library, in place of the last one.
    std::filesystem::path fresh_inbox() const;
    std::filesystem::path inbox() const { return draft_ / "inbox"; }
    // How the problem file names a path, here and at its destination.
    std::string spelling_of(const std::filesystem::path& path) const;

    void clear_data() const;
    // Part of a file in the inbox. One that is taken whole is linked, not copied.
    void take_data(const std::string& from, std::uint64_t first_byte, std::uint64_t size_bytes,
                   const std::string& to) const;
    std::filesystem::path write_data(const std::string& to, const std::string& text) const;
    std::filesystem::path write_problem(const std::string& text) const;

    // Returns the problem file's path.
    std::filesystem::path finish() const;

private:
    void require_replaceable() const;

    std::filesystem::path given_, destination_, draft_;
    std::string problem_file_;
    int lock_ = -1;  // the draft, open
};

}  // namespace warptune::capture
