// A program from tests/cases/second_call, captured on its first call and ready to make its second.
#pragma once

#include "tests/differential/routed_call.hpp"
#include "tests/differential/runner.hpp"

namespace warptune::differential {

// Safe to share between threads.
class RoutedProgram {
public:
    // `edits` replace texts in its source.
    RoutedProgram(Harness& harness, std::string name, const std::map<std::string, std::string>& edits);

    const std::string& name() const { return name_; }
    const Generator& generator() const { return *generator_; }

    // Runs it with an argument, with its launches going to the runner, and gives what it prints. `context`
    // goes with any failure. Where a re-laid winner refuses, the program launches its own kernel.
    std::string second_call(Runner& runner, const ForcedWinner& winner, const std::string& context) const;

private:
    Harness& harness_;
    std::string name_;
    RunRouted* run_ = nullptr;
    std::optional<Generator> generator_;
};

}  // namespace warptune::differential
