// The little that warptune asks of MPI. No call waits for another rank, since MPI would spin on a core.
#pragma once

#include <memory>
#include <optional>
#include <string>

namespace warptune {

struct Packet {
    int rank = 0;  // that it is for, or from
    int tag = 0;
    std::string bytes;
};

// Only the thread that opened it may use it. An error inside MPI ends the job, with MPI's own message.
class Transport {
public:
    virtual ~Transport() = default;

    virtual int rank() const = 0;
    virtual int size() const = 0;

    // Packets between two ranks keep their order.
    virtual void send(Packet packet) = 0;
    virtual std::optional<Packet> receive() = 0;
    // Moves the sends on, and says whether all are done.
    virtual bool flush() = 0;

    // Every rank must call this, with nothing left to send or receive.
    virtual void finish() = 0;
};

// Waits for the other ranks. Throws if there is no MPI, in this build or on this machine.
std::unique_ptr<Transport> open_transport();

}  // namespace warptune
