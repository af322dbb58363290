#include "db/origin.hpp"

#include <nlohmann/json.hpp>

#include "core/json_text.hpp"
#include "db/database_file.hpp"
#include "db/stored_paths.hpp"

namespace warptune {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reading, source, roots, macros, fingerprint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Origin, readings, include_dirs, options, defines, arch, cuda_version,
                                   is_of_program, stated_macros)

namespace {

void change_paths(const StoredPaths& paths, Origin& origin) {
    for (Reading& reading : origin.readings) reading.source = paths.path(std::move(reading.source));
    for (std::string& folder : origin.include_dirs) folder = paths.path(std::move(folder));
    origin.options = paths.options(std::move(origin.options));
}

// The origin is one more key in the JSON of the run's version, which every release copies as it is.
std::pair<std::string, nlohmann::json> split_version(const sql::Connection& connection, RunId run) {
    sql::Statement row(connection, "SELECT version FROM runs WHERE id = ?");
    const std::string version = row.with(run.value).step() ? row.text() : "";
    const std::size_t space = version.find(' ');
    if (space == std::string::npos) return {};
    return {version.substr(0, space + 1), nlohmann::json::parse(version.substr(space + 1), nullptr, false)};
}

}  // namespace

Origin read_origin(const std::filesystem::path& database, RunId run, const std::filesystem::path& folder) {
    Origin origin;
    read_database(database, [&](const sql::Connection& connection) {
        const nlohmann::json facts = split_version(connection, run).second;
        try {
            origin = facts.contains("origin") ? facts.at("origin").get<Origin>() : Origin();
        } catch (const nlohmann::json::exception& error) {
            connection.refuse_as_damaged(error.what());
        }
    });
    change_paths(StoredPaths::out_of(folder.empty() ? database : folder / database.filename()), origin);
    return origin;
}

void write_origin(const sql::Connection& connection, RunId run, Origin origin) {
    auto [release, facts] = split_version(connection, run);
    if (origin.readings.empty() || !facts.is_object()) return;
    change_paths(StoredPaths::into(connection.file()), origin);
    facts["origin"] = origin;
    const std::string version = release + json_text(facts);
    sql::Statement(connection, "UPDATE runs SET version = ? WHERE id = ?").with(version, run.value).step();
}

}  // namespace warptune
