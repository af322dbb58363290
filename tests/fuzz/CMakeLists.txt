# The test holds the fuzzer's sources too, so that every build compiles and lints them.
set(sources fuzzer.cpp program_targets.cpp seeds.cpp targets.cpp)
set(parsers warptune_patch warptune_problem warptune_source warptune_ptx warptune_test_nvrtc)
warptune_test(fuzz_test SOURCES ${sources} replay_test.cpp USES ${parsers})

if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
    add_executable(fuzzer ${sources})
    target_link_libraries(fuzzer PRIVATE ${parsers})
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    target_compile_options(fuzzer PRIVATE -O0)
    target_compile_definitions(fuzzer PRIVATE WARPTUNE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
