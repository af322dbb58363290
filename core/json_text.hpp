// What messages about a JSON file need, and the parser's tree does not keep.
#pragma once

#include <cstddef>
#include <exception>
#include <string>
#include <string_view>

namespace warptune {

// Copying or printing a deep value would overflow the stack. The parser's own callback could refuse one, but
// makes parsing a long list quadratic. Throws InputError.
void refuse_deep_json(std::string_view text, const std::string& file);

// Where an item starts of the list that the outermost object has under `key`.
std::size_t json_item_line(std::string_view text, std::string_view key, std::size_t index);

// "not valid JSON: unexpected ']'", from the parser's exception.
std::string json_complaint(const std::exception& error);

}  // namespace warptune
