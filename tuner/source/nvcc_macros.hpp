// What the program's own compiler has defined at an #if, asked of nvcc only when a condition needs it.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "tuner/source/extraction.hpp"
#include "tuner/source/macro.hpp"

namespace warptune {

// Safe to share between threads.
class NvccMacros {
public:
    explicit NvccMacros(AskNvcc ask = {});
    ~NvccMacros();

    // Whether there is an nvcc that answers. The rest may be called only if so.
    bool available() const;

    // The macro of that name, or null, once `included` have been read. `possible` are all the headers that
    // the source could include, and spare a question for each name that none of them defines.
    const Macro* find(Symbol name, const std::vector<std::string>& included,
                      const std::vector<std::string>& possible) const;

    // For what only the compiler can evaluate, such as "__has_builtin(__builtin_expect)".
    bool holds(std::string_view condition) const;

private:
    class Answer;

    // Null if nvcc does not take the text.
    const Answer* answer_to(const std::string& text) const;

    AskNvcc ask_;
    mutable std::mutex mutex_;
    mutable std::map<std::string, std::unique_ptr<const Answer>> answers_;
};

}  // namespace warptune
