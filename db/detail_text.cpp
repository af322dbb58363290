#include "db/detail_text.hpp"

#include <fmt/format.h>

#include <charconv>

namespace warptune {
namespace {

constexpr std::string_view other_gpu_start = "timed on ";
constexpr std::string_view transient_end = "; a rerun tries it again";
constexpr std::string_view timeout_start = "still running after ";

}  // namespace

std::string detail_text(const Measurement& measurement) {
    if (!measurement.other_gpu.empty()) return fmt::format("{}{}", other_gpu_start, measurement.other_gpu);
    return fmt::format("{}{}", measurement.detail, measurement.is_transient ? transient_end : "");
}

Measurement with_detail_split(Measurement measurement) {
    std::string& text = measurement.detail;
    if (measurement.status == Status::ok && text.starts_with(other_gpu_start)) {
        measurement.other_gpu = text.substr(other_gpu_start.size());
        text.clear();
    } else if (text.ends_with(transient_end)) {
        measurement.is_transient = true;
        text.resize(text.size() - transient_end.size());
    } else if (measurement.status == Status::timeout && text.starts_with(timeout_start)) {
        double timeout_s = 0;
        std::from_chars(text.data() + timeout_start.size(), text.data() + text.size(), timeout_s);
        measurement.timeout_s = timeout_s;
    }
    return measurement;
}

std::string timeout_detail(double timeout_s) {
    return fmt::format("{}{:g} s (--timeout)", timeout_start, timeout_s);
}

}  // namespace warptune
