#include "tuner/device/recording.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/input_error.hpp"
#include "core/json_text.hpp"
#include "core/text_file.hpp"
#include "db/detail_text.hpp"
#include "tuner/device/messages.hpp"

namespace warptune {
namespace {

constexpr int recording_format = 1;

// What the times depend on besides the variant.
nlohmann::json conditions_of(const BenchSetup& setup) {
    nlohmann::json contents;
    for (const Buffer& buffer : setup.call.buffers) contents[buffer.name] = buffer.fills;
    return {{"kernel", setup.call.kernel},
            {"sizes", setup.call.sizes},
            {"fills", contents},
            {"cache", to_string(setup.cache)}};
}

std::string race_key(const Runnable& variant) {
    return variant.route.label == "original" ? "original" : json_text(variant.route.config);
}

// Events resolve about 30 ns, and further digits would only fill the file.
double to_nanoseconds(double time_us) {
    return std::round(time_us * 1000) / 1000;
}

class BenchRecorder final : public Recorder {
public:
    explicit BenchRecorder(std::unique_ptr<Bench> bench) : bench_(std::move(bench)) {}

    const DeviceInfo& info() override { return bench_->info(); }

    Baseline prepare(const BenchSetup& setup) override {
        Baseline baseline = bench_->prepare(setup);
        DeviceInfo device = info();
        device.uuid.clear();
        head_ = {{"format", recording_format},
                 {"device", device},
                 {"conditions", conditions_of(setup)},
                 {"baseline", baseline}};
        return baseline;
    }

    std::optional<Samples> time_smaller(const Call& call, const std::vector<Runnable>& variants,
                                        int count) override {
        return bench_->time_smaller(call, variants, count);
    }

    bool use_second_call(const Call& call) override {
        return on_second_call_ = bench_->use_second_call(call);
    }

    std::optional<std::string> use_other_launch(const Call& call, const Helper& fills) override {
        std::optional<std::string> why_not = bench_->use_other_launch(call, fills);
        on_second_call_ = !why_not;
        return why_not;
    }

    void use_tuned_call() override {
        on_second_call_ = false;
        bench_->use_tuned_call();
    }

    Measurement measure(const Runnable& variant, double best_us) override {
        Measurement result = bench_->measure(variant, best_us);
        if (on_second_call_) return result;
        const Estimate& time = result.time_us;
        variants_.try_emplace(
            json_text(variant.route.config),
            nlohmann::json{{"config", variant.route.config},
                           {"status", to_string(result.status)},
                           {"detail", detail_text(result)},
                           {"time_us", Estimate{to_nanoseconds(time.value), to_nanoseconds(time.low),
                                                to_nanoseconds(time.high)}},
                           {"samples", result.samples},
                           {"bit_identical", result.bit_identical},
                           {"registers", result.registers}});
        return result;
    }

    std::optional<Samples> race(const std::vector<Runnable>& variants, int count) override {
        std::optional<Samples> samples = bench_->race(variants, count);
        for (std::size_t k = 0; samples && k < variants.size(); k++) {
            nlohmann::json& kept = head_["races"][race_key(variants[k])] = nlohmann::json::array();
            for (const double time_us : (*samples)[k]) kept.push_back(to_nanoseconds(time_us));
        }
        return samples;
    }

    std::optional<double> conversion_us(const Runnable& variant) override {
        const std::optional<double> time_us = bench_->conversion_us(variant);
        head_["conversions_us"][variant.layout_id()] = or_null(time_us);
        return time_us;
    }

    std::optional<Probed> probe(const Probe& request) override { return bench_->probe(request); }
    const MeterInfo& meter_info() override { return bench_->meter_info(); }

    Samples meter(const std::vector<Runnable>& variants, const MeterPlan& plan) override {
        return bench_->meter(variants, plan);
    }

    // JSON lines: the run, and then each variant.
    std::string recording() const override {
        std::string text = head_.dump() + '\n';
        for (const auto& [key, variant] : variants_) text += variant.dump() + '\n';
        return text;
    }

private:
    std::unique_ptr<Bench> bench_;
    bool on_second_call_ = false;
    nlohmann::json head_;
    std::map<std::string, nlohmann::json> variants_;
};

class RecordedBench final : public Bench {
public:
    explicit RecordedBench(const std::filesystem::path& file) : name_(file.string()) {
        const std::string text = read_text_file(file);
        refuse_deep_json(text, name_);
        std::istringstream lines(text);
        int number = 0;
        try {
            for (std::string line; std::getline(lines, line);) {
                number++;
                if (line.find_first_not_of(" \t") != std::string::npos)
                    read_line(nlohmann::json::parse(line));
            }
        } catch (const nlohmann::json::exception& error) {
            throw InputError(
                fmt::format("{}:{}: not a recording made by --record: {}", name_, number, error.what()));
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}:{}: {}", name_, number, error.what()));
        }
        if (measurements_.empty()) throw InputError(fmt::format("{}: the recording has no variants", name_));
    }

    const DeviceInfo& info() override { return info_; }

    Space measurable(const Space& space) const override {
        std::vector<Config> configs;
        for (const auto& [key, measurement] : measurements_)
            if (const auto config = space.find(measurement.config); config && space.contains(*config))
                configs.push_back(*config);
        if (configs.empty())
            throw InputError(
                fmt::format("{}: none of the recorded variants is one of this problem's", name_));
        return space.only(std::move(configs));
    }

    Baseline prepare(const BenchSetup& setup) override {
        for (const nlohmann::json asked = conditions_of(setup); const auto& [key, value] : asked.items())
            if (conditions_[key] != value)
                throw InputError(fmt::format("{}: recorded with {} = {}, not {}", name_, key,
                                             conditions_[key].dump(), value.dump()));
        return baseline_;
    }

    Measurement measure(const Runnable& variant, double /*best_us*/) override {
        const auto found = measurements_.find(json_text(variant.route.config));
        if (found == measurements_.end()) return {.status = Status::fault, .detail = "not in the recording"};
        raced_samples(variant);
        return found->second;
    }

    std::optional<Samples> race(const std::vector<Runnable>& variants, int count) override {
        const bool against_original = variants.front().route.label == "original";
        Samples samples;
        for (const Runnable& variant : variants) {
            std::vector<double> recorded = raced_samples(variant);
            // A race without the original only ranks, and no time of it is shown. Those that went furthest in
            // the recorded run have the most samples, and go on again.
            if (!against_original) recorded = {1 / (1 + static_cast<double>(recorded.size()))};
            // Under a smaller budget the pick may never have been raced, and has only its time from the
            // search.
            if (recorded.empty()) recorded = {measure(variant, 0).time_us.value};
            std::vector<double>& row = samples.emplace_back();
            for (int k = 0; k < count; k++) row.push_back(recorded[k % recorded.size()]);
        }
        return samples;
    }

    std::optional<double> conversion_us(const Runnable& variant) override {
        return unless_null<double>(conversions_us_[variant.layout_id()]);
    }

private:
    // Of variants with the same machine code, the recorded run raced only one.
    const std::vector<double>& raced_samples(const Runnable& variant) {
        const std::vector<double>& own = races_[race_key(variant)];
        if (variant.route.label == "original") return own;
        std::vector<double>& shared = races_by_code_[variant.code_hash];
        if (own.size() > shared.size()) shared = own;
        return shared;
    }

    void read_line(const nlohmann::json& line) {
        if (!conditions_.is_null()) {
            const Measurement measurement = with_detail_split(line);
            measurements_[json_text(measurement.config)] = measurement;
            return;
        }
        if (line.at("format") != recording_format) throw InputError("recorded by a newer warptune");
        info_ = line.at("device");
        info_.device.replayed = true;
        baseline_ = line.at("baseline");
        conditions_ = line.at("conditions").get<nlohmann::json::object_t>();
        races_ = line.value("races", races_);
        if (races_["original"].empty()) races_["original"] = {baseline_.time_us.value};
        conversions_us_ = line.value("conversions_us", nlohmann::json::object_t());
    }

    std::string name_;
    DeviceInfo info_;
    Baseline baseline_;
    nlohmann::json conditions_, conversions_us_;
    std::map<std::string, std::vector<double>> races_, races_by_code_;
    std::map<std::string, Measurement> measurements_;
};

}  // namespace

std::unique_ptr<Recorder> record(std::unique_ptr<Bench> bench) {
    return std::make_unique<BenchRecorder>(std::move(bench));
}

std::unique_ptr<Bench> open_recording(const std::filesystem::path& file) {
    return std::make_unique<RecordedBench>(file);
}

}  // namespace warptune
