#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/expression/operations.hpp"
#include "core/input_error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using Arguments = std::span<const Value>;

template <Operator better>
Value extreme(Arguments arguments, Work& work) {
    const Arguments items =
        arguments.size() == 1 && arguments[0].is_list() ? arguments[0].as_list() : arguments;
    if (items.empty()) throw InputError("the list is empty");
    work.spend(items.size());
    const Value* found = &items[0];
    for (const Value& item : items) {
        if (apply_comparison(better, item, *found, work)) found = &item;
    }
    return *found;
}

Value absolute(Arguments arguments, Work&) {
    return apply_unary(arguments[0].as_float() < 0 ? Operator::negate : Operator::plus, arguments[0]);
}

Value length_of(Arguments arguments, Work&) {
    const Value& sequence = arguments[0];
    return std::int64_t{sequence.is_string() ? std::ssize(sequence.as_string())
                                             : std::ssize(sequence.as_list())};
}

Value sum_of(Arguments arguments, Work& work) {
    work.read(arguments[0]);
    Value total = arguments.size() > 1 ? arguments[1] : Value(0);
    for (const Value& item : arguments[0].as_list()) total = apply_binary(Operator::add, total, item, work);
    return total;
}

Value all_true(Arguments arguments, Work& work) {
    work.read(arguments[0]);
    return std::ranges::all_of(arguments[0].as_list(), &Value::truthy);
}

Value any_true(Arguments arguments, Work& work) {
    work.read(arguments[0]);
    return std::ranges::any_of(arguments[0].as_list(), &Value::truthy);
}

template <class Number>
Value number_in_string(const Value& value, Work& work) {
    work.read(value);
    const std::optional<Number> number = parse_number<Number>(value.as_string());
    if (!number) throw InputError(fmt::format("{} is not such a number", value.brief()));
    return *number;
}

template <double (*rounding)(double)>
Value rounded(Arguments arguments, Work&) {
    const Value& number = arguments[0];
    return (number.is_float() ? Value(rounding(number.as_float())) : number).as_int();
}

Value to_integer(Arguments arguments, Work& work) {
    return arguments[0].is_string() ? number_in_string<std::int64_t>(arguments[0], work)
                                    : rounded<std::trunc>(arguments, work);
}

Value to_real(Arguments arguments, Work& work) {
    return arguments[0].is_string() ? number_in_string<double>(arguments[0], work) : arguments[0].as_float();
}

template <double (*function)(double)>
Value real_function(Arguments arguments, Work&) {
    return checked_real(function(arguments[0].as_float()), arguments[0].as_float());
}

Value logarithm(Arguments arguments, Work& work) {
    Value natural = real_function<std::log>(arguments, work);
    if (arguments.size() == 1) return natural;
    return apply_binary(Operator::divide, natural, real_function<std::log>(arguments.subspan(1), work), work);
}

Value ceiling_quotient(Arguments arguments, Work& work) {
    const Value& a = arguments[0];
    const Value& b = arguments[1];
    if (a.is_float() || b.is_float()) {
        return Value(std::ceil(apply_binary(Operator::divide, a, b, work).as_float())).as_int();
    }
    return apply_binary(Operator::floor_divide, a, b, work).as_int() +
           apply_binary(Operator::modulo, a, b, work).truthy();
}

Value range_list(Arguments arguments, Work& work) {
    const std::int64_t from = arguments.size() > 1 ? arguments[0].as_int() : 0;
    const std::int64_t to = arguments[arguments.size() > 1 ? 1 : 0].as_int();
    const std::int64_t step = arguments.size() > 2 ? arguments[2].as_int() : 1;
    if (step == 0) throw InputError("a range's step cannot be 0");
    work.make(static_cast<double>(std::max(0.0L, (static_cast<long double>(to) - from) / step)));
    Value::List items;
    for (std::int64_t at = from; step > 0 ? at < to : at > to;) {
        items.emplace_back(at);
        if (__builtin_add_overflow(at, step, &at)) break;
    }
    return items;
}

Value to_list(Arguments arguments, Work& work) {
    work.read(arguments[0]);
    return arguments[0].as_list();
}

constexpr std::size_t any_number = max_expression_bytes;

constexpr std::array built_ins{
    BuiltIn{"min", 1, any_number, extreme<Operator::less>},
    BuiltIn{"max", 1, any_number, extreme<Operator::greater>},
    BuiltIn{"ceil_div", 2, 2, ceiling_quotient},
    BuiltIn{"abs", 1, 1, absolute},
    BuiltIn{"len", 1, 1, length_of},
    BuiltIn{"sum", 1, 2, sum_of},
    BuiltIn{"all", 1, 1, all_true},
    BuiltIn{"any", 1, 1, any_true},
    BuiltIn{"range", 1, 3, range_list},
    BuiltIn{"list", 1, 1, to_list},
    BuiltIn{"int", 1, 1, to_integer},
    BuiltIn{"float", 1, 1, to_real},
    BuiltIn{"bool", 1, 1, [](Arguments a, Work&) { return Value(a[0].truthy()); }},
    BuiltIn{"pow", 2, 2,
            [](Arguments a, Work& work) { return apply_binary(Operator::power, a[0], a[1], work); }},
    BuiltIn{"round", 1, 1, rounded<std::rint>},
    BuiltIn{"floor", 1, 1, rounded<std::floor>},
    BuiltIn{"ceil", 1, 1, rounded<std::ceil>},
    BuiltIn{"sqrt", 1, 1, real_function<std::sqrt>},
    BuiltIn{"exp", 1, 1, real_function<std::exp>},
    BuiltIn{"log", 1, 2, logarithm},
    BuiltIn{"log2", 1, 1, real_function<std::log2>},
    BuiltIn{"sin", 1, 1, real_function<std::sin>},
    BuiltIn{"cos", 1, 1, real_function<std::cos>},
    BuiltIn{"tan", 1, 1, real_function<std::tan>},
};

}  // namespace

const BuiltIn* find_built_in(std::string_view name, std::size_t arguments) {
    const auto* found = std::ranges::find(built_ins, name, &BuiltIn::name);
    if (found == built_ins.end()) return nullptr;
    const std::size_t allowed = std::clamp(arguments, found->least_arguments, found->most_arguments);
    if (allowed == arguments) return found;
    const char* bound = allowed > arguments ? "at least " : "at most ";
    throw InputError(fmt::format("'{}' takes {}{} argument{}, not {}", name,
                                 found->least_arguments == found->most_arguments ? "" : bound, allowed,
                                 allowed == 1 ? "" : "s", arguments));
}

std::string unknown_function_message(const std::string& name) {
    std::vector<std::string> names;
    names.reserve(built_ins.size());
    for (const BuiltIn& function : built_ins) names.emplace_back(function.name);
    return fmt::format("unknown function '{}'{}", name, did_you_mean(name, names));
}

}  // namespace warptune
