#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/expression/operations.hpp"
#include "core/input_error.hpp"

namespace warptune {
namespace {

bool is_whole(const Value& value) {
    return value.is_int() || value.is_bool();
}

void refuse_overflow(bool overflowed) {
    if (overflowed) throw InputError("the result does not fit in a 64-bit integer");
}

void refuse_zero(double divisor) {
    if (divisor == 0) throw InputError("division by zero");
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    refuse_overflow(__builtin_mul_overflow(a, b, &result));
    return result;
}

std::int64_t integer_power(std::int64_t base, std::int64_t exponent) {
    std::int64_t result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 == 1) result = checked_product(result, base);
        if (exponent > 1) base = checked_product(base, base);
    }
    return result;
}

std::int64_t integer_shift(Operator op, std::int64_t a, std::int64_t count) {
    if (count < 0) throw InputError("cannot shift by a negative count");
    const std::int64_t bits = std::min<std::int64_t>(count, 63);
    if (op == Operator::shift_right) return a >> bits;
    refuse_overflow(a != 0 && (count > 63 || (a << bits) >> bits != a));
    return a << bits;
}

std::int64_t integer_division(Operator op, std::int64_t a, std::int64_t b) {
    refuse_zero(static_cast<double>(b));
    if (b == -1) return op == Operator::modulo ? 0 : checked_product(a, -1);  // INT64_MIN / -1 traps
    const bool rounded_up = a % b != 0 && (a < 0) != (b < 0);
    return op == Operator::modulo ? a % b + (rounded_up ? b : 0) : a / b - rounded_up;
}

std::int64_t integer_operation(Operator op, std::int64_t a, std::int64_t b) {
    std::int64_t result = 0;
    switch (op) {
        case Operator::add: refuse_overflow(__builtin_add_overflow(a, b, &result)); return result;
        case Operator::subtract: refuse_overflow(__builtin_sub_overflow(a, b, &result)); return result;
        case Operator::multiply: return checked_product(a, b);
        case Operator::power: return integer_power(a, b);
        case Operator::bit_or: return a | b;
        case Operator::bit_xor: return a ^ b;
        case Operator::bit_and: return a & b;
        case Operator::shift_left:
        case Operator::shift_right: return integer_shift(op, a, b);
        default: return integer_division(op, a, b);
    }
}

double real_operation(Operator op, double a, double b) {
    switch (op) {
        case Operator::add: return a + b;
        case Operator::subtract: return a - b;
        case Operator::multiply: return a * b;
        case Operator::power: return std::pow(a, b);
        default: break;
    }
    refuse_zero(b);
    if (op == Operator::divide) return a / b;
    double remainder = std::fmod(a, b);
    if (remainder != 0 && (a < 0) != (b < 0)) remainder += b;
    return op == Operator::modulo ? remainder : std::rint((a - remainder) / b);
}

template <class Sequence>
Value joined_sequence(Sequence a, const Sequence& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

template <class Sequence>
Value repeated_sequence(const Sequence& items, std::int64_t times) {
    Sequence result;
    for (; times > 0 && !items.empty(); times--) result.insert(result.end(), items.begin(), items.end());
    return result;
}

Value sequence_operation(Operator op, const Value& a, const Value& b, Work& work) {
    if (op == Operator::add && !a.is_number() && !b.is_number() && a.is_list() == b.is_list()) {
        work.make(static_cast<double>(work.read(a) + work.read(b)));
        return a.is_list() ? joined_sequence(a.as_list(), b.as_list())
                           : joined_sequence(a.as_string(), b.as_string());
    }
    if (op == Operator::multiply && (is_whole(a) || is_whole(b))) {
        const Value& items = is_whole(a) ? b : a;
        const std::int64_t times = std::max<std::int64_t>(0, (is_whole(a) ? a : b).as_int());
        work.make(static_cast<double>(work.read(items)) * static_cast<double>(times));
        return items.is_list() ? repeated_sequence(items.as_list(), times)
                               : repeated_sequence(items.as_string(), times);
    }
    throw InputError(
        fmt::format("'{}' does not work on {} and {}", syntax(op).spelling, a.brief(), b.brief()));
}

bool holds_item(const Value& container, const Value& item) {
    if (container.is_string()) return container.as_string().find(item.as_string()) != std::string::npos;
    return std::ranges::find(container.as_list(), item) != container.as_list().end();
}

}  // namespace

void Work::give_up() {
    throw InputError(fmt::format("the expression takes over {} steps to evaluate; simplify it", max_steps));
}

std::uint64_t Work::read(const Value& value) {
    if (value.is_number()) return 0;
    std::uint64_t items = value.is_string() ? value.as_string().size() : value.as_list().size();
    spend(items);
    if (value.is_list()) {
        for (const Value& item : value.as_list()) items += read(item);
    }
    return items;
}

void Work::make(double items) {
    constexpr int max_items = 1'000'000;
    if (items > max_items) throw InputError(fmt::format("the result would have over {} items", max_items));
    spend(static_cast<std::uint64_t>(items));
}

double checked_real(double result, double a, double b) {
    if (std::isfinite(result) || !std::isfinite(a) || !std::isfinite(b)) return result;
    throw InputError("the result is not a finite number");
}

Value apply_unary(Operator op, const Value& a) {
    if (op == Operator::logical_not) return !a.truthy();
    if (op == Operator::invert) {
        if (!is_whole(a)) throw InputError(fmt::format("'~' needs an integer, not {}", a.brief()));
        return ~a.as_int();
    }
    const int sign = op == Operator::negate ? -1 : 1;
    return is_whole(a) ? Value(checked_product(a.as_int(), sign)) : Value(sign * a.as_float());
}

Value apply_binary(Operator op, const Value& a, const Value& b, Work& work) {
    const Precedence binding = syntax(op).binding;
    if (is_whole(a) && is_whole(b) && op != Operator::divide && (op != Operator::power || b.as_int() >= 0)) {
        const std::int64_t result = integer_operation(op, a.as_int(), b.as_int());
        return a.is_bool() && b.is_bool() && binding < Precedence::shift ? Value(result != 0) : Value(result);
    }
    if (!a.is_number() || !b.is_number()) return sequence_operation(op, a, b, work);
    if (binding <= Precedence::shift) {
        throw InputError(
            fmt::format("'{}' needs integers, not {} and {}", syntax(op).spelling, a.brief(), b.brief()));
    }
    return checked_real(real_operation(op, a.as_float(), b.as_float()), a.as_float(), b.as_float());
}

bool apply_comparison(Operator op, const Value& a, const Value& b, Work& work) {
    const std::uint64_t items = work.read(b);
    // Searching a string can take the product of the two lengths.
    if (a.is_string() && b.is_string() && op >= Operator::in) work.spend(items * a.as_string().size() / 64);
    switch (op) {
        case Operator::less: return less_than(a, b);
        case Operator::less_equal: return less_than(a, b) || a == b;
        case Operator::greater: return less_than(b, a);
        case Operator::greater_equal: return less_than(b, a) || a == b;
        case Operator::equal: return a == b;
        case Operator::not_equal: return a != b;
        default: return holds_item(b, a) == (op == Operator::in);
    }
}

Value apply_index(const Value& sequence, const Value& position) {
    const auto size =
        sequence.is_string() ? std::ssize(sequence.as_string()) : std::ssize(sequence.as_list());
    const std::int64_t at = position.as_int();
    if (at < -size || at >= size) throw InputError(fmt::format("{} has no item {}", sequence.brief(), at));
    const auto offset = static_cast<std::size_t>(at < 0 ? at + size : at);
    return sequence.is_string() ? Value(sequence.as_string().substr(offset, 1)) : sequence.as_list()[offset];
}

}  // namespace warptune
