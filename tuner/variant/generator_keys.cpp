// The part of the generator that says which stored results are this problem's.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "db/hash.hpp"
#include "db/json.hpp"
#include "tuner/problem/data_file.hpp"
#include "tuner/variant/generator.hpp"

namespace warptune {

// Sizes and the architecture are not in it, since lookups compare it across both. Nor are the params'
// lists and the constraints, so a longer list keeps what is known.
std::string Generator::source_hash() const {
    nlohmann::json key{
        WARPTUNE_VERSION, problem_.tuned.kernel, problem_.tuned.launch, problem_.reference().kernel,
        problem_.defines, problem_.options,      problem_.macros,       original_.bound.computed};
    for (const auto& files : {tuned_files_, original_files_})
        for (const std::string_view text : files->texts()) key.push_back(hash_text(text));
    for (const auto& [name, access] : original_.bound.access) key.push_back({name, access.load_param});
    for (const LayoutSpec& layout : problem_.layouts) {
        key.push_back({layout.buffer, layout.when, layout.index});
        for (const auto& optional : {layout.unit_bytes, layout.columns, layout.length})
            key.push_back(optional ? optional->text() : "");
    }
    return hash_text(key.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

// A data file counts by its contents, not by its name.
std::string Generator::call_hash() const {
    Call key = call();
    for (Buffer& buffer : key.buffers) {
        if (!buffer.file.empty()) buffer.file = hash_file(buffer.file);
        buffer.expected_file.clear();
    }
    return hash_text(nlohmann::json(key).dump() + json_text(original_variant_.route.config));
}

}  // namespace warptune
