// Keeps the program's memory as files that are named by their contents, so that equal ones are kept once.
#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <vector>

namespace warptune::record {

class ContentStore {
public:
    // Fills the piece with what lies that far into the memory.
    using Reader = std::function<void(std::uint64_t offset_bytes, std::span<char> piece)>;
    using Viewer = std::function<void(std::span<const char> piece)>;

    // A limit of 0 is none.
    ContentStore(std::filesystem::path folder, std::uint64_t most_bytes)
        : folder_(std::move(folder)), most_bytes_(most_bytes) {}

    // Returns the file's name. The viewer sees all of the memory once. Throws if it does not fit.
    std::string keep(std::uint64_t size_bytes, const Reader& read, const Viewer& view = {});

    // These two settle the files that are new since the last call of either.
    void commit() { fresh_.clear(); }
    void roll_back();

private:
    void write(const std::filesystem::path& file, std::uint64_t size_bytes, const Reader& read);

    std::filesystem::path folder_;
    std::uint64_t most_bytes_;
    std::uint64_t kept_bytes_ = 0;
    std::vector<std::pair<std::filesystem::path, std::uint64_t>> fresh_;
    std::vector<char> piece_;
};

}  // namespace warptune::record
