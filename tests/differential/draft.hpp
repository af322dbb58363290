// A random kernel while its parts are being added.
#pragma once

#include <string_view>

#include "tests/differential/random_kernel.hpp"

namespace warptune::differential {

// The body folds what it reads into `unsigned acc`. In the texts given to these functions, $ stands for the
// part's number, which keeps its names apart from other parts'.
class Draft {
public:
    explicit Draft(std::uint64_t seed);

    std::string named(std::string text) const;
    // The product of the frame's shape, which reads the same in C++ and in an expression.
    std::string count() const;

    // With a type, it is a parameter too.
    void add(Number number, const std::string& type = "");
    // A parameter, unless its name is a field's.
    void add(Array array);
    void add_parameter(const std::string& declaration) { parameters.push_back(named(declaration)); }
    void declare(const std::string& lines) { declarations += named(lines) + "\n"; }
    void write(const std::string& lines) { body += named(lines) + "\n"; }

    // Often the same one, so that arrays can share memory.
    Element draw_element();
    // A statement that folds the element at `place` into acc.
    std::string fold(const Element& element, const std::string& place);

    Dice dice;
    RandomKernel kernel;
    int part = 0;
    std::vector<std::string> parameters;
    std::string declarations;
    std::string body;
    std::string symbols;  // the lines of [symbols]

private:
    Element favourite_;
};

std::string replace_all(std::string text, std::string_view what, std::string_view with);

// Each adds its numbers.
void add_frame(Draft& draft);
void add_parts(Draft& draft);
void add_wide_parts(Draft& draft);
void add_record_parts(Draft& draft);

}  // namespace warptune::differential
