// All that a session asks of a device. A GPU serves it, and so can a recording.
#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "db/records.hpp"
#include "tuner/device/order_facts.hpp"
#include "tuner/generator/runnable.hpp"

namespace warptune {

struct DeviceInfo {
    Device device;
    Target target;
    int driver = 0;  // 13000 for CUDA 13.0
    std::string power_mode;
    std::string uuid;
    bool integrated = false;  // shares its memory with the CPU
    bool has_watchdog = false;
};

// From this time on, a launch's own overhead and the state of the cache are lost in it, and few samples tell
// it. So every launch of such a kernel is both verified and timed.
inline constexpr double slow_kernel_us = 20e3;

struct BenchSetup {
    enum class Role {
        tuned,
        second_call,   // it has other values, and may not be a valid call at all
        other_launch,  // as it was recorded
    };

    Call call;
    Runnable original;
    Helper harness;  // these two are from harness_program
    Helper comparing;
    Helper fills;  // a symbol for each buffer that has fills, in order
    CacheMode cache = CacheMode::cold;
    std::optional<double> timeout_s;  // for one launch
    std::optional<std::uint64_t> max_memory_bytes;
    bool has_recursion = false;
    OrderFacts order;
    Role role = Role::tuned;
    std::shared_ptr<const Module>
        stochastic;  // the original as stochastic.hpp makes it, if a variant may need that
};

struct Baseline {
    Estimate time_us;
    double copy_gb_per_s = 0;          // bytes read plus bytes written
    std::vector<std::string> written;  // the buffers that the original changed
    std::uint64_t device_bytes = 0;    // that the buffers and their copies take
    double timeout_s = 0;              // in force for each launch
    std::map<std::string, Variation> variations;
    std::string racing_buffer;  // if the original alone shows that its threads race on one

    bool is_slow() const { return time_us.value > slow_kernel_us; }
};

// Times in microseconds, or energies in joules, a row for each kernel.
using Samples = std::vector<std::vector<double>>;

struct MeterInfo {
    std::string name;  // empty if there is none
    std::string why_none;
};

// In each round each kernel is launched over and over, first to settle and then for two spans or more.
struct MeterPlan {
    std::size_t rounds = 1;
    double settle_s = 0;
    double span_s = 0;
};

// A variant went wrong while it was launched over and over for a meter.
class UnsteadyVariant : public std::runtime_error {
public:
    UnsteadyVariant(std::size_t which, const std::string& detail)
        : std::runtime_error(detail), index(which) {}
    std::size_t index;
};

struct Probe;
struct Probed;

class Bench {
public:
    virtual ~Bench() = default;

    virtual const DeviceInfo& info() = 0;
    // The part of the space that it can measure.
    virtual Space measurable(const Space& space) const { return space; }

    // Makes the data and runs the original. Throws InputError if the original cannot be the reference.
    virtual Baseline prepare(const BenchSetup& setup) = 0;

    // Verifies the variant, and times it for as long as it could still beat `best_us`.
    virtual Measurement measure(const Runnable& variant, double best_us) = 0;

    // Times them in turn, `count` times each, and verifies each several times. Nothing if any failed.
    virtual std::optional<Samples> race(const std::vector<Runnable>& variants, int count) = 0;

    // How long the variant's buffers take to convert. Nothing if both layouts do not fit in memory.
    virtual std::optional<double> conversion_us(const Runnable& variant) = 0;

    // Times them in turn with the scalars and launch of a smaller call, on the tuned call's memory, and so
    // verifies nothing. Nothing if any failed.
    virtual std::optional<Samples> time_smaller(const Call& call, const std::vector<Runnable>& variants,
                                                int count);

    // From now on `measure` only verifies, and does so on this call, with other values in its buffers. False
    // if the original cannot be the reference for it: it may fault there, or leave its buffers.
    virtual bool use_second_call(const Call& call);
    // The same for a call with its own data and fills. Gives why it cannot be used, if so.
    virtual std::optional<std::string> use_other_launch(const Call& call, const Helper& fills);
    virtual void use_tuned_call() {}

    // Runs an instrumented original once. Nothing if this bench runs no kernels. See probe.hpp.
    virtual std::optional<Probed> probe(const Probe& request);

    // It can be asked while another thread measures.
    virtual const MeterInfo& meter_info();
    // Each drop-in variant's joules a launch in each round, on the tuned call. Throws UnsteadyVariant, or
    // another error if it cannot tell.
    virtual Samples meter(const std::vector<Runnable>& variants, const MeterPlan& plan);
};

// Unless the user gives one, or the original takes over a third of it.
inline constexpr double default_timeout_s = 2;

Helper build_fills(const Call& call, Builder& builder);

// Compiles the kernels that fill, check and time.
BenchSetup make_setup(const Generator& generator, Builder& builder);

}  // namespace warptune
