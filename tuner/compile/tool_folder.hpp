// A temporary folder in which other programs are run.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warptune {

struct ToolResult {
    enum class Ending { succeeded, failed, killed };

    Ending ending = Ending::failed;
    std::string output;  // its standard output and error
};

// Neither the folder nor a program outlives this process, even after kill -9: a keeper process waits for
// that, or for the destructor, and removes both.
class ToolFolder {
public:
    ToolFolder();
    ToolFolder(const ToolFolder&) = delete;
    ToolFolder& operator=(const ToolFolder&) = delete;
    ~ToolFolder();

    const std::filesystem::path& path() const { return path_; }
    // False if the disk is full.
    bool write(std::string_view name, std::string_view bytes) const;
    std::string read(std::string_view name) const;

    // The first word is the program's path. The folder is its current one, and its $TMPDIR.
    ToolResult run(const std::vector<std::string>& words) const;

private:
    void tell_keeper(pid_t group) const;

    std::filesystem::path path_;
    pid_t keeper_ = 0;
    int socket_ = -1;
};

}  // namespace warptune
