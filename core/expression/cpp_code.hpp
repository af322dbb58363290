// Pieces of C++ code, and Python's arithmetic on them.
#pragma once

#include <optional>
#include <string>

#include "core/expression/node.hpp"
#include "core/expression_cpp.hpp"

namespace warptune {

// C++ orders its operators as Python does, but for comparisons, whose operands are kept tighter here.
struct CppCode : CppValue {
    Precedence binding = Precedence::atom;
    bool narrow = false;  // of type int or bool, so arithmetic on it could overflow
    std::optional<std::int64_t> literal;

    bool is_real() const { return kind == Kind::real; }
    bool is_boolean() const { return kind == Kind::boolean; }
    std::string operand(Precedence least) const { return binding < least ? "(" + code + ")" : code; }
};

// These throw InputErrors without a position.
CppCode cpp_literal(const Value& value);
CppCode cpp_from_scope(const CppValue& value);

CppCode cpp_wide(const CppCode& a);  // as long long, unless it is real
CppCode cpp_real(const CppCode& a);
CppCode cpp_truth(const CppCode& a);

CppCode cpp_unary(Operator op, const CppCode& a);
CppCode cpp_binary(Operator op, const CppCode& a, const CppCode& b);
CppCode cpp_compare(Operator op, const CppCode& a, const CppCode& b);
CppCode cpp_logical(Operator op, const CppCode& a, const CppCode& b);  // of two truths
CppCode cpp_choice(const CppCode& condition, const CppCode& a, const CppCode& b);
CppCode cpp_built_in(std::string_view name, const std::vector<CppCode>& arguments);

}  // namespace warptune
