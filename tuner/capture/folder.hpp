// The folder of a capture. It is made beside its destination, and takes that one's place only when it is
// whole.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "tuner/capture/if_killed.hpp"

namespace warptune::capture {

// Made of stretches of the files in the inbox, with zeros between them.
struct DataFile {
    struct Part {
        std::string from;
        std::uint64_t first_byte = 0;
        std::uint64_t size_bytes = 0;
        std::uint64_t at_byte = 0;

        bool operator==(const Part&) const = default;
    };

    std::string path;  // as a problem file names it
    std::vector<Part> parts;
};

// Safe to share between threads.
class CaptureFolder {
public:
    // Throws InputError if the destination holds anything but an earlier capture that has not been edited.
    explicit CaptureFolder(const std::filesystem::path& destination);
    CaptureFolder(const CaptureFolder&) = delete;
    CaptureFolder& operator=(const CaptureFolder&) = delete;
    ~CaptureFolder();

    // For the recorder's files.
    std::filesystem::path inbox() const { return draft_ / "inbox"; }
    // How much the recorder may write.
    std::uint64_t room_bytes() const;
    // How a problem file names a path, here and at its destination.
    std::string spelling_of(const std::filesystem::path& path) const;

    // A file that is taken whole is linked, not copied.
    void take_data(const DataFile& file);
    std::filesystem::path write_source(const std::string& file, const std::string& text) const;
    std::filesystem::path write_problem(const std::string& file, const std::string& text);
    void drop_problem(const std::string& file);

    // Leaves out the data that no problem names. Returns the size of the rest.
    std::uint64_t finish();

private:
    void require_replaceable() const;
    int lock_draft() const;
    void copy_parts(const DataFile& file) const;

    std::filesystem::path given_, destination_, draft_;
    int lock_;  // the draft, open
    IfKilled remover_;
    std::mutex mutex_;
    std::map<std::string, std::string> problems_;               // their texts, by file
    std::map<std::string, std::vector<DataFile::Part>> taken_;  // by path
};

}  // namespace warptune::capture
