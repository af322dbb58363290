#include "tuner/cluster/job.hpp"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/input_error.hpp"
#include "core/json_text.hpp"

namespace warptune {
namespace {

nlohmann::json own_location() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    std::vector<int> cores;
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        for (int core = 0; core < CPU_SETSIZE; core++)
            if (CPU_ISSET(core, &allowed)) cores.push_back(core);
    return {{"host", host.data()}, {"cores", cores}};
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankLocation, host, index_on_host, cores, sharing_cores)

void Job::run(double timeout_s, EndProcess end_process, const std::function<void(Job&)>& work) {
    Job job(timeout_s, end_process);
    try {
        job.find_locations();
        work(job);
    } catch (const JobEnded&) {
        return;
    } catch (const std::exception& error) {
        if (job.rank() == 0) throw;
        job.send(0,
                 {{"error", error.what()}, {"of_input", dynamic_cast<const InputError*>(&error) != nullptr}});
    }
}

void Job::find_locations() {
    if (rank() != 0) {
        send(0, own_location());
        location_ = receive(0).get<RankLocation>();
        return;
    }
    std::vector<nlohmann::json> ranks(1, own_location());
    for (int other = 1; other < size(); other++) ranks.push_back(receive(other));
    for (int other = 0; other < size(); other++) {
        const std::string host = ranks[other].at("host");
        const RankLocation location{
            .host = host,
            .index_on_host = static_cast<std::size_t>(std::ranges::count(hosts_, host)),
            .cores = ranks[other].at("cores").size(),
            .sharing_cores = static_cast<std::size_t>(std::ranges::count(ranks, ranks[other]))};
        hosts_.push_back(host);
        if (other == 0)
            location_ = location;
        else
            send(other, location);
    }
}

std::string Job::name(int rank) const {
    return fmt::format("rank {} on {}", rank, hosts_.empty() ? location_.host : hosts_.at(rank));
}

void Job::send(int rank, const nlohmann::json& message) {
    link_.send(rank, json_text(message));
}

nlohmann::json Job::receive(int rank, std::chrono::milliseconds wait) {
    const std::optional<std::string> bytes = link_.receive(rank, wait);
    if (!bytes) return nullptr;
    nlohmann::json message = nlohmann::json::parse(*bytes);
    if (!message.contains("error")) return message;
    const std::string text = fmt::format("{}: {}", name(rank), message.at("error").get<std::string>());
    if (message.at("of_input").get<bool>()) throw InputError(text);
    throw std::runtime_error(text);
}

nlohmann::json Job::receive(int rank) {
    for (;;)
        if (nlohmann::json message = receive(rank, std::chrono::minutes(1)); !message.is_null())
            return message;
}

void Job::await_end() {
    receive(0);
}

}  // namespace warptune
