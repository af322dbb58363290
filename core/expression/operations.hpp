// What the operators and built-in functions do to values. Errors are InputErrors without a position.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/expression/node.hpp"

namespace warptune {

// Counts the steps of an evaluation, and ends one that would take too long or too much memory.
class Work {
public:
    void spend(std::uint64_t steps) {
        spent_ += steps;
        if (spent_ > max_steps) give_up();
    }
    // For reading all of a value. Gives its items, nested ones and a string's bytes included.
    std::uint64_t read(const Value& value);
    // For making a list or string of that many items.
    void make(double items);
    std::uint64_t spent() const { return spent_; }

private:
    static constexpr std::uint64_t max_steps = 10'000'000;
    [[noreturn]] static void give_up();
    std::uint64_t spent_ = 0;
};

Value apply_unary(Operator op, const Value& a);
Value apply_binary(Operator op, const Value& a, const Value& b, Work& work);
bool apply_comparison(Operator op, const Value& a, const Value& b, Work& work);
Value apply_index(const Value& sequence, const Value& position);

// `result`, unless finite operands gave something that is not finite.
double checked_real(double result, double a, double b = 0);

struct BuiltIn {
    std::string_view name;
    std::size_t least_arguments;
    std::size_t most_arguments;
    Value (*apply)(std::span<const Value> arguments, Work& work);
};

// Null for an unknown function. Throws for a wrong number of arguments.
const BuiltIn* find_built_in(std::string_view name, std::size_t arguments);
std::string unknown_function_message(const std::string& name);

}  // namespace warptune
