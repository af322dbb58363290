// JSON as text: writing it, and what messages about a file need that the parser's tree does not keep.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace warptune {

// Users' text need not be UTF-8, and such bytes are replaced.
template <class Json>
std::string json_text(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Copying or printing a deep value would overflow the stack. The parser's own callback could refuse one, but
// makes parsing a long list quadratic. Throws InputError.
void refuse_deep_json(std::string_view text, const std::string& file);

// Where an item starts of the list that the outermost object has under `key`.
std::size_t json_item_line(std::string_view text, std::string_view key, std::size_t index);

// "not valid JSON: unexpected ']'", from the parser's exception.
std::string json_complaint(const std::exception& error);

}  // namespace warptune
