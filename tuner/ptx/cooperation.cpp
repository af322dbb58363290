#include "tuner/ptx/cooperation.hpp"

namespace warptune {

std::string Cooperation::text() const {
    switch (kind) {
        case Kind::shared_memory: return "use shared memory";
        case Kind::barrier: return "meet at a barrier";
        case Kind::warp_exchange: return "exchange values within a warp";
        case Kind::fence: return "order their accesses with a fence";
        case Kind::matrices: return "multiply matrices together";
        case Kind::async_copy: return "copy to shared memory asynchronously";
        case Kind::whole_warp: return "run an instruction as a whole warp";
        case Kind::clusters: return "form clusters";
        case Kind::other_kernel: return "signal or wait for another kernel";
        case Kind::spin_wait: return "may wait in a loop for each other's writes";
        case Kind::unknown_call: break;
    }
    return "call " + callee + ", whose code is not here";
}

}  // namespace warptune
