// An explanation's members by their JSON keys, which are part of the file format like those of the records.
#pragma once

#include "db/explanation.hpp"
#include "db/json_members.hpp"

namespace warptune::json_members {

void members(Is<Traffic> auto& r, auto& visit) {
    visit("buffer", r.buffer)("is_store", r.is_store)("requests", r.requests);
    visit("sectors_per_request", r.sectors_per_request)("used_share", r.used_share);
    visit("stride_bytes", r.stride_bytes);
}

void members(Is<Diagnosis> auto& r, auto& visit) {
    visit("kind", r.kind)("subject", r.subject)("text", r.text)("file", r.file)("line", r.line);
}

void members(Is<Explanation> auto& r, auto& visit) {
    visit("traffic", r.traffic)("registers", r.registers)("local_bytes", r.local_bytes);
    visit("occupancy", r.occupancy)("waves", r.waves);
    visit("needed_bytes", r.needed_bytes)("findings", r.findings);
}

}  // namespace warptune::json_members
