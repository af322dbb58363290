// Edits a PTX module's text, at the places that its parsed pieces point to.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "tuner/ptx/module.hpp"

namespace warptune::ptx {

class Patch {
public:
    // The text must outlive this. Throws std::runtime_error if it is not PTX with that 64-bit kernel.
    Patch(std::string_view text, std::string_view symbol);

    const Module& module() const { return module_; }
    // The kernel, and then those with a body that it may call.
    std::vector<const Function*> functions() const;

    void declare(std::string_view variable);
    // Puts code first in the body. Its registers must not make a block of that many threads too large to
    // launch.
    void open(const Function& function, std::string_view code, unsigned block_threads);
    // The code that goes there.
    std::string& before(const Instruction& instruction);
    std::string& after(const Instruction& instruction);
    void remove(const Instruction& instruction);

    std::string text() const;

private:
    struct Edit {
        std::string inserted;
        std::size_t removed_bytes = 0;
    };

    std::size_t place_of(std::string_view piece) const { return piece.data() - text_.data(); }

    std::string_view text_;
    Module module_;
    std::size_t entry_ = 0;
    std::size_t heading_end_ = 0;
    std::map<std::size_t, Edit> edits_;  // by their place in the text
};

}  // namespace warptune::ptx
