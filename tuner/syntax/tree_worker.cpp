#include "tuner/syntax/tree_worker.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/json_text.hpp"
#include "tuner/worker/worker.hpp"

namespace warptune::syntax {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Field, name, type, offset_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Type, kind, number, spelling, bare, element, is_const, is_volatile, is_pod,
                                   is_union, has_base, size_bytes, fields)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Node, kind, form, text, type, begin, end, name_at, target, is_written,
                                   is_static, is_packed, has_object, is_bound, is_loop, has_value, value,
                                   children)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Function, name_at, result, owner, parameters, body)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tree, types, functions, array_parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Parsed, tree, error, error_at)

Parsed parse_in_worker(const std::string& text, const std::vector<std::string>& arguments) {
    constexpr double deadline_s = 60;
    Message request = arguments;
    request.push_back(text);
    const Reply reply = Worker("syntax").call(request, deadline_s);
    if (reply.outcome == Reply::Outcome::died)
        throw std::runtime_error(fmt::format("libclang ended with {}", reply.cause));
    if (reply.outcome != Reply::Outcome::answered)
        throw std::runtime_error(fmt::format("libclang took over {:g} s", deadline_s));
    return nlohmann::json::parse(reply.message.at(0)).get<Parsed>();
}

void serve_trees() {
    serve([](const Message& request) -> Message {
        const nlohmann::json parsed = parse(request.back(), {request.begin(), request.end() - 1});
        return {json_text(parsed)};
    });
}

}  // namespace warptune::syntax
