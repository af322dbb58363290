#include "db/stored_paths.hpp"

namespace warptune {
namespace {

// Its links are followed, since ".." does not lead back through them. Those of the file itself are not.
std::filesystem::path real_folder_of(const std::filesystem::path& file) {
    const std::filesystem::path folder = std::filesystem::absolute(file).parent_path();
    std::error_code error;
    const std::filesystem::path real = std::filesystem::weakly_canonical(folder, error);
    return error ? folder.lexically_normal() : real;
}

}  // namespace

std::string path_from(const std::filesystem::path& holder, const std::filesystem::path& path) {
    return (real_folder_of(path) / path.filename())
        .lexically_normal()
        .lexically_relative(real_folder_of(holder));
}

StoredPaths StoredPaths::into(const std::filesystem::path& database) {
    return {database, true};
}

StoredPaths StoredPaths::out_of(const std::filesystem::path& database) {
    return {database, false};
}

std::string StoredPaths::path(std::string given) const {
    if (stores_ && given.starts_with('/')) {
        const std::string relative = path_from(database_, given);
        return relative.starts_with("../") ? relative : "./" + relative;
    }
    if (!stores_ && (given.starts_with("./") || given.starts_with("../")))
        return (real_folder_of(database_) / given).lexically_normal();
    return given;
}

std::vector<std::string> StoredPaths::options(std::vector<std::string> given) const {
    constexpr std::string_view include = "-include=";
    std::erase_if(given, [](const std::string& option) { return option.starts_with("-ccbin=/"); });
    for (std::string& option : given)
        if (option.starts_with(include)) option = std::string(include) + path(option.substr(include.size()));
    return given;
}

void StoredPaths::change(Plan& plan) const {
    plan.options = options(std::move(plan.options));
    for (std::vector<Buffer>* part : {&plan.call.buffers, &plan.call.regions})
        for (Buffer& buffer : *part)
            for (std::string* file : {&buffer.file, &buffer.expected_file, &buffer.expected_from_file})
                *file = path(std::move(*file));
}

void StoredPaths::change(Explanation& explanation) const {
    for (Diagnosis& finding : explanation.findings) finding.file = path(std::move(finding.file));
}

}  // namespace warptune
