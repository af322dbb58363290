#include "tuner/device/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/input_error.hpp"
#include "tuner/device/variation.hpp"
#include "tuner/problem/data_file.hpp"

namespace warptune {
namespace {

InputError unexpected(const std::string& how) {
    return InputError(fmt::format(
        "the original does not give the output that the problem expects, which for a captured launch is the "
        "program's own: {}. See that the program was built from this source, with the same macros and "
        "options (-D, --nvrtc)",
        how));
}

struct Checks : Trial {
    std::vector<double>& times_us;

    void run() const { times_us.push_back(timer.run_once(original.timed())); }

    Judgement run_afresh() const {
        workspace.reset();
        run();
        return verifier.check_outputs();
    }

    // Twins that ran one after the other would do what a second launch does. If that changes the output, it
    // depends on their timing, however alike the runs look.
    std::string racing_buffer() const {
        const auto has_twins = [](const auto& output) { return output.second.updated_by_twins; };
        if (std::ranges::none_of(setup.order.outputs, has_twins)) return "";
        workspace.reset();
        run();
        run();
        for (const auto& [name, deviation] : verifier.deviations())
            if (deviation > 0 && setup.order.outputs.contains(name) &&
                setup.order.outputs.at(name).updated_by_twins)
                return name;
        return "";
    }

    // A kernel may be right only for some sizes, and then a variant is free to differ at the others.
    void require_no_guard_read() const {
        workspace.change_guards();
        if (run_afresh().status != Status::ok) throw InputError("the original reads outside its buffers");
        workspace.change_guards();  // back, since a checksum may cover their first bytes
    }

    // The expected contents stand in for the reference meanwhile. Without room for both, that is made again.
    void require_expected() const {
        std::vector<DeviceBuffer*> checked;
        std::uint64_t checked_bytes = 0;
        for (DeviceBuffer& buffer : workspace.buffers()) {
            const Buffer& spec = buffer.spec;
            if (spec.expected_file.empty()) continue;
            if (buffer.written()) {
                checked.push_back(&buffer);
                checked_bytes += buffer.plain_bytes();
            } else if (hash_file(spec.expected_file) != hash_file(spec.expected_from_file)) {
                throw unexpected(fmt::format("it leaves '{}' as it was", spec.name));
            }
        }
        if (checked.empty()) return;
        const bool sets_aside = times_us.front() > slow_kernel_us && workspace.has_room_for(checked_bytes);
        std::vector<DeviceMemory> references;
        workspace.reset();
        for (DeviceBuffer* buffer : checked) {
            if (sets_aside)
                references.push_back(std::exchange(buffer->reference, allocate(buffer->plain_bytes())));
            buffer->contents.write_file(buffer->spec.expected_from_file, buffer->memory.data());
            buffer->contents.write_file(buffer->spec.expected_file, buffer->reference.get());
        }
        run();
        const Judgement verdict = verifier.check_outputs();
        if (verdict.status != Status::ok) throw unexpected(verdict.detail);
        for (std::size_t k = 0; k < references.size(); k++) checked[k]->reference = std::move(references[k]);
        if (sets_aside) return;
        workspace.reset();
        run();
        workspace.renew_reference();
        verifier.learn_reference();
    }

    std::string why_it_varies(const std::string& buffer) const {
        const OrderFacts& order = setup.order;
        if (order.reads_clock) return "It reads a clock, or where its threads run";
        if (!order.outputs.contains(buffer)) return "Its threads race";
        const OrderFacts::Output& output = order.outputs.at(buffer);
        if (!output.follows_atomics) return "Its " + race_text(order, buffer);
        if (output.is_summed && setup.call.tolerance)
            return "Its atomics land in another order each time; with neither --tolerance nor "
                   "--bit-identical, floats get the tolerance that this needs";
        if (output.holds_many_lists && order.has_own_variants)
            return fmt::format(
                "'{}' holds a list for each of many counters, and a record in the wrong one would pass. "
                "So only derived variants are tuned, from a problem with no params and no [original]",
                buffer);
        return fmt::format(
            "'{}' depends on the order of its atomics, by more than rounding or the order of a list "
            "explains. If that is a list, see that it has room for all its records",
            buffer);
    }

    void require_same_twice() const {
        const Judgement verdict = run_afresh();
        if (verdict.status != Status::ok)
            throw InputError(fmt::format("the original differs from run to run: {}. {}", verdict.detail,
                                         why_it_varies(verdict.buffer)));
    }

    void require_no_poison_read() const {
        std::vector<std::string> unfilled;
        workspace.reset();
        for (const DeviceBuffer& buffer : workspace.buffers()) {
            if (buffer.spec.has_contents() || buffer.spec.keeps_initialiser) continue;
            unfilled.push_back(buffer.spec.name);
            buffer.contents.write_plain(buffer.memory.data(), Poison::other);
        }
        if (unfilled.empty()) return;
        run();
        const Judgement verdict = verifier.check_outputs(true);
        for (const DeviceBuffer& buffer : workspace.buffers())
            if (!buffer.spec.has_contents()) buffer.contents.write_plain(buffer.memory.data());
        if (verdict.status != Status::ok)
            throw InputError(
                fmt::format("the original's output depends on what '{}' held before the launch; give it a "
                            "fill, such as fill = 0",
                            fmt::join(unfilled, "' or '")));
    }
};

}  // namespace

double run_inside(const Trial& trial) {
    try {
        const double time_us = trial.timer.run_once(trial.original.timed());
        if (const auto overrun = trial.verifier.overrun()) throw Overrun(*overrun, false);
        return time_us;
    } catch (const CudaError& error) {
        if (error.code != CUDA_ERROR_ILLEGAL_ADDRESS) throw;
        throw Overrun(fmt::format("faults: {}", error.what()), true);
    }
}

std::vector<double> establish_reference(const Trial& trial, bool is_known, Baseline& baseline) {
    if (trial.original.over_limit)
        throw InputError("the original cannot be launched: " + *trial.original.over_limit);
    std::vector<double> times_us;
    const Checks checks{trial, times_us};
    try {
        times_us.push_back(run_inside(trial));
        baseline.written = trial.workspace.keep_reference();
        if (baseline.written.empty())
            throw InputError(
                "the original writes nothing with these arguments, or only the values that are there "
                "already, so no variant could be checked against it; see that its sizes and fills let it "
                "do its work, or capture another launch with --launch");
        trial.verifier.learn_reference();
        if (!is_known) {
            const auto run_afresh = [&] {
                trial.workspace.reset();
                checks.run();
            };
            baseline.variations = learn_variations(trial.setup.order, trial.workspace, trial.verifier,
                                                   run_afresh, baseline.variations);
            baseline.racing_buffer = checks.racing_buffer();
        }
        trial.verifier.allow(baseline.variations);
        // The worker that this one replaces made the checks below, of this very call.
        if (is_known && baseline.is_slow()) return times_us;
        const bool is_second_call = trial.setup.role == BenchSetup::Role::second_call;
        // The run with other guards repeats the first too.
        if (!is_second_call || !baseline.is_slow()) checks.require_same_twice();
        checks.require_no_poison_read();
        checks.require_expected();
        if (is_second_call) checks.require_no_guard_read();
        return times_us;
    } catch (const Hang& hang) {
        throw InputError(fmt::format("the original is {}", hang.what()));
    } catch (const CudaError& error) {
        if (error.code == CUDA_ERROR_OUT_OF_MEMORY) throw;
        throw InputError(
            fmt::format("the original faults: {}. Check that each buffer's shape covers the launch, and that "
                        "index data stays in range",
                        error.what()));
    }
}

}  // namespace warptune
