// The JSON form of calls, plans and records, for the database, worker messages and --json.
//
// Keys are the members' names, and a missing key leaves its member as it is. Expressions are their text and
// enumerations their names. Bytes that are not UTF-8 become U+FFFD, except in a cubin or a data file's
// path, which are then written as {"hex": "..."}. Include <nlohmann/json.hpp> to use these.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "db/explanation.hpp"
#include "db/records.hpp"

namespace warptune {

#define WARPTUNE_DECLARE_JSON(Record)                       \
    void to_json(nlohmann::json& out, const Record& value); \
    void from_json(const nlohmann::json& in, Record& value)  // NOLINT(bugprone-macro-parentheses)

WARPTUNE_DECLARE_JSON(Value);
WARPTUNE_DECLARE_JSON(Scope);
WARPTUNE_DECLARE_JSON(Expression);
WARPTUNE_DECLARE_JSON(Estimate);
WARPTUNE_DECLARE_JSON(Field);
WARPTUNE_DECLARE_JSON(Type);
WARPTUNE_DECLARE_JSON(Parameter);
WARPTUNE_DECLARE_JSON(Setting);
WARPTUNE_DECLARE_JSON(Buffer);
WARPTUNE_DECLARE_JSON(TextureObject);
WARPTUNE_DECLARE_JSON(Launch);
WARPTUNE_DECLARE_JSON(Call);
WARPTUNE_DECLARE_JSON(TextureBinding);
WARPTUNE_DECLARE_JSON(Binding);
WARPTUNE_DECLARE_JSON(Entry);
WARPTUNE_DECLARE_JSON(ScratchBuffer);
WARPTUNE_DECLARE_JSON(Step);
WARPTUNE_DECLARE_JSON(Check);
WARPTUNE_DECLARE_JSON(Route);
WARPTUNE_DECLARE_JSON(Variation);
WARPTUNE_DECLARE_JSON(KnobCredit);
WARPTUNE_DECLARE_JSON(Layout);
WARPTUNE_DECLARE_JSON(Plan);
WARPTUNE_DECLARE_JSON(Energy);
WARPTUNE_DECLARE_JSON(Device);
WARPTUNE_DECLARE_JSON(Toolchain);
WARPTUNE_DECLARE_JSON(Measurement);
WARPTUNE_DECLARE_JSON(Traffic);
WARPTUNE_DECLARE_JSON(Diagnosis);
WARPTUNE_DECLARE_JSON(Explanation);

#undef WARPTUNE_DECLARE_JSON

// The text with U+FFFD for each byte that is not UTF-8, on which json::dump would throw.
std::string valid_utf8(std::string_view text);

// Compact, with keys in order, so that equal values give equal text.
std::string json_text(const Scope& scope);
std::string json_text(const Plan& plan);
std::string json_text(const Explanation& explanation);
// These throw InputError.
Scope parse_json_scope(std::string_view text);
Plan parse_json_plan(std::string_view text);  // takes json_text's spelling, and any that was stored
Explanation parse_json_explanation(std::string_view text);
std::optional<Energy> parse_json_energy(std::string_view stored_plan);

}  // namespace warptune
