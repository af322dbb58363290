#include "core/expression/cpp_code.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/input_error.hpp"
#include "core/text.hpp"

namespace warptune {
namespace {

using CppKind = CppValue::Kind;

// Floor division and the like repeat their operands, so nested ones grow exponentially.
CppCode piece(std::string code, CppKind kind, bool non_negative, Precedence binding, bool narrow = false) {
    if (code.size() > max_expression_bytes) throw InputError("this is too long to write as C++; simplify it");
    return {{std::move(code), kind, non_negative}, binding, narrow};
}

CppCode boolean_piece(std::string code, Precedence binding) {
    return piece(std::move(code), CppKind::boolean, true, binding, true);
}

CppCode known_sign(CppCode a, bool non_negative) {
    a.non_negative = non_negative;
    return a;
}

CppCode cast_to_integer(const CppCode& a) {
    return piece("static_cast<long long>(" + a.code + ")", CppKind::integer, a.non_negative,
                 Precedence::atom);
}

CppCode math_call(std::string_view function, const CppCode& a, bool non_negative) {
    return piece(fmt::format("{}({})", function, cpp_real(a).code), CppKind::real, non_negative,
                 Precedence::atom);
}

CppCode math_call(std::string_view function, const CppCode& a, const CppCode& b, bool non_negative) {
    return piece(fmt::format("{}({}, {})", function, cpp_real(a).code, cpp_real(b).code), CppKind::real,
                 non_negative, Precedence::atom);
}

// With C++'s own meaning, in 64 bits.
CppCode plain(Operator op, CppCode a, CppCode b) {
    const auto [spelling, binding] = syntax(op);
    const bool real = a.is_real() || b.is_real();
    if (!real && a.narrow && (b.narrow || binding == Precedence::shift)) {
        CppCode& widened = b.literal && !a.literal && binding != Precedence::shift ? b : a;
        widened = cpp_wide(widened);
    }
    // Compilers warn of a + b << c and a & b | c.
    const Precedence least = binding <= Precedence::shift ? Precedence::product : binding;
    return piece(fmt::format("{} {} {}", a.operand(least), spelling, b.operand(tighter(least))),
                 real ? CppKind::real : CppKind::integer,
                 a.non_negative && b.non_negative && op != Operator::subtract, binding);
}

CppCode below_zero(const CppCode& a) {
    return cpp_compare(Operator::less, a, cpp_literal(0));
}

// Whether a / b leaves this remainder and is negative (`not_equal`) or positive (`equal`).
CppCode inexact_with_signs(Operator signs, const CppCode& a, const CppCode& b, const CppCode& remainder) {
    if (b.non_negative) {
        return cpp_compare(signs == Operator::equal ? Operator::greater : Operator::less, remainder,
                           cpp_literal(0));
    }
    return cpp_logical(Operator::logical_and, cpp_truth(remainder),
                       cpp_compare(signs, below_zero(a), below_zero(b)));
}

CppCode python_modulo(const CppCode& a, const CppCode& b) {
    const bool real = a.is_real() || b.is_real();
    CppCode remainder = real ? math_call("fmod", a, b, a.non_negative) : plain(Operator::modulo, a, b);
    if (a.non_negative && b.non_negative) return remainder;
    if (!real)
        return known_sign(plain(Operator::modulo, plain(Operator::add, remainder, b), b), b.non_negative);
    const CppCode wrap =
        cpp_choice(inexact_with_signs(Operator::not_equal, a, b, remainder), b, cpp_literal(0));
    return known_sign(plain(Operator::add, remainder, wrap), b.non_negative);
}

CppCode true_quotient(const CppCode& a, const CppCode& b) {
    if (a.is_real() || b.is_real()) return plain(Operator::divide, a, b);
    return b.literal ? plain(Operator::divide, a, cpp_real(b)) : plain(Operator::divide, cpp_real(a), b);
}

CppCode floor_quotient(const CppCode& a, const CppCode& b) {
    const bool non_negative = a.non_negative && b.non_negative;
    if (a.is_real() || b.is_real()) {
        return math_call("rint", true_quotient(plain(Operator::subtract, a, python_modulo(a, b)), b),
                         non_negative);
    }
    if (non_negative) return plain(Operator::divide, a, b);
    return plain(Operator::subtract, plain(Operator::divide, a, b),
                 inexact_with_signs(Operator::not_equal, a, b, plain(Operator::modulo, a, b)));
}

CppCode rounded_up_quotient(const CppCode& a, const CppCode& b) {
    const bool non_negative = a.non_negative && b.non_negative;
    if (a.is_real() || b.is_real())
        return cast_to_integer(math_call("ceil", true_quotient(a, b), non_negative));
    if (!non_negative) {
        return plain(Operator::add, plain(Operator::divide, a, b),
                     inexact_with_signs(Operator::equal, a, b, plain(Operator::modulo, a, b)));
    }
    const CppCode padded = b.literal ? plain(Operator::add, a, cpp_literal(*b.literal - 1))
                                     : plain(Operator::subtract, plain(Operator::add, a, b), cpp_literal(1));
    return known_sign(plain(Operator::divide, padded, b), true);
}

CppCode raised(const CppCode& base, const CppCode& exponent) {
    if (base.is_real() || exponent.is_real() || !exponent.non_negative) {
        return math_call("pow", base, exponent, base.non_negative);
    }
    if (exponent.literal && *exponent.literal < 64) {
        CppCode product = *exponent.literal == 0 ? cpp_literal(1) : cpp_unary(Operator::plus, base);
        for (std::int64_t i = 1; i < *exponent.literal; i++)
            product = plain(Operator::multiply, product, base);
        return known_sign(product, base.non_negative || *exponent.literal % 2 == 0);
    }
    if (base.literal > 1 && std::has_single_bit(static_cast<std::uint64_t>(*base.literal))) {
        const int bits = std::countr_zero(static_cast<std::uint64_t>(*base.literal));
        return plain(Operator::shift_left, cpp_literal(1),
                     bits == 1 ? exponent : plain(Operator::multiply, cpp_literal(bits), exponent));
    }
    return cast_to_integer(math_call("rint", math_call("pow", base, exponent, false), base.non_negative));
}

CppCode lesser_or_greater(bool greater, const CppCode& a, const CppCode& b) {
    const bool non_negative = greater ? a.non_negative || b.non_negative : a.non_negative && b.non_negative;
    if (a.is_real() || b.is_real()) return math_call(greater ? "fmax" : "fmin", a, b, non_negative);
    return known_sign(cpp_choice(cpp_compare(greater ? Operator::greater : Operator::less, a, b), a, b),
                      non_negative);
}

CppCode bitwise(Operator op, const CppCode& a, const CppCode& b) {
    if (a.is_real() || b.is_real()) throw InputError(fmt::format("'{}' needs integers", syntax(op).spelling));
    if (op == Operator::shift_right) {
        const CppCode count = b.literal ? cpp_literal(std::min<std::int64_t>(*b.literal, 63))
                                        : lesser_or_greater(false, b, cpp_literal(63));
        return known_sign(plain(op, a, count), a.non_negative);
    }
    if (op == Operator::shift_left) {
        // C++14 does not define shifting a negative number left.
        if (a.non_negative) return known_sign(plain(op, a, b), true);
        return plain(Operator::multiply, a, plain(op, cpp_literal(1), b));
    }
    CppCode result = plain(op, a, b);
    if (op == Operator::bit_and) result.non_negative = a.non_negative || b.non_negative;
    return result;
}

CppCode absolute_code(const CppCode& a) {
    if (a.non_negative) return cpp_unary(Operator::plus, a);
    if (a.is_real()) return math_call("fabs", a, true);
    return known_sign(cpp_choice(below_zero(a), cpp_unary(Operator::negate, a), a), true);
}

CppCode real_literal(double number) {
    if (std::isfinite(number)) {
        const bool negative = std::signbit(number);
        return piece(Value(number).text(), CppKind::real, !negative,
                     negative ? Precedence::sign : Precedence::atom);
    }
    // NVRTC has no INFINITY or NAN.
    const char* dividend = std::isnan(number) ? "0.0" : number > 0 ? "1.0" : "-1.0";
    return piece(fmt::format("{} / 0.0", dividend), CppKind::real, false, Precedence::product);
}

}  // namespace

CppCode cpp_literal(const Value& value) {
    if (!value.is_number()) throw InputError(fmt::format("{} has no C++ form; use a number", value.brief()));
    if (value.is_float()) return real_literal(value.as_float());
    const std::int64_t number = value.as_int();
    if (number == INT64_MIN)
        return piece("-9223372036854775807 - 1", CppKind::integer, false, Precedence::sum);
    CppCode code = value.is_bool() ? boolean_piece(number ? "true" : "false", Precedence::atom)
                                   : piece(value.text(), CppKind::integer, number >= 0,
                                           number < 0 ? Precedence::sign : Precedence::atom,
                                           number >= -INT32_MAX && number <= INT32_MAX);
    code.literal = number;
    return code;
}

CppCode cpp_from_scope(const CppValue& value) {
    std::string_view digits = value.code;
    if (digits.starts_with('(') && digits.ends_with(')')) digits = digits.substr(1, digits.size() - 2);
    if (const auto number = parse_number<std::int64_t>(digits); number && value.kind == CppKind::integer) {
        return cpp_literal(*number);
    }
    const bool boolean = value.kind == CppKind::boolean;
    return piece(value.code, value.kind, value.non_negative || boolean,
                 value.code.starts_with('-') ? Precedence::sign : Precedence::atom, boolean);
}

CppCode cpp_wide(const CppCode& a) {
    if (!a.narrow) return a;
    if (!a.literal) return cast_to_integer(a);
    return piece(fmt::format("{}LL", *a.literal), CppKind::integer, a.non_negative, a.binding);
}

CppCode cpp_real(const CppCode& a) {
    if (a.is_real()) return a;
    if (a.literal) return real_literal(static_cast<double>(*a.literal));
    return piece("static_cast<double>(" + a.code + ")", CppKind::real, a.non_negative, Precedence::atom);
}

CppCode cpp_truth(const CppCode& a) {
    if (a.is_boolean()) return a;
    return a.literal ? cpp_literal(*a.literal != 0) : cpp_compare(Operator::not_equal, a, cpp_literal(0));
}

CppCode cpp_unary(Operator op, const CppCode& a) {
    if (op == Operator::plus) return a.is_boolean() ? cpp_wide(a) : a;
    if (op == Operator::logical_not) {
        if (!a.is_boolean()) return cpp_compare(Operator::equal, a, cpp_literal(0));
        return boolean_piece("!" + a.operand(Precedence::atom), Precedence::negation);
    }
    if (op == Operator::invert && a.is_real()) throw InputError("'~' needs an integer");
    const CppCode wide = cpp_wide(a);
    return piece(std::string(syntax(op).spelling) + wide.operand(Precedence::atom), wide.kind, false,
                 Precedence::sign);
}

CppCode cpp_binary(Operator op, const CppCode& a, const CppCode& b) {
    switch (op) {
        case Operator::add:
        case Operator::subtract:
        case Operator::multiply: return plain(op, a, b);
        case Operator::divide: return true_quotient(a, b);
        case Operator::floor_divide: return floor_quotient(a, b);
        case Operator::modulo: return python_modulo(a, b);
        case Operator::power: return raised(a, b);
        default: return bitwise(op, a, b);
    }
}

CppCode cpp_compare(Operator op, const CppCode& a, const CppCode& b) {
    return boolean_piece(
        fmt::format("{} {} {}", a.operand(Precedence::sum), syntax(op).spelling, b.operand(Precedence::sum)),
        Precedence::comparison);
}

CppCode cpp_logical(Operator op, const CppCode& a, const CppCode& b) {
    const Precedence binding = syntax(op).binding;
    const auto side = [binding](const CppCode& x) {
        return x.binding == binding ? x.code : x.operand(Precedence::negation);
    };
    return boolean_piece(side(a) + (op == Operator::logical_and ? " && " : " || ") + side(b), binding);
}

CppCode cpp_choice(const CppCode& condition, const CppCode& a, const CppCode& b) {
    return piece(fmt::format("{} ? {} : {}", condition.operand(Precedence::any_of),
                             a.operand(Precedence::any_of), b.operand(Precedence::any_of)),
                 std::max(a.kind, b.kind), a.non_negative && b.non_negative, Precedence::conditional,
                 a.narrow && b.narrow);
}

CppCode cpp_built_in(std::string_view name, const std::vector<CppCode>& arguments) {
    const CppCode& a = arguments[0];
    if (name == "min" || name == "max") {
        CppCode found = a;
        for (std::size_t i = 1; i < arguments.size(); i++)
            found = lesser_or_greater(name == "max", found, arguments[i]);
        return found;
    }
    if (name == "ceil_div") return rounded_up_quotient(a, arguments[1]);
    if (name == "pow") return raised(a, arguments[1]);
    if (name == "abs") return absolute_code(a);
    if (name == "float") return cpp_real(a);
    if (name == "bool") return cpp_truth(a);
    if (name == "int" || name == "round" || name == "floor" || name == "ceil") {
        if (!a.is_real()) return cpp_unary(Operator::plus, a);
        return cast_to_integer(name == "int" ? a
                                             : math_call(name == "round" ? "rint" : name, a, a.non_negative));
    }
    if (name == "log" && arguments.size() == 2) {
        return true_quotient(math_call(name, a, false), math_call(name, arguments[1], false));
    }
    if (name == "sqrt" || name == "exp") return math_call(name, a, true);
    if (name == "log" || name == "log2" || name == "sin" || name == "cos" || name == "tan") {
        return math_call(name, a, false);
    }
    throw InputError(fmt::format("'{}' works on lists, which have no C++ form", name));
}

}  // namespace warptune
