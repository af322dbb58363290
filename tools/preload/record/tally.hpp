// What is known of a program's launches, in memory that does not grow with their number.
#pragma once

#include <random>
#include <unordered_map>

#include "tools/preload/record/cache_model.hpp"
#include "tools/preload/record/parameters.hpp"

namespace warptune::record {

class Tally {
    struct Sample {
        capture::ChosenLaunch launch;
        std::size_t arguments_hash = 0;
        std::uint64_t time_ns = 0;
    };
    struct Group {
        capture::LaunchGroup summary;
        std::uint64_t launches = 0;
        std::uint64_t warm_launches = 0;
        Sample first;
        std::vector<Sample> samples;  // drawn evenly from the timed launches
    };

public:
    // Stands for a launch until its time is known.
    struct Ticket {
        Group* group = nullptr;
        Sample sample;
    };

    // The wanted kernels' parameters are known even where the driver does not tell them.
    explicit Tally(const std::vector<capture::WantedKernel>& wanted) : wanted_(wanted) {}

    Ticket add_launch(const hooks::KernelLaunch& launch, int device);
    void add_time(const Ticket& ticket, std::uint64_t time_ns);
    // Of a launch that the device made, or that came by no known entry point.
    void add_stray_time(const std::string& symbol, const capture::Shape& shape, std::uint64_t time_ns);

    std::vector<capture::SurveyedKernel> kernels() const;

private:
    struct Entry {
        capture::SurveyedKernel summary;
        std::optional<ParameterPlaces> places;
        std::optional<capture::ArgumentBytes> first_arguments;
        std::map<capture::Shape, Group> groups;       // by shape
        std::map<capture::Shape, Group> wide_groups;  // by its logarithms

        Group& group_of(const capture::Shape& shape);
        void note_changes(const capture::ArgumentBytes& arguments);
    };

    Entry& entry_of(const hooks::Kernel& kernel);
    static capture::LaunchGroup summary_of(const Group& group);

    const std::vector<capture::WantedKernel>& wanted_;
    std::map<std::pair<std::string, std::string>, Entry> entries_;  // by symbol and code
    std::unordered_map<const hooks::Kernel*, Entry*> by_kernel_;
    std::map<int, CacheModel> caches_;  // by device
    capture::ArgumentBytes arguments_;
    std::mt19937_64 random_;  // NOLINT(cert-msc32-c, cert-msc51-cpp): each survey chooses alike
};

}  // namespace warptune::record
