#include "tuner/variant/undefined_functions.hpp"

#include <fmt/format.h>

#include "tuner/source/whole_file.hpp"
#include "tuner/variant/symbol_names.hpp"

namespace warptune {
namespace {

// A template's instance has its result in front.
std::string called_name(const std::string& symbol) {
    std::string name = function_name(symbol);
    if (name.ends_with(" const")) name = function_name(name.substr(0, name.rfind(' ')));
    std::size_t begin = 0;
    int depth = 0;
    for (std::size_t at = 0; at < std::min(name.size(), name.find("operator")); at++) {
        depth += (name[at] == '<') - (name[at] == '>');
        if (depth == 0 && name[at] == ' ') begin = at + 1;
    }
    return without_template_arguments(name.substr(begin));
}

}  // namespace

UndefinedFunction::UndefinedFunction(const std::string& kernel, const std::string& called)
    : InputError(
          fmt::format("{} calls {}, which its source declares and does not define; as the source, name a "
                      "file that #includes both it and the file that defines {}",
                      kernel, called, called)),
      function(called) {}

void require_definitions(const std::string& kernel, std::string_view log) {
    constexpr std::string_view complaint = "Unresolved extern function '";
    const std::size_t at = log.find(complaint);
    if (at == std::string_view::npos) return;
    log.remove_prefix(at + complaint.size());
    require_definitions(kernel, std::set{std::string(log.substr(0, log.find('\'')))});
}

// The runtime's own, such as vprintf, have C names.
void require_definitions(const std::string& kernel, const std::set<std::string>& calls) {
    for (const std::string& symbol : calls)
        if (symbol.starts_with("_Z")) throw UndefinedFunction(kernel, called_name(symbol));
}

}  // namespace warptune
