#include "tuner/device/reference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "search/input_error.hpp"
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

struct Trial {
    Launchable& original;
    Workspace& workspace;
    Verifier& verifier;
    Timer& timer;

    void run() const {
        timer.run_once({.launch = [this] { original.launch(); }});
    }

    bool stays_inside(std::size_t axis, unsigned blocks) const {
        const unsigned given = std::exchange(original.geometry.grid[axis], blocks);
        workspace.fill_all();
        run();
        original.geometry.grid[axis] = given;
        return !verifier.overrun();
    }

    // Shrinks whichever one dimension keeps the most blocks.
    std::string largest_grid() const {
        const std::array<unsigned, 3> given = original.geometry.grid;
        std::array<unsigned, 3> best{};
        const auto blocks = [](const std::array<unsigned, 3>& grid) {
            return 1.0 * grid[0] * grid[1] * grid[2];
        };
        for (std::size_t axis = 0; axis < 3; axis++) {
            std::array<unsigned, 3> good = given;
            good[axis] = 0;
            for (unsigned bad = given[axis]; bad - good[axis] > 1;) {
                const unsigned middle = good[axis] + (bad - good[axis]) / 2;
                (stays_inside(axis, middle) ? good[axis] : bad) = middle;
            }
            if (blocks(good) > blocks(best)) best = good;
        }
        if (blocks(best) == 0)
            return "no smaller grid helps, so check the buffer's shape and the kernel's indices";
        return fmt::format(
            "the largest grid that does not is [{}], not [{}]; use that, enlarge the buffer, or add a bounds "
            "check",
            fmt::join(best, ", "), fmt::join(given, ", "));
    }

    // The reference stands in for the expected contents meanwhile, and is then made again.
    void require_expected() const {
        std::vector<const DeviceBuffer*> checked;
        for (const DeviceBuffer& buffer : workspace.buffers()) {
            const Buffer& spec = buffer.spec;
            if (spec.expected_file.empty()) continue;
            if (buffer.written())
                checked.push_back(&buffer);
            else if (hash_file(spec.expected_file) != hash_file(spec.expected_from_file))
                throw unexpected(fmt::format("it leaves '{}' as it was", spec.name));
        }
        if (checked.empty()) return;
        workspace.reset();
        for (const DeviceBuffer* buffer : checked) {
            buffer->contents.write_file(buffer->spec.expected_from_file, buffer->memory.data());
            buffer->contents.write_file(buffer->spec.expected_file, buffer->reference.get());
        }
        run();
        const Judgement verdict = verifier.check_outputs();
        if (verdict.status != Status::ok) throw unexpected(verdict.detail);
        workspace.reset();
        run();
        workspace.renew_reference();
        verifier.learn_reference();
    }

    void require_same_twice() const {
        workspace.reset();
        run();
        const Judgement verdict = verifier.check_outputs();
        if (verdict.status != Status::ok)
            throw InputError(
                fmt::format("the original differs from run to run: {}. Its threads race, or it adds floats "
                            "in an order that varies by more than the tolerance, which --tolerance can "
                            "widen",
                            verdict.detail));
    }

    void require_no_poison_read() const {
        std::vector<std::string> unfilled;
        workspace.reset();
        for (const DeviceBuffer& buffer : workspace.buffers()) {
            if (buffer.spec.has_contents()) continue;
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

std::vector<std::string> establish_reference(Launchable& original, Workspace& workspace, Verifier& verifier,
                                             Timer& timer) {
    if (original.over_limit) throw InputError("the original cannot be launched: " + *original.over_limit);
    const Trial trial{original, workspace, verifier, timer};
    try {
        trial.run();
        if (const auto overrun = verifier.overrun())
            throw InputError(fmt::format("the original {}; {}", *overrun, trial.largest_grid()));
        std::vector<std::string> written = workspace.keep_reference();
        if (written.empty())
            throw InputError(
                "the original writes nothing with these arguments, or only the values that are there "
                "already, so no variant could be checked against it; see that its sizes and fills let it "
                "do its work, or capture another launch with --launch");
        verifier.learn_reference();
        trial.require_same_twice();
        trial.require_no_poison_read();
        trial.require_expected();
        return written;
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
