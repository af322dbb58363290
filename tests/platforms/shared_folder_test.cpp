// A database in a folder whose files cannot be mapped as shared memory, as on 9p, virtiofs and vboxsf.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "tests/db/database_test.hpp"

namespace warptune::testing {
namespace {

// From now on, the kernel answers this process as virtiofs does.
void refuse_shared_mappings() {
    std::array<sock_filter, 6> steps{{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 0, 3),
                                      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[3])),
                                      BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, MAP_SHARED, 0, 1),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENODEV),
                                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)}};
    const sock_fprog filter{static_cast<unsigned short>(steps.size()), steps.data()};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        throw std::runtime_error("cannot install a seccomp filter");
}

class SharedFolder : public DatabaseTest {
protected:
    template <class Work>
    static pid_t in_guest(Work work) {
        return in_child([&] {
            refuse_shared_mappings();
            work();
        });
    }

    void tune(int cols) const {
        Store store(file);
        store_winner(store, sample_run(cols));
    }

    // For a child process.
    void require_stored(std::size_t count) const {
        const std::size_t found = Catalog(file).list().size();
        if (found != count) throw std::runtime_error("it lists " + std::to_string(found));
    }

    void expect_one_sound_file(std::size_t results) const {
        EXPECT_EQ(files(), 1);
        EXPECT_EQ(Catalog(file).list().size(), results);
        EXPECT_EQ(integrity(), "ok");
    }

    // A good file, after a try at starting its log.
    void strand() const {
        tune(2048);
        ASSERT_TRUE(succeeded(in_guest([&] { execute("PRAGMA journal_mode = WAL"); })));
        ASSERT_FALSE(succeeded(in_guest([&] { execute("SELECT count(*) FROM runs"); })));
        ASSERT_EQ(files(), 3);
    }
};

TEST_F(SharedFolder, TuningMakesADatabaseAndAddsToIt) {
    for (const int cols : {1024, 2048}) ASSERT_TRUE(succeeded(in_guest([&] { tune(cols); })));
    EXPECT_TRUE(succeeded(in_guest([&] { require_stored(2); })));
    expect_one_sound_file(2);
}

TEST_F(SharedFolder, AFileLeftMarkedForALogIsReadAsItIsAndMendedByTuning) {
    strand();
    const std::string before = read_bytes(file);
    EXPECT_TRUE(succeeded(in_guest([&] { require_stored(1); })));
    EXPECT_EQ(read_bytes(file), before);
    EXPECT_TRUE(succeeded(in_guest([&] { tune(512); })));
    expect_one_sound_file(2);
}

TEST_F(SharedFolder, ResultsInTheLogOfATunerKilledOnTheHostAreKept) {
    ASSERT_TRUE(succeeded(in_child([&] {
        Store store(file);
        store_winner(store, sample_run());
        _exit(0);
    })));
    ASSERT_EQ(files(), 3);
    EXPECT_TRUE(succeeded(in_guest([&] { require_stored(1); })));
    EXPECT_TRUE(succeeded(in_guest([&] { tune(512); })));
    expect_one_sound_file(2);
}

TEST_F(SharedFolder, SeveralTunersMendAndShareOne) {
    strand();
    std::vector<pid_t> tuners;
    for (const int cols : {64, 128, 256, 512}) tuners.push_back(in_guest([&] { tune(cols); }));
    for (const pid_t tuner : tuners) EXPECT_TRUE(succeeded(tuner));
    expect_one_sound_file(5);
}

TEST_F(SharedFolder, AFailureToMapIsNotBlamedOnTheDisk) {
    strand();
    const std::filesystem::path message = scratch / "message";
    EXPECT_TRUE(succeeded(in_guest([&] {
        try {
            execute("SELECT count(*) FROM runs");
        } catch (const sql::Error& error) {
            std::ofstream(message) << error.what();
        }
    })));
    EXPECT_THAT(read_bytes(message), ::testing::HasSubstr("cannot be mapped into memory"));
    EXPECT_THAT(read_bytes(message), ::testing::Not(::testing::HasSubstr("room")));
}

}  // namespace
}  // namespace warptune::testing
