// Extracts kernels from text, and compiles programs with NVRTC.
#pragma once

#include <gmock/gmock.h>

#include "core/input_error.hpp"
#include "tests/support/scratch.hpp"
#include "tuner/source/source.hpp"

namespace warptune::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

using Macros = std::vector<std::pair<std::string, std::string>>;

Unit unit_from_file(const std::filesystem::path& file, const std::string& kernel, const Macros& macros = {});
// The text is saved as app.cu.
Unit unit_from_text(std::string_view text, const std::string& kernel = "k", const Macros& macros = {});
std::string text_of(const Unit& unit);
std::size_t occurrences(std::string_view text, std::string_view part);

struct Compiled {
    std::string errors;  // the cited log; empty if it compiled
    std::string ptx;
};

// Instantiates each unit's kernel. `after` follows the program's text.
Compiled compile(const std::vector<NamedUnit>& units, std::string_view after = "");

inline auto refuses_with(std::string_view message) {
    return ::testing::ThrowsMessage<InputError>(HasSubstr(std::string(message)));
}

}  // namespace warptune::testing
