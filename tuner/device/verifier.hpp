// Judges, on the device, what a launch did to the workspace.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "tuner/device/workspace.hpp"

namespace warptune {

struct Judgement {
    Status status = Status::ok;
    std::string detail;
    bool bit_identical = true;
    bool spoiled = false;  // memory that later verdicts rest on may have changed
    std::string buffer;    // the output that a mismatch is in
};

using Variations = std::map<std::string, Variation>;  // by buffer
// The buffers that make one list, each with the bytes that it has of a record.
using ListParts = std::map<std::string, std::size_t>;

class Verifier {
public:
    Verifier(Harness& harness, Workspace& workspace) : harness_(harness), workspace_(workspace) {}

    // Once the workspace has its reference. Throws InputError if that would let anything pass.
    void learn_reference();
    void allow(Variations variations);
    // Until the next call, floats may differ by this much too.
    void loosen(const Tolerances& tolerances);
    bool is_list(const std::string& name) const;

    std::optional<std::string> overrun();
    // The guards and the outputs. With `only_written`, what the original leaves as it was is skipped, and so
    // are lists.
    Judgement check_outputs(bool only_written = false);
    // The guards, and that the inputs are as they were. This reads all the inputs, so it is the dearer one.
    Judgement check_inputs();

    // For each output that is not the reference bit for bit, the tolerance at which it would match.
    std::map<std::string, double> deviations();
    // False if some output with that deviation is sure to be a mismatch.
    bool could_allow(const std::map<std::string, double>& deviations) const;
    bool same_records(const ListParts& parts);

private:
    CUdeviceptr queue_comparison(DeviceBuffer& buffer, bool only_written);
    void upload_rules();
    Judgement check_lists();
    void queue_guard_checks();
    std::optional<std::string> read_guard_checks(std::vector<Finding>::const_iterator& finding) const;
    std::vector<std::uint64_t> copies_checksums();

    Harness& harness_;
    Workspace& workspace_;
    Variations variations_;
    Tolerances loosened_;
    std::map<std::string, std::vector<warptune_compare::ByteRule>> learnt_rules_;
    std::map<std::string, DeviceMemory> rules_;
    std::vector<std::uint64_t> copies_checksums_;
};

}  // namespace warptune
