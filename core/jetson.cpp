#include "core/jetson.hpp"

#include <charconv>
#include <fstream>
#include <optional>
#include <sstream>

namespace warptune {
namespace {

std::string start_of_file(const std::filesystem::path& file) {
    std::ifstream stream(file, std::ios::binary);
    if (!stream) return "";
    std::string text(1 << 18, '\0');
    stream.read(text.data(), static_cast<std::streamsize>(text.size()));
    text.resize(static_cast<std::size_t>(stream.gcount()));
    return text;
}

std::optional<int> number_after(std::string_view text, std::string_view key) {
    const std::size_t at = text.find(key);
    int number = 0;
    if (at == std::string_view::npos ||
        std::from_chars(text.data() + at + key.size(), text.data() + text.size(), number).ec != std::errc())
        return std::nullopt;
    return number;
}

// The first line that reads `< KIND ... >` and passes the test.
template <class Test>
std::string nvpmodel_heading(const std::string& configuration, std::string_view kind, Test test) {
    std::istringstream lines(configuration);
    for (std::string line; std::getline(lines, line);) {
        const std::size_t first = line.find_first_not_of(" \t");
        if (first != std::string::npos && line[first] == '<' && line.find(kind) != std::string::npos &&
            test(line))
            return line;
    }
    return "";
}

}  // namespace

std::string jetson_board(const std::filesystem::path& root) {
    std::string model = start_of_file(root / "proc/device-tree/model");
    model = model.substr(0, model.find_first_of(std::string_view("\0\n", 2)));
    // Some boards give only a code name: a TX2 is "quill".
    const bool is_tegra =
        start_of_file(root / "proc/device-tree/compatible").find("nvidia,tegra") != std::string::npos;
    return is_tegra || model.find("Jetson") != std::string::npos ? model : "";
}

std::string jetson_power_mode(const std::filesystem::path& root) {
    const std::string configuration = start_of_file(root / "etc/nvpmodel.conf");
    // The status reads "pmode:0002 fmode:quiet". Without it, the board boots into the default.
    std::optional<int> mode = number_after(start_of_file(root / "var/lib/nvpmodel/status"), "pmode:");
    if (!mode)
        mode = number_after(
            nvpmodel_heading(configuration, "PM_CONFIG", [](const std::string&) { return true; }),
            "DEFAULT=");
    if (!mode) return "";
    const std::string heading = nvpmodel_heading(configuration, "POWER_MODEL", [&](const std::string& line) {
        return number_after(line, "ID=") == mode;
    });
    const std::size_t name = heading.find("NAME=");
    if (name == std::string::npos) return "mode " + std::to_string(*mode);
    return heading.substr(name + 5, heading.find_first_of(" \t>", name) - name - 5);
}

}  // namespace warptune
