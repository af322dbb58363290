// The two ways in which an application runs a winner: through the library, and through an export.
#pragma once

#include <memory>

#include "tests/differential/forced_winner.hpp"

namespace warptune::differential {

// A launch of the original, with what else the application knows.
struct Invocation {
    Geometry geometry;
    std::vector<std::string> arguments;           // the bytes of each
    std::map<std::string, std::int64_t> lengths;  // of each pointer's buffer
    bool tells_lengths = false;                   // to the library; an export is given those that it asks for
    std::map<std::string, std::string> symbols;   // the bytes of those that are to be set
    bool symbols_on_device = false;               // for an export
    bool follows_handled_error = false;           // which the runtime still remembers
    CUstream stream = nullptr;
    bool waits = true;  // for the launch to end
};

// A call ended with the status that says that its arguments will not do.
class Refusal : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

enum class Direction { to_relaid, to_plain };

// Its calls wait for the device, unless told not to. They throw a Refusal, or for any other failure another
// error.
class Runner {
public:
    virtual ~Runner() = default;
    virtual std::string name() const = 0;
    // Gives the route that it took.
    virtual std::string launch(const Invocation& call) = 0;
    virtual std::size_t relaid_bytes(const Invocation& call, const Layout& layout) = 0;
    virtual void convert(const Invocation& call, const Layout& layout, Direction direction, CUdeviceptr from,
                         CUdeviceptr to) = 0;
};

inline constexpr const char* library_name = "library";
inline constexpr const char* export_name = "export";

// The winner must outlive these.
std::unique_ptr<Runner> load_from_library(const ForcedWinner& winner);
std::unique_ptr<Runner> build_export(Harness& harness, const ForcedWinner& winner);

// Launches on re-laid copies of the buffers that the plan takes so, and checks that they convert back.
std::string convert_and_launch(Runner& runner, const Plan& plan, Invocation call);

CUdeviceptr pointer_in(const Invocation& call, const Buffer& buffer);
std::vector<const void*> argument_addresses(const Invocation& call);

// Of just that size, so that a buffer can end where its allocation does.
DeviceMemory upload(const std::string& bytes);
std::string download(CUdeviceptr address, std::size_t size_bytes);

}  // namespace warptune::differential
