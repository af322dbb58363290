// One subcommand's options. The only part of the command that knows Boost.Program_options.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace warptune {

struct Option {
    std::string name;   // "budget", or "output,o" with a short form
    std::string value;  // what the help calls its value; empty for a switch
    std::string help;
};

using Options = std::vector<Option>;

Options operator+(Options options, const Options& more);
Options only(Options options, const std::vector<std::string>& names);

class CommandLine {
public:
    // Throws InputError for an unknown option, suggesting the nearest.
    CommandLine(const std::vector<std::string>& words, const Options& options);

    bool has(const std::string& name) const { return values_.contains(name); }
    const std::vector<std::string>& all(const std::string& name) const;
    // These throw InputError if the option is given twice, or its value is not of that kind.
    std::optional<std::string> text(const std::string& name) const;
    std::optional<std::uint64_t> number(const std::string& name, std::uint64_t least,
                                        std::uint64_t most) const;
    std::optional<double> seconds(const std::string& name) const;

    const std::vector<std::string>& operands() const { return all(""); }
    // Throws InputError unless there is exactly one. `what` is its name in the usage line.
    const std::string& operand(const std::string& what) const;
    // The last operands, which follow `--`.
    const std::vector<std::string>& after_dashes() const { return after_dashes_; }

private:
    std::map<std::string, std::vector<std::string>> values_;
    std::vector<std::string> after_dashes_;
};

std::string help_text(const Options& options);

}  // namespace warptune
