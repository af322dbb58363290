// The kernels that compare outputs. They are apart from harness.cu so that both compile at once, since a
// run waits for them.

namespace warptune {

extern "C" __global__ void hash_records(List list, Finding* finding) {
    Word sum = 0;
    for (Word record = first_index(); record < list.records; record += thread_count())
        sum += record_hash(list, record);
    add_up(sum, finding);
}

// Nearly all 16-byte pieces are equal bit for bit, and only the others are looked into. Both buffers
// can be read up to the next multiple of 16 bytes.
extern "C" __global__ void compare(Comparison job, Finding* finding) {
    Differences found;
    for (Word piece = first_index(); 16 * piece < job.size_bytes; piece += thread_count()) {
        const ulonglong2 got_pair = reinterpret_cast<const ulonglong2*>(job.got)[piece];
        const ulonglong2 want_pair = reinterpret_cast<const ulonglong2*>(job.want)[piece];
        if (got_pair.x != want_pair.x || got_pair.y != want_pair.y)
            compare_range(job, 16 * piece, 16 * piece + 16, found);
    }
    if (!found.any) return;
    finding->any_difference = 1;
    atomicMax(&finding->worst_bits, static_cast<Word>(__double_as_longlong(found.worst)));
    report(finding, found.count, found.first, found.last);
}

}  // namespace warptune
