#include "tools/warptune/command_line.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <sstream>

#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace warptune {
namespace {

namespace po = boost::program_options;

po::options_description described(const Options& options) {
    po::options_description description("Options", 100);
    for (const Option& option : options) {
        if (option.value.empty())
            description.add_options()(option.name.c_str(), option.help.c_str());
        else
            description.add_options()(option.name.c_str(), po::value<std::string>()->value_name(option.value),
                                      option.help.c_str());
    }
    return description;
}

}  // namespace

Options operator+(Options options, const Options& more) {
    options.insert(options.end(), more.begin(), more.end());
    return options;
}

Options only(Options options, const std::vector<std::string>& names) {
    std::erase_if(options, [&](const Option& option) { return std::ranges::count(names, option.name) == 0; });
    return options;
}

CommandLine::CommandLine(const std::vector<std::string>& words, const Options& options) {
    if (const auto dashes = std::ranges::find(words, "--"); dashes != words.end())
        after_dashes_.assign(dashes + 1, words.end());
    const po::options_description description = described(options);
    try {
        // An abbreviation that works today would become ambiguous with the next option.
        const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
        const po::parsed_options parsed =
            po::command_line_parser(words).options(description).style(style).run();
        for (const po::option& option : parsed.options)
            values_[option.string_key].push_back(option.value.empty() ? "" : option.value.front());
    } catch (const po::unknown_option& error) {
        std::vector<std::string> names;
        names.reserve(options.size());
        for (const Option& option : options)
            names.push_back("--" + option.name.substr(0, option.name.find(',')));
        const std::string given = error.get_option_name().substr(0, error.get_option_name().find('='));
        throw InputError(fmt::format("unknown option '{}'{}", given, did_you_mean(given, names)));
    } catch (const po::error& error) {
        throw InputError(error.what());
    }
}

const std::vector<std::string>& CommandLine::all(const std::string& name) const {
    static const std::vector<std::string> none;
    const auto found = values_.find(name);
    return found == values_.end() ? none : found->second;
}

std::optional<std::string> CommandLine::text(const std::string& name) const {
    const std::vector<std::string>& given = all(name);
    if (given.size() > 1) throw InputError(fmt::format("--{} is given more than once", name));
    return given.empty() ? std::nullopt : std::optional(given.front());
}

std::optional<std::uint64_t> CommandLine::number(const std::string& name, std::uint64_t least,
                                                 std::uint64_t most) const {
    const std::optional<std::string> given = text(name);
    if (!given) return std::nullopt;
    const std::optional<std::uint64_t> value = parse_number<std::uint64_t>(*given);
    if (!value || *value < least || *value > most)
        throw InputError(
            fmt::format("--{} takes a whole number from {} to {}, not '{}'", name, least, most, *given));
    return value;
}

std::optional<double> CommandLine::seconds(const std::string& name) const {
    const std::optional<std::string> given = text(name);
    if (!given) return std::nullopt;
    if (const auto value = parse_seconds(*given)) return value;
    if (const auto value = parse_seconds(*given + "s")) return value;
    throw InputError(fmt::format("--{} takes a time such as 2s or 500ms, not '{}'", name, *given));
}

const std::string& CommandLine::operand(const std::string& what) const {
    if (operands().empty()) throw InputError(fmt::format("{} is missing; --help shows the usage", what));
    if (operands().size() > 1)
        throw InputError(fmt::format("there is one {} too many: '{}'", what, operands()[1]));
    return operands().front();
}

std::string help_text(const Options& options) {
    std::ostringstream text;
    text << described(options);
    return text.str();
}

}  // namespace warptune
