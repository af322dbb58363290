#include "tuner/device/variant_runner.hpp"

#include <algorithm>
#include <set>

#include "core/stopwatch.hpp"
#include "tuner/device/fair_order.hpp"
#include "tuner/device/reference.hpp"

namespace warptune {
namespace {

constexpr std::size_t loaded_modules = 32;
constexpr std::size_t most_search_samples = 15;
// After this much timing a variant is known well enough to be chosen as a finalist.
constexpr double most_search_time_us = 3000;
// Above this, a first launch's overhead cannot make a winner look hopeless.
constexpr double slow_launch_us = 500;
constexpr double least_warm_up_s = 0.02;
constexpr double most_warm_up_s = 0.5;

// Ending a launch costs a new worker and another run of the original, so a variant that is only somewhat
// slower is left to finish.
double timeout_for(double original_us) {
    return std::max(default_timeout_s, 3e-6 * original_us);
}

std::vector<Launchable*> pointers_to(std::deque<Launchable>& kernels) {
    std::vector<Launchable*> pointers;
    pointers.reserve(kernels.size());
    for (Launchable& kernel : kernels) pointers.push_back(&kernel);
    return pointers;
}

}  // namespace

VariantRunner::VariantRunner(const Gpu& gpu, BenchSetup setup, const std::optional<Baseline>& known)
    : gpu_(gpu),
      setup_(std::move(setup)),
      harness_(gpu, setup_.harness.module->image, setup_.comparing.module->image,
               4 * buffers_and_regions(setup_.call).size() + 2),
      timer_(harness_),
      baseline_(known.value_or(Baseline{})),
      has_baseline_(known.has_value()) {
    // The driver sets aside a stack for every thread that the device could hold, a quarter of a GiB on an
    // H100, and enlarges it by itself for any kernel whose need is known.
    if (!setup_.has_recursion) cuda().set_limit(CU_LIMIT_STACK_SIZE, std::size_t{0});
    if (!known)
        baseline_.copy_gb_per_s =
            measure_copy_gb_per_s(gpu, timer_, setup_.max_memory_bytes.value_or(UINT64_MAX));

    workspace_.emplace(harness_, setup_);
    verifier_.emplace(harness_, *workspace_);
    timer_.timeout_s = setup_.role == BenchSetup::Role::second_call
                           ? baseline_.timeout_s
                           : setup_.timeout_s.value_or(timer_.timeout_s);
}

void VariantRunner::prepare() {
    const auto module = load(*setup_.original.module);
    Launchable original(gpu_, *module, setup_.original.route, *workspace_);
    const Estimate reference_us =
        median(establish_reference({setup_, original, *workspace_, *verifier_, timer_},
                                   has_baseline_ && setup_.role == BenchSetup::Role::tuned, baseline_));
    // A warm sample restores each output twice.
    timer_.copies_per_launch = 2 * baseline_.written.size();
    if (!has_baseline_) {
        baseline_.time_us = reference_us;
        if (reference_us.low <= slow_kernel_us) time_original(original);
        baseline_.device_bytes = workspace_->used_bytes();
        baseline_.timeout_s = setup_.timeout_s.value_or(timeout_for(baseline_.time_us.value));
    }
    // That launch may be far larger than the tuned one.
    if (setup_.role == BenchSetup::Role::other_launch && !setup_.timeout_s)
        baseline_.timeout_s = std::max(baseline_.timeout_s, 10e-6 * reference_us.value);
    timer_.timeout_s = baseline_.timeout_s;
}

bool VariantRunner::stays_inside(const std::array<unsigned, 3>& grid) {
    const auto module = load(*setup_.original.module);
    Launchable original(gpu_, *module, setup_.original.route, *workspace_);
    original.first_kernel().geometry.grid = grid;
    workspace_->fill_all();
    try {
        run_inside({setup_, original, *workspace_, *verifier_, timer_});
        return true;
    } catch (const Overrun& overrun) {
        spoiled_ = overrun.faulted;
    } catch (const std::runtime_error&) {
        spoiled_ = true;
    }
    return false;
}

// Warms the clocks up until two batches in a row agree.
void VariantRunner::time_original(Launchable& original) {
    const Stopwatch watch;
    std::vector<double> times_us = timer_.sample(std::vector(1, timed(original)));
    const std::vector batch(times_us.front() > 1e6 * least_warm_up_s ? 3 : 7, timed(original));
    for (bool steady = false; !steady && watch.elapsed_s() < most_warm_up_s;) {
        const double before_us = median(times_us).value;
        times_us = timer_.sample(batch);
        steady = watch.elapsed_s() > least_warm_up_s && median(times_us).value > 0.99 * before_us;
    }
    baseline_.time_us = median(times_us);
}

std::shared_ptr<const LoadedModule> VariantRunner::load(const Module& module) {
    const auto found = std::ranges::find(modules_, module.id, &decltype(modules_)::value_type::first);
    if (found != modules_.end()) {
        modules_.splice(modules_.begin(), modules_, found);
    } else {
        modules_.emplace_front(module.id, std::make_shared<LoadedModule>(module.image));
        if (modules_.size() > loaded_modules) modules_.pop_back();
    }
    return modules_.front().second;
}

Timed VariantRunner::timed(Launchable& kernel) {
    const Timed launch = kernel.timed([this] { workspace_->reset_inputs(); });
    const auto before = [this, launch] {
        launch.before();
        if (setup_.cache == CacheMode::cold) return harness_.flush_l2();
        // Warm is as this kernel leaves the cache, not as its rival in a race does.
        launch.launch();
        launch.before();
    };
    return {before, launch.launch, launch.after};
}

Judgement VariantRunner::verify(Launchable& kernel, const Runnable& variant, double& time_us) {
    time_us = timer_.run_once(kernel.timed([this, &kernel] {
        workspace_->reset();
        kernel.scratch().queue_noise();
        if (setup_.cache == CacheMode::cold) harness_.flush_l2();
    }));
    Judgement verdict = judge_latest(kernel, variant);
    if (verdict.spoiled || verdict.bit_identical || verifier_->is_list(verdict.buffer)) return verdict;
    const std::optional<std::map<std::string, double>> deviations = learn_own_error(variant);
    if (!deviations) return verdict;
    // A variant that is right only now and then must not pass by its second launch.
    const Judgement again = verify(kernel, variant, time_us);
    const bool stands = verdict.status != Status::ok && !verifier_->could_allow(*deviations);
    return stands && again.status == Status::ok ? verdict : again;
}

Judgement VariantRunner::judge_latest(Launchable& kernel, const Runnable& variant) {
    const std::optional<std::string> overrun = kernel.scratch().overrun();
    verifier_->loosen(own_error(variant).tolerances());
    Judgement verdict =
        overrun ? Judgement{Status::out_of_bounds, *overrun, false, true} : verifier_->check_outputs();
    spoiled_ = spoiled_ || verdict.spoiled;
    return verdict;
}

void VariantRunner::verify_and_time(const Runnable& variant, double best_us, bool known_time,
                                    Measurement& result) {
    learn_before_relaying(variant);
    workspace_->use_layouts(variant.layouts);
    const auto module = load(*variant.module);
    Launchable kernel(gpu_, *module, variant.route, *workspace_);
    const BoundKernel& first = kernel.first_kernel();
    result.registers = first.registers;
    result.shared_bytes = static_cast<std::int64_t>(first.geometry.shared_bytes) + first.static_shared_bytes;
    result.local_bytes = first.local_bytes;
    if (kernel.over_limit) {
        result.status = Status::resource_limit;
        result.detail = *kernel.over_limit;
        return;
    }
    double first_us = 0;
    Judgement verdict = verify(kernel, variant, first_us);
    std::vector<double> times_us;
    const bool is_slow = first_us > slow_kernel_us && baseline_.is_slow();
    if (is_slow || (first_us > slow_launch_us && first_us > 1.5 * best_us)) times_us = {first_us};
    const std::size_t untimed = times_us.size();
    if (verdict.status == Status::ok && !known_time && untimed == 0) workspace_->reset();
    for (double spent_us = 0;
         verdict.status == Status::ok && !known_time && !is_slow && times_us.size() < most_search_samples;) {
        if (!times_us.empty() &&
            (!could_win(times_us, best_us) || (times_us.size() > 1 && spent_us > most_search_time_us)))
            break;
        for (const double time_us : timer_.sample(std::vector(times_us.size() + 1, timed(kernel)))) {
            times_us.push_back(time_us);
            spent_us += time_us;
        }
    }
    // A kernel that keeps state, or races, may be right on its first launch and quick on the others.
    if (times_us.size() > untimed) verdict = judge_latest(kernel, variant);
    // Last, so that it answers for the timed launches too, and the next variant is never blamed for them.
    if (!verdict.spoiled) {
        const Judgement inputs = verifier_->check_inputs();
        spoiled_ = spoiled_ || inputs.spoiled;
        if (inputs.status != Status::ok) verdict = inputs;
    }
    result.status = verdict.status;
    result.detail = verdict.detail;
    result.buffer = verdict.buffer;
    result.bit_identical = verdict.bit_identical;
    result.rounding_tolerances = own_error(variant).tolerances();
    if (verdict.status != Status::ok || times_us.empty()) return;
    result.time_us = median(times_us);
    result.samples = static_cast<int>(times_us.size());
}

Status VariantRunner::status_of(const CudaError& error) {
    // Even the errors that leave the context usable may have left a buffer half made.
    spoiled_ = true;
    switch (error.code) {
        case CUDA_ERROR_OUT_OF_MEMORY:
        case CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES: return Status::resource_limit;
        case CUDA_ERROR_LAUNCH_TIMEOUT: return Status::timeout;
        case CUDA_ERROR_INVALID_PTX:
        case CUDA_ERROR_INVALID_IMAGE: return Status::compile_error;
        default: return Status::fault;
    }
}

Measurement VariantRunner::measure(const Runnable& variant, double best_us, bool known_time) {
    Measurement result;
    try {
        verify_and_time(variant, best_us, known_time, result);
    } catch (const NoRoom& no_room) {
        result.status = Status::resource_limit;
        result.detail = no_room.what();
        result.is_transient = true;
    } catch (const Hang& hang) {
        spoiled_ = true;
        result.status = Status::timeout;
        result.detail = hang.what();
        result.timeout_s = hang.timeout_s;
    } catch (const CudaError& error) {
        result.status = status_of(error);
        result.detail = error.what();
        result.is_transient = error.code == CUDA_ERROR_OUT_OF_MEMORY;
    }
    return result;
}

Samples VariantRunner::take_turns(const std::vector<Launchable*>& kernels, int count) {
    const std::vector<std::size_t> order =
        fair_order(kernels.size(), static_cast<std::size_t>(count), timer_.batch_size());
    std::vector<Timed> launches;
    launches.reserve(order.size());
    for (const std::size_t k : order) launches.push_back(timed(*kernels[k]));
    const std::vector<double> times_us = timer_.sample(launches);
    Samples samples(kernels.size());
    for (std::size_t k = 0; k < order.size(); k++) samples[order[k]].push_back(times_us[k]);
    return samples;
}

std::optional<Samples> VariantRunner::time_smaller(const Call& call, const std::vector<Runnable>& variants,
                                                   int count) try {
    workspace_->use_layouts({});
    workspace_->reset();
    std::vector<std::shared_ptr<const LoadedModule>> modules;
    std::deque<Launchable> kernels;
    Samples samples;
    for (const Runnable& variant : variants) {
        modules.push_back(load(*variant.module));
        Launchable& kernel = kernels.emplace_back(gpu_, *modules.back(), variant.route, *workspace_, call);
        if (kernel.over_limit) return std::nullopt;
        samples.push_back({timer_.run_once(kernel.timed())});
    }
    const auto is_slow = [](const std::vector<double>& first_us) {
        return first_us.front() > slow_kernel_us;
    };
    if (!baseline_.is_slow() || !std::ranges::all_of(samples, is_slow))
        samples = take_turns(pointers_to(kernels), count);
    spoiled_ = verifier_->check_inputs().spoiled;
    return spoiled_ ? std::nullopt : std::optional(std::move(samples));
} catch (const std::runtime_error&) {
    spoiled_ = true;
    return std::nullopt;
}

bool VariantRunner::race_in_layout(const std::vector<Runnable>& variants, const std::string& layout_id,
                                   int count, Samples& samples) {
    std::vector<std::size_t> runners;
    for (std::size_t k = 0; k < variants.size(); k++)
        if (variants[k].layout_id() == layout_id) runners.push_back(k);
    for (const std::size_t k : runners) learn_before_relaying(variants[k]);
    workspace_->use_layouts(variants[runners.front()].layouts);

    std::vector<std::shared_ptr<const LoadedModule>> modules;
    std::deque<Launchable> kernels;
    std::vector<Launchable*> quick;
    std::vector<std::size_t> quick_rows;
    std::vector<std::pair<Launchable*, std::size_t>> slow;
    double time_us = 0;
    for (const std::size_t k : runners) {
        modules.push_back(load(*variants[k].module));
        Launchable& kernel = kernels.emplace_back(gpu_, *modules.back(), variants[k].route, *workspace_);
        if (kernel.over_limit || verify(kernel, variants[k], time_us).status != Status::ok) return false;
        if (time_us > slow_kernel_us && baseline_.is_slow()) {
            samples[k].push_back(time_us);
            slow.emplace_back(&kernel, k);
        } else {
            quick.push_back(&kernel);
            quick_rows.push_back(k);
        }
    }
    for (int turn = 1; turn < count; turn++)
        for (const auto& [kernel, row] : slow) {
            if (verify(*kernel, variants[row], time_us).status != Status::ok) return false;
            samples[row].push_back(time_us);
        }
    const Samples times_us = take_turns(quick, count);
    for (std::size_t k = 0; k < quick.size(); k++)
        std::ranges::copy(times_us[k], std::back_inserter(samples[quick_rows[k]]));
    // More chances for a race between threads to show.
    for (std::size_t k = 0; k < quick.size(); k++)
        for (int turn = 0; turn < count / 4; turn++)
            if (verify(*quick[k], variants[quick_rows[k]], time_us).status != Status::ok) return false;
    return verifier_->check_inputs().status == Status::ok;
}

std::optional<Samples> VariantRunner::race(const std::vector<Runnable>& variants, int count) {
    std::set<std::string> layouts;
    for (const Runnable& variant : variants) layouts.insert(variant.layout_id());
    // Changing layout means filling buffers again, so layouts take turns only a few times.
    const int rounds = std::min(count, layouts.size() > 1 ? 3 : 2);
    Samples samples(variants.size());
    const bool was_spoiled = std::exchange(spoiled_, true);
    try {
        for (int round = 0; round < rounds; round++)
            for (const std::string& layout : layouts)
                if (!race_in_layout(variants, layout, (count + round) / rounds, samples)) return std::nullopt;
    } catch (const std::runtime_error&) {
        return std::nullopt;
    }
    spoiled_ = was_spoiled;
    return samples;
}

std::optional<double> VariantRunner::conversion_us(const Runnable& variant) {
    workspace_->use_layouts(variant.layouts);
    double total_us = 0;
    for (const CompiledLayout& layout : variant.layouts) {
        const DeviceBuffer& buffer = workspace_->buffer(layout.layout.buffer);
        if (!buffer.written() && !workspace_->has_room_for(buffer.plain_bytes())) return std::nullopt;
        const DeviceMemory copy = buffer.written() ? DeviceMemory() : allocate(buffer.plain_bytes());
        if (copy.get()) buffer.contents.write_plain(copy.get());
        const Timed convert{[this] { harness_.flush_l2(); },
                            [&] {
                                buffer.conversion->to_relaid(copy.get() ? copy.get() : buffer.initial.get(),
                                                             buffer.memory.data(), 0,
                                                             buffer.conversion->rows);
                            }};
        timer_.run_once(convert);
        total_us += median(timer_.sample(std::vector(5, convert))).value;
    }
    return total_us;
}

}  // namespace warptune
