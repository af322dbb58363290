// What `./run` installs, on a system whose package tools are scripts that note what they are asked.
#include <gmock/gmock.h>

#include "tests/support/command.hpp"

namespace warptune::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Packages : public CommandTest {
protected:
    void SetUp() override {
        for (const char* name : {"run", "cmake/packages.sh", "cmake/jetpack4.yml"})
            scratch.write(name, read_bytes(project_file(name)));
        scratch.write("cuda/include/nvrtc.h", "");
        scratch.write("build/warptune", "#!/bin/sh\n");
        std::filesystem::permissions(scratch / "build/warptune", std::filesystem::perms::owner_all);
        write_tool("g++", "echo 'g++ 11.4.0'");
        write_tool("cmake", "echo 'cmake version 3.22.1'");
        write_tool("ctest", "");
        write_tool("sudo", "exec \"$@\"");
        write_tool("dpkg-query", "exit 1");
        // As in a new container, apt knows no package until its lists are updated.
        write_tool("apt-cache", R"sh(
test -f updated || exit 0
test "$1" != pkgnames || printf 'libclang1-%s\n' 14 19
test "$1" = policy && test "$2" != "$LACKING" && echo '  Candidate: 99.0.0'; exit 0)sh");
        write_tool("apt-get", R"sh(
case "$*" in update*) touch updated ;; *" $LACKING"*) echo "E: Unable to locate package $LACKING" >&2; exit 100 ;; esac)sh");
        write_tool("micromamba", R"sh(
test "$1" = env || exit 0
mkdir -p build-toolchain/bin && cp tools/cmake tools/ctest build-toolchain/bin)sh");
        environment["PATH"] = (scratch / "tools").string() + ":" + std::getenv("PATH");
        environment["CUDA_HOME"] = scratch / "cuda";
        environment["CXX"] = "g++";
        environment["MAMBA_EXE"] = "micromamba";
        environment["WARPTUNE_SANITIZE"] = "0";
        environment["WARPTUNE_TOOLCHAIN"] = environment["WARPTUNE_LIBCLANG"] = "";
    }

    void write_tool(const std::string& name, const std::string& body) const {
        const auto file =
            scratch.write("tools/" + name, "#!/bin/sh\necho \"" + name + " $*\" >>asked\n" + body + "\n");
        std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    }

    Finished run_lacking(const std::string& package, const std::string& verb) {
        environment["LACKING"] = package;
        return run_program("bash", {"run", verb});
    }

    std::string asked() const { return read_bytes(scratch / "asked"); }
};

TEST_F(Packages, ComeFromAptWhereItHasAllThatAreNeeded) {
    const Finished finished = run_lacking("librapidcheck-dev", "devices");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(asked(), ::testing::ContainsRegex("apt-get install [^\n]*libtomlplusplus-dev"));
    EXPECT_THAT(asked(),
                ::testing::ContainsRegex("apt-get install [^\n]*libclang1-19 libclang-common-19-dev"));
    EXPECT_THAT(asked(), Not(HasSubstr("micromamba")));
}

TEST_F(Packages, ComeFromCondaForgeWhereAptLacksOne) {
    const Finished finished = run_lacking("libtomlplusplus-dev", "devices");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(finished.err, HasSubstr("apt has no libtomlplusplus-dev."));
    EXPECT_THAT(asked(), HasSubstr("-DCMAKE_PREFIX_PATH=" + canonical(scratch / "build-toolchain").string()));
    EXPECT_THAT(asked(), Not(::testing::ContainsRegex("apt-get install [^\n]*cmake")));
}

TEST_F(Packages, SoDoesLibclangWhereAptHasOnlyAnOldOne) {
    EXPECT_EQ(run_lacking("libclang1-19", "devices").status, 0);
    EXPECT_THAT(asked(), ::testing::ContainsRegex("micromamba create [^\n]*build-libclang[^\n]*libclang13"));
}

TEST_F(Packages, TheBuildGoesOnWithoutLibclangAndSaysSoOnce) {
    environment["MAMBA_EXE"] = environment["CONDA_EXE"] = scratch / "absent";
    for (const bool is_first : {true, false}) {
        const Finished finished = run_lacking("libclang1-19", "devices");
        EXPECT_EQ(finished.status, 0) << finished.err;
        EXPECT_EQ(finished.err.find("Going on without libclang") != std::string::npos, is_first);
    }
}

TEST_F(Packages, SoDoThoseOfTheTests) {
    const Finished finished = run_lacking("librapidcheck-dev", "test");
    EXPECT_EQ(finished.status, 0) << finished.err;
    EXPECT_THAT(asked(), ::testing::ContainsRegex("micromamba install [^\n]*rapidcheck"));
}

TEST_F(Packages, WithoutCondaTheMessageNamesThePackageAndWhatToInstall) {
    environment["MAMBA_EXE"] = environment["CONDA_EXE"] = scratch / "absent";
    const Finished finished = run_lacking("libtomlplusplus-dev", "devices");
    EXPECT_EQ(finished.status, 1);
    EXPECT_THAT(finished.err, HasSubstr("apt has no libtomlplusplus-dev."));
    EXPECT_THAT(finished.err, HasSubstr("with micromamba or conda, and finds neither"));
}

}  // namespace
}  // namespace warptune::testing
