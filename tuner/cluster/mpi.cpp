// The transport, on an MPI library that is opened at run time. Implementations differ in their binary
// interfaces, so it must be of the family whose header this was built with.
#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>

#include <array>
#include <cstdlib>
#include <list>
#include <stdexcept>
#include <vector>

#include "core/shared_library.hpp"
#include "tuner/cluster/launcher.hpp"
#include "tuner/cluster/transport.hpp"

namespace warptune {
namespace {

#if defined(OPEN_MPI)
constexpr const char* mpi_family = "Open MPI 3 or later";
constexpr std::array mpi_files{"libmpi.so.40"};
#else
constexpr const char* mpi_family = "MPICH 3.1 or later, or an MPI with its binary interface";
constexpr std::array mpi_files{"libmpich.so.12", "libmpi.so.12"};
#endif

SharedLibrary open_mpi_library() {
    std::vector<std::string> candidates(mpi_files.begin(), mpi_files.end());
    for (const char* file : mpi_files) candidates.push_back(fmt::format("{}/{}", WARPTUNE_MPI_FOLDER, file));
    if (const char* chosen = std::getenv("WARPTUNE_LIBMPI"); chosen && *chosen) candidates = {chosen};
    const auto library = SharedLibrary::open(nullptr, candidates);
    if (!library)
        throw std::runtime_error(
            fmt::format("this is one of {} ranks, but {} does not load. Install {}, or name its library in "
                        "WARPTUNE_LIBMPI; or {}",
                        launched_ranks(), candidates.front(), mpi_family, no_mpi_advice));
    // MPI's plug-ins may look for its symbols among the program's.
    dlopen(library->file().c_str(), RTLD_LAZY | RTLD_GLOBAL | RTLD_NOLOAD);
    return *library;
}

class MpiTransport final : public Transport {
public:
    MpiTransport() {
        int provided = 0;
        // Funnelled: there are other threads, but only the one that starts MPI calls it.
        init_(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        if (provided < MPI_THREAD_FUNNELED)
            throw std::runtime_error(
                fmt::format("{} allows no threads (MPI_THREAD_FUNNELED)", library_.file().string()));
        symbol<decltype(MPI_Comm_rank)>("MPI_Comm_rank")(world_, &rank_);
        symbol<decltype(MPI_Comm_size)>("MPI_Comm_size")(world_, &size_);
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }

    void send(Packet packet) override {
        Sending& sending = sending_.emplace_back(Sending{std::move(packet.bytes)});
        send_(sending.bytes.data(), static_cast<int>(sending.bytes.size()), byte_, packet.rank, packet.tag,
              world_, &sending.request);
    }

    std::optional<Packet> receive() override {
        int found = 0;
        MPI_Status status;
        // A probe that fails may be what brings the packet in.
        for (int attempt = 0; attempt < 2 && !found; attempt++)
            probe_(MPI_ANY_SOURCE, MPI_ANY_TAG, world_, &found, &status);
        if (!found) return std::nullopt;
        int size_bytes = 0;
        count_(&status, byte_, &size_bytes);
        Packet packet{status.MPI_SOURCE, status.MPI_TAG, std::string(size_bytes, '\0')};
        receive_(packet.bytes.data(), size_bytes, byte_, packet.rank, packet.tag, world_, &status);
        return packet;
    }

    bool flush() override {
        sending_.remove_if([this](Sending& sending) {
            int done = 0;
            MPI_Status status;
            test_(&sending.request, &done, &status);
            return done != 0;
        });
        return sending_.empty();
    }

    void finish() override { symbol<decltype(MPI_Finalize)>("MPI_Finalize")(); }

private:
    struct Sending {
        std::string bytes;
        MPI_Request request{};
    };

    template <class Type>
    Type* symbol(const char* name) const {
        Type* found = nullptr;
        library_.find(name, found);
        if (found) return found;
        throw std::runtime_error(
            fmt::format("{} has no {}; this warptune needs {}", library_.file().string(), name, mpi_family));
    }

    SharedLibrary library_ = open_mpi_library();
#if defined(OPEN_MPI)
    // Its constants are the addresses of the library's variables.
    MPI_Comm world_ = static_cast<MPI_Comm>(symbol<void>("ompi_mpi_comm_world"));
    MPI_Datatype byte_ = static_cast<MPI_Datatype>(symbol<void>("ompi_mpi_byte"));
#else
    MPI_Comm world_ = MPI_COMM_WORLD;
    MPI_Datatype byte_ = MPI_BYTE;
#endif
    decltype(&MPI_Init_thread) init_ = symbol<decltype(MPI_Init_thread)>("MPI_Init_thread");
    decltype(&MPI_Isend) send_ = symbol<decltype(MPI_Isend)>("MPI_Isend");
    decltype(&MPI_Test) test_ = symbol<decltype(MPI_Test)>("MPI_Test");
    decltype(&MPI_Iprobe) probe_ = symbol<decltype(MPI_Iprobe)>("MPI_Iprobe");
    decltype(&MPI_Get_count) count_ = symbol<decltype(MPI_Get_count)>("MPI_Get_count");
    decltype(&MPI_Recv) receive_ = symbol<decltype(MPI_Recv)>("MPI_Recv");

    int rank_ = 0;
    int size_ = 0;
    std::list<Sending> sending_;  // a list, since MPI holds their addresses
};

}  // namespace

std::unique_ptr<Transport> open_transport() {
    return std::make_unique<MpiTransport>();
}

}  // namespace warptune
