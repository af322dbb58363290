#include "tuner/syntax/counted_loop.hpp"

#include <algorithm>

namespace warptune::syntax {
namespace {

bool read_advance(const Variables& variables, const Node& statement, CountedLoop& shape) {
    const Node& advance = stripped(statement);
    if (!is_increment(advance) && !is_assignment(advance)) return false;
    shape.advance = &advance;
    shape.counter = variables.find(advance.children[0]);
    shape.counts_down = advance.text.starts_with('-');
    if (!shape.counter || is_increment(advance)) return shape.counter != nullptr;
    shape.step = &advance.children[1];
    if (advance.text != "=") return advance.text == "+=" || advance.text == "-=";

    const Node& sum = stripped(advance.children[1]);
    if (sum.kind != Node::Kind::binary || (sum.text != "+" && sum.text != "-")) return false;
    shape.counts_down = sum.text == "-";
    const bool is_left = variables.find(sum.children[0]) == shape.counter;
    shape.step = &sum.children[is_left ? 1 : 0];
    return is_left || (!shape.counts_down && variables.find(sum.children[1]) == shape.counter);
}

bool read_condition(const Variables& variables, CountedLoop& shape) {
    static const std::map<std::string, std::string> mirrored{
        {"<", ">"}, {"<=", ">="}, {">", "<"}, {">=", "<="}, {"!=", "!="}};
    const Node& test = stripped(*shape.condition);
    if (test.kind != Node::Kind::binary || !mirrored.contains(test.text)) return false;
    const bool is_left = variables.find(test.children[0]) == shape.counter;
    shape.comparison = is_left ? test.text : mirrored.at(test.text);
    shape.bound = &test.children[is_left ? 1 : 0];
    return is_left || variables.find(test.children[1]) == shape.counter;
}

bool read_start(const Variables& variables, const Node& start, CountedLoop& shape) {
    if (start.kind == Node::Kind::inert) return true;
    const bool declares = start.form == Node::Form::declarations && start.children.size() == 1;
    const Node& setting = declares ? start.children[0] : stripped(start);
    if (setting.children.empty() || (!declares && !(is_assignment(setting) && setting.text == "=")))
        return false;
    shape.first = &setting.children.back();
    if (shape.first->kind == Node::Kind::list && shape.first->children.size() == 1)
        shape.first = &shape.first->children[0];
    return variables.find(declares ? setting : setting.children[0]) == shape.counter;
}

}  // namespace

bool has_own_jump(const Node& body, Node::Form form) {
    if (body.form == form) return true;
    if (body.is_loop || (body.form == Node::Form::switches && form == Node::Form::breaks)) return false;
    return std::ranges::any_of(body.children, [&](const Node& child) { return has_own_jump(child, form); });
}

std::optional<CountedLoop> counted_loop(const Variables& variables, const Node& loop) {
    const bool is_for = loop.form == Node::Form::for_loop;
    if (!is_for && loop.form != Node::Form::while_loop) return std::nullopt;
    const Node& body = loop.children.back();
    if (!is_for && (body.form != Node::Form::block || body.children.empty() ||
                    has_own_jump(body, Node::Form::continues)))
        return std::nullopt;
    CountedLoop shape{.loop = &loop, .condition = &loop.children[is_for ? 1 : 0], .body = &body};
    if (!read_advance(variables, is_for ? loop.children[2] : body.children.back(), shape) ||
        !read_condition(variables, shape) || (is_for && !read_start(variables, loop.children[0], shape)))
        return std::nullopt;

    const auto is_integral = [&](const Node* node) {
        return !node || is_integer(variables.tree().type_of(*node));
    };
    const auto is_stray = [&](const Node* change) {
        const bool starts = is_for && change == &stripped(loop.children[0]);
        return is_within(*change, loop) && change != shape.advance && !starts;
    };
    if (shape.counter->escapes || std::ranges::any_of(shape.counter->changes, is_stray) ||
        !is_integral(shape.counter->declaration) || !is_integral(shape.bound) || !is_integral(shape.step))
        return std::nullopt;
    return shape;
}

}  // namespace warptune::syntax
