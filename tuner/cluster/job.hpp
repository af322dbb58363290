// An MPI job: where each rank is, and JSON messages between rank 0 and the others.
#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "core/stopwatch.hpp"
#include "tuner/cluster/link.hpp"

namespace warptune {

struct RankLocation {
    std::string host;
    std::size_t index_on_host = 0;
    std::size_t cores = 0;          // that it may run on
    std::size_t sharing_cores = 1;  // the ranks that have those same cores, itself included
};

class Job {
public:
    // Every rank runs `work`. An error on any rank is thrown on rank 0, and only there; so the job has one
    // message and one exit status. MPI starts only once in a process, and so does a job.
    static void run(double timeout_s, EndProcess end_process, const std::function<void(Job&)>& work);

    int rank() const { return link_.rank(); }
    int size() const { return link_.size(); }
    const RankLocation& location() const { return location_; }
    const Stopwatch& since_start() const { return since_start_; }
    std::string name(int rank) const;  // "rank 2 on node7"; rank 0 can name any, and the others themselves

    void send(int rank, const nlohmann::json& message);
    // Null if none comes in that time. If that rank has failed, these throw its error.
    nlohmann::json receive(int rank, std::chrono::milliseconds wait);
    nlohmann::json receive(int rank);
    // On the other ranks, when their work is done. Throws JobEnded.
    void await_end();

private:
    Job(double timeout_s, EndProcess end_process) : link_(timeout_s, end_process) {}
    void find_locations();

    Stopwatch since_start_;
    Link link_;
    RankLocation location_;
    std::vector<std::string> hosts_;  // by rank, on rank 0
};

}  // namespace warptune
