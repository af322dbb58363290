// What an expression yields and a parameter holds, with Python's meaning.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace warptune {

class Value {
public:
    using List = std::vector<Value>;

    Value() = default;
    Value(bool value) : held_(value) {}
    Value(int value) : held_(std::int64_t{value}) {}
    Value(std::int64_t value) : held_(value) {}
    Value(double value) : held_(value) {}
    Value(std::string value) : held_(std::move(value)) {}
    Value(const char* value) : held_(std::string(value)) {}
    Value(List value) : held_(std::make_shared<const List>(std::move(value))) {}

    bool is_bool() const { return std::holds_alternative<bool>(held_); }
    bool is_int() const { return std::holds_alternative<std::int64_t>(held_); }
    bool is_float() const { return std::holds_alternative<double>(held_); }
    bool is_number() const { return is_bool() || is_int() || is_float(); }
    bool is_string() const { return std::holds_alternative<std::string>(held_); }
    bool is_list() const { return std::holds_alternative<SharedList>(held_); }

    // These throw InputError for a value of another kind. as_int takes bools and whole floats too.
    std::int64_t as_int() const;
    double as_float() const;
    const std::string& as_string() const;
    const List& as_list() const;
    bool truthy() const;

    std::string text() const;  // for people: 3, 0.5, True, ldg
    std::string repr() const;  // parses back to the same value: 3, 0.5, True, 'ldg'

    // repr, cut short if it is long, for messages.
    std::string brief() const;

    // Numbers compare by value, whatever their kind.
    friend bool operator==(const Value& a, const Value& b);

private:
    using SharedList = std::shared_ptr<const List>;
    std::variant<std::int64_t, bool, double, std::string, SharedList> held_;
};

// Python's `<`. Throws InputError for kinds that have no order between them.
bool less_than(const Value& a, const Value& b);

using Scope = std::map<std::string, Value, std::less<>>;

}  // namespace warptune
