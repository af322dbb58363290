// Times a program with and without its stored winners, and withdraws those that do not help there.
#pragma once

#include "tuner/capture/program.hpp"
#include "tuner/capture/survey.hpp"
#include "tuner/engine/observer.hpp"
#include "tuner/engine/request.hpp"
#include "tuner/program/result.hpp"

namespace warptune {

struct ProgramTrial {
    const Request& request;
    const capture::UsersProgram& program;
    const capture::Survey& survey;
    const DeviceInfo& device;
    Observer& observer;
    std::size_t rounds = 1;
    bool was_stopping = false;  // a stop that came earlier still leaves one run each way
    std::function<bool()> has_time_for_round;
};

// Adds the times, withdrawals and warnings to the result, whose kernels are the survey's.
void try_in_program(const ProgramTrial& trial, program::ProgramResult& result);

}  // namespace warptune
