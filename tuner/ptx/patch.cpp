#include "tuner/ptx/patch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace warptune::ptx {

Patch::Patch(std::string_view text, std::string_view symbol)
    : text_(text),
      module_(parse_module(text)),
      entry_(std::ranges::find(module_.functions, symbol, &Function::name) - module_.functions.begin()),
      heading_end_(text.find('\n', text.find(".address_size 64"))) {
    if (entry_ == module_.functions.size() || heading_end_ == std::string_view::npos)
        throw std::runtime_error(fmt::format("the PTX has no 64-bit kernel named '{}'", symbol));
}

std::vector<const Function*> Patch::functions() const {
    std::vector<const Function*> found;
    for (const std::size_t index : reachable_functions(module_, entry_))
        if (module_.functions[index].has_body) found.push_back(&module_.functions[index]);
    return found;
}

void Patch::declare(std::string_view variable) {
    edits_[heading_end_].inserted += fmt::format("\n{};", variable);
}

void Patch::open(const Function& function, std::string_view code, unsigned block_threads) {
    const std::size_t brace = text_.find('{', place_of(function.name));
    if (function.is_entry && function.max_threads == 0 && !function.required_block)
        edits_[brace].inserted = fmt::format(".maxntid {}, 1, 1\n", block_threads);
    edits_[brace + 1].inserted = fmt::format("\n{}", code);
}

std::string& Patch::before(const Instruction& instruction) {
    return edits_[place_of(instruction.text)].inserted;
}

// An instruction's text ends before its semicolon.
std::string& Patch::after(const Instruction& instruction) {
    return edits_[place_of(instruction.text) + instruction.text.size() + 1].inserted;
}

void Patch::remove(const Instruction& instruction) {
    edits_[place_of(instruction.text)].removed_bytes = instruction.text.size() + 1;
}

std::string Patch::text() const {
    std::string result;
    std::size_t copied = 0;
    for (const auto& [at, edit] : edits_) {
        result.append(text_.substr(copied, at - copied)).append(edit.inserted);
        copied = at + edit.removed_bytes;
    }
    return result.append(text_.substr(copied));
}

}  // namespace warptune::ptx
